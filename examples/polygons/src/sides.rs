//! `sides(f)`: `f` of each element and the next.

use houdini_lang::{Context, Operator, Value, ir::Reduction, register};

fn sides(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let next = structure.per_element("next");
    let each = cx.call(0, &[next.owners(&elements), next.members(&elements)]);
    structure.wrap(next.reduce_entries(&each.tensor(), Reduction::Sum))
}

register!(
    Operator::combinator("sides", "((a, a) -> b) => F<a> -> F<b> where F: next, a: flat, b: real", sides)
        .summary("applies a program to each element and the next")
);
