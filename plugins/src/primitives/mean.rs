//! `mean`.

use houdini_lang::{Context, Operator, Value, ir::Reduction, register};

fn mean(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (all, elements) = (structure.elements(), elements.tensor());
    let count = all.sizes().max(&cx.constant(&[1], 1.0));
    (all.reduce(&elements.flatten(), Reduction::Sum) / count).reshape(&elements.row_shape()).into()
}

register!(
    Operator::primitive("mean", "F<a> -> a where a: tensor", mean)
        .summary("the mean of the elements, or zeros if there are none")
        .rarity(2)
);
