//! `root`.

use houdini_lang::{Context, Operator, Value, ir::Reduction, register};

fn root(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    structure.per_structure("roots").reduce(&elements.tensor(), Reduction::Sum).into()
}

register!(
    Operator::primitive("root", "F<a> -> a where F: roots, a: tensor", root)
        .summary("the value at the root, or zeros if the structure is empty")
        .rarity(1)
);
