//! `fold_up(step)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn fold_up(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let children = structure.per_element("children");
    structure.wrap(match cx.argument(0).reduction {
        Some(reduction) => children.climb_reducing(&elements, reduction),
        None => children.climb(&elements, |node, child| cx.call(0, &[node, child])),
    })
}

register!(
    Operator::combinator("fold_up", "((a, a) -> a) => F<a> -> F<a> where F: children, a: flat", fold_up)
        .summary("from the leaves up, folds each node's children's results into its own value")
        .law(Law::ReadsOrder)
        .law(Law::DoesNotNest)
);
