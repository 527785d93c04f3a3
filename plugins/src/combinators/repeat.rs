//! `repeat(n, f)` and `repeat(size, f)`. Every round shares the weights of `f`.

use houdini_lang::{Context, Law, LiteralKind, Operator, Setting, Value, register};

fn repeat_times(cx: &Context) -> Value {
    let ticks = cx.constant(&[cx.number() as usize, 1], 1.0);
    cx.input(0).iterate(&ticks, |state, _| cx.call(0, &[state]))
}

/// Each structure stops after its own size, so that its result does not depend on the rest of the batch.
fn repeat_to_size(cx: &Context) -> Value {
    let (structure, _) = cx.input(0).peel();
    cx.input(0).iterate(&structure.elements().presence(), |state, running| {
        Value::choose(&running, &cx.call(0, std::slice::from_ref(&state)), &state)
    })
}

register!(
    Operator::combinator("repeat", "(a -> a) => a -> a", repeat_times)
        .setting(Setting::whole("times", 2, 1..=LiteralKind::MAX))
        .literal(LiteralKind::Count("times".into()))
        .summary("applies a program N times")
        .law(Law::Iterates)
        .law(Law::DoesNotNest)
        .in_paper()
);

register!(
    Operator::combinator("repeat", "(F<a> -> F<a>) => F<a> -> F<a>", repeat_to_size)
        .literal(LiteralKind::Size)
        .summary("applies a program as many times as the structure has elements")
        .law(Law::Iterates)
        .law(Law::DoesNotNest)
        .in_paper()
);
