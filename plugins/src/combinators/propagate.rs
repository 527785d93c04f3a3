//! `propagate(combine, extend, start)` and `propagate_edges(..)`. With `min`, `add` and 0, it is Bellman-Ford.

use houdini_lang::{Context, Law, Operator, Value, ir::Reduction, register};

/// No path without a cycle is longer than its structure, so that many rounds reach the fixed point if there is one.
fn propagate(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (neighbours, like) = (structure.per_element("neighbours"), elements.tensors().remove(0));
    let combine = cx.argument(0).reduction.expect("the law asks for one");
    let (zero, unreached) = (cx.constant(&[1], 0.0), cx.constant(&[1], combine.identity()));
    let start = cx.call(2, &[]).tensor();
    let is_root = zero.less(&structure.per_structure("roots").memberships(&like));
    let seeds = is_root.select(&start.flatten(), &unreached).reshape(&start.row_shape());
    let mut costs = vec![neighbours.owners(&elements)];
    costs.extend(cx.argument(1).ty.inputs().get(2).map(|_| neighbours.edges()));

    structure.wrap(seeds.clone()).iterate(&structure.elements().presence(), |known, running| {
        let from = neighbours.members(&known.peel().1).tensor();
        let extend = |from| cx.call(1, &[vec![Value::Tensor(from)], costs.clone()].concat()).tensor();
        let offers = if combine == Reduction::Sum {
            extend(from)
        } else {
            let is_reached = if combine == Reduction::Min { from.less(&unreached) } else { unreached.less(&from) };
            is_reached.select(&extend(is_reached.select(&from, &zero)), &unreached)
        };
        let best = cx.call(0, &[seeds.clone().into(), neighbours.reduce_entries(&offers, combine).into()]);
        Value::choose(&running, &structure.wrap(best), &known)
    })
}

fn operator(name: &str, rule: &str) -> Operator {
    let rule = format!("{rule}, F: neighbours, F: roots");
    Operator::combinator(name, &rule, propagate).law(Law::TakesReduction).law(Law::DoesNotNest).law(Law::Symbolic)
}

register!(
    operator("propagate", "((b, b) -> b, (b, a) -> b, b) => F<a> -> F<b> where a: flat, b: real").summary(
        "from a value at the root, extends it by each element entered and combines the paths, to a fixed point"
    )
);

register!(
    operator(
        "propagate_edges",
        "((b, b) -> b, (b, a, e) -> b, b) => F<a, e> -> F<b, e> where a: flat, b: real, e: tensor"
    )
    .summary("propagate whose step also sees the features of the edge")
);
