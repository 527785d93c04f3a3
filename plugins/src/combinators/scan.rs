//! `scan(step, start)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn scan(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let order = structure.per_structure("order");
    let start = order.broadcast(&cx.call(1, &[]));
    structure.wrap(order.scan(&start, &elements, |state, element| cx.call(0, &[state, element])))
}

register!(
    Operator::combinator("scan", "((b, a) -> b, b) => F<a> -> F<b> where F: order, a: flat, b: flat", scan)
        .summary("at each element, the fold of all the elements up to it")
        .law(Law::NeedsOrder)
        .law(Law::DoesNotNest)
        .rarity(1)
);
