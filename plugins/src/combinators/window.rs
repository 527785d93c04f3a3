//! `window(radius, step)`.

use houdini_lang::{Context, Law, LiteralKind, Operator, Setting, Value, register};

use super::conv::start;

const WIDEST: usize = 64;

fn window(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (order, radius) = (structure.per_structure("order"), cx.number() as i32);
    assert!(radius as usize <= WIDEST, "the radius may be up to {WIDEST}");
    let first = start(cx, &order.shifted(&elements, -radius));
    let step = |state, offset| cx.call(0, &[state, order.shifted(&elements, offset)]);
    structure.wrap((1 - radius..=radius).fold(first, step))
}

register!(
    Operator::combinator("window", "((b, a) -> b) => F<a> -> F<b> where F: order, a: flat, b: flat", window)
        .summary("at each element, folds over those from N before it to N after it")
        .setting(Setting::whole("radius", 2, 1..=WIDEST))
        .literal(LiteralKind::Count("radius".into()))
        .law(Law::NeedsOrder)
        .rarity(1)
);
