//! `fold_down(step)`.

use houdini_lang::{Context, Law, Operator, Value, register};

/// Each round settles one more level.
fn fold_down(cx: &Context) -> Value {
    let (structure, own) = cx.input(0).peel();
    let (children, like) = (structure.per_element("children"), own.tensors().remove(0));
    let has_parent = cx.constant(&[1], 0.0).less(&children.memberships(&like));
    let results = own.iterate(&structure.elements().presence(), |results, _| {
        let parents = children.owners(&results).map(&mut |entries| children.sum_onto_members(entries, &like));
        cx.call(0, &[parents, own.clone()])
            .zip(&own, |new, own| has_parent.select(&new.flatten(), &own.flatten()).reshape(&own.row_shape()))
    });
    structure.wrap(results)
}

register!(
    Operator::combinator("fold_down", "((a, a) -> a) => F<a> -> F<a> where F: children, a: flat", fold_down)
        .summary("from the root down, combines each node's parent's result with its own value")
        .law(Law::DoesNotNest)
        .law(Law::Symbolic)
);
