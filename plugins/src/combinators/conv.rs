//! `conv(step)` and `conv_edges(step)`.

use houdini_lang::{Context, Law, Operator, Value, register};

/// Each element's own value if the types allow, or else one step over it from zeros.
pub(super) fn start(cx: &Context, elements: &Value) -> Value {
    let step = &cx.argument(0).ty;
    if step.inputs()[1].stands_for(step.output()) {
        return elements.clone();
    }
    let mut inputs: Vec<Value> = step.inputs().iter().map(|ty| elements.zeros_like(ty)).collect();
    inputs[1] = elements.clone();
    cx.call(0, &inputs)
}

fn conv(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (neighbours, start) = (structure.per_element("neighbours"), start(cx, &elements));
    structure.wrap(match cx.argument(0).reduction {
        Some(reduction) => cx.call(0, &[start, neighbours.reduce(&elements.tensor(), reduction).into()]),
        None => neighbours.fold(&start, &elements, |state, neighbour| cx.call(0, &[state, neighbour])),
    })
}

fn conv_edges(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let start = start(cx, &elements);
    let step = |state, neighbour, edge| cx.call(0, &[state, neighbour, edge]);
    structure.wrap(structure.per_element("neighbours").fold_edges(&start, &elements, step))
}

register!(
    Operator::combinator("conv", "((b, a) -> b) => F<a> -> F<b> where F: neighbours, a: flat, b: flat", conv)
        .summary("at each element, folds over its neighbours, starting from its own value")
        .law(Law::ReadsOrder)
        .in_paper()
);

register!(
    Operator::combinator(
        "conv_edges",
        "((b, a, e) -> b) => F<a, e> -> F<b, e> where F: neighbours, a: flat, b: flat, e: tensor",
        conv_edges
    )
    .summary("conv whose step also sees the features of each edge")
    .law(Law::ReadsOrder)
    .in_paper()
);
