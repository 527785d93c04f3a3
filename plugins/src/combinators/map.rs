//! `map(f)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn map(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    structure.wrap(cx.call(0, &[elements]))
}

register!(
    Operator::combinator("map", "(a -> b) => F<a> -> F<b>", map)
        .summary("applies a program to each element")
        .law(Law::Fuses)
        .in_paper()
);
