//! `reverse`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn reverse(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    structure.wrap(structure.per_structure("order").mirrored(&elements))
}

register!(
    Operator::primitive("reverse", "F<a> -> F<a> where F: order, a: flat", reverse)
        .summary("the same structure with its values from last to first")
        .law(Law::NeedsOrder)
        .law(Law::Permutes)
        .rarity(2)
);
