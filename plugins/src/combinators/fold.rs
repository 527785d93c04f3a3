//! `fold(step, start)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn fold(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let start = cx.call(1, &[]);
    if let Some(reduction) = cx.argument(0).reduction {
        let total = structure.elements().reduce(&elements.tensor(), reduction);
        return cx.call(0, &[start.tensor().expand_like(&total).into(), total.into()]);
    }
    let order = structure.per_structure("order");
    order.fold(&order.broadcast(&start), &elements, |state, element| cx.call(0, &[state, element]))
}

register!(
    Operator::combinator("fold", "((b, a) -> b, b) => F<a> -> b where F: order, a: flat, b: flat", fold)
        .summary("combines the elements from first to last, from a starting value")
        .law(Law::ReadsOrder)
        .in_paper()
);
