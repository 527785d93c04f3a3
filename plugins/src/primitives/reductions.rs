//! `add`, `max` and `min`.

use houdini_lang::{Context, Law, Operator, Tensor, ir::Reduction, register};

fn reduction(name: &str, reduction: Reduction, combine: fn(&Tensor, &Tensor) -> Tensor) -> Operator {
    let meaning = move |cx: &Context| combine(&cx.input(0).tensor(), &cx.input(1).tensor()).into();
    Operator::primitive(name, "(a, a) -> a where a: real", meaning).law(Law::Reduces(reduction))
}

register!(reduction("add", Reduction::Sum, |x, y| x + y).summary("the sum of two values"));
register!(reduction("max", Reduction::Max, Tensor::max).summary("the larger of two values").rarity(1));
register!(reduction("min", Reduction::Min, Tensor::min).summary("the smaller of two values").rarity(2));
