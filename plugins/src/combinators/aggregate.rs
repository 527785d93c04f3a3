//! `aggregate(reduction, message)` and `aggregate_edges(..)`: a convolution that no numbering can change.

use houdini_lang::{Context, Law, Operator, Value, register};

fn aggregate(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (neighbours, message) = (structure.per_element("neighbours"), &cx.argument(1).ty);
    let mut each = vec![neighbours.members(&elements), neighbours.owners(&elements)];
    let mut own = vec![elements.clone(), elements.clone()];
    if let Some(edge) = message.inputs().get(2) {
        each.push(neighbours.edges());
        own.push(elements.zeros_like(edge));
    }
    let start = if message.inputs()[0].stands_for(message.output()) { elements } else { cx.call(1, &own) };
    let reduction = cx.argument(0).reduction.expect("the law asks for one");
    structure.wrap(cx.call(0, &[start, neighbours.reduce_entries(&cx.call(1, &each).tensor(), reduction).into()]))
}

const PLAIN: &str = "((b, b) -> b, (a, a) -> b) => F<a> -> F<b> where F: neighbours, a: flat, b: real";
const EDGES: &str =
    "((b, b) -> b, (a, a, e) -> b) => F<a, e> -> F<b, e> where F: neighbours, a: flat, b: real, e: tensor";

register!(
    Operator::combinator("aggregate", PLAIN, aggregate)
        .summary("at each element, reduces its own value and a message from each neighbour")
        .law(Law::TakesReduction)
);

register!(
    Operator::combinator("aggregate_edges", EDGES, aggregate)
        .summary("aggregate whose message also sees the features of the edge")
        .law(Law::TakesReduction)
);
