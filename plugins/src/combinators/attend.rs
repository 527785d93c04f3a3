//! `attend(relevance)`.

use houdini_lang::{Context, Operator, Value, ir::Reduction, register};

/// Keeps an empty structure from dividing by zero, and a gradient from overflowing where nothing is relevant.
const FAINTEST: f32 = 1e-9;

/// Weighing by a probability, where a softmax would take a score, lets any recogniser in the library direct it.
fn attend(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (all, values) = (structure.elements(), elements.tensor());
    let weights = cx.call(0, &[elements]).tensor() + FAINTEST;
    let total = all.reduce(&weights, Reduction::Sum).max(&cx.constant(&[1], FAINTEST));
    (all.reduce(&(values.flatten() * weights), Reduction::Sum) / total).reshape(&values.row_shape()).into()
}

register!(
    Operator::combinator("attend", "(a -> bool) => F<a> -> a where a: tensor", attend)
        .summary("the mean of the elements, each weighted by how relevant it is")
        .rarity(1)
);
