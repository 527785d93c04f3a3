//! `add`.

use houdini_lang::{Context, Law, Operator, Value, ir::Reduction, register};

fn add(cx: &Context) -> Value {
    (cx.input(0).tensor() + cx.input(1).tensor()).into()
}

register!(
    Operator::primitive("add", "(a, a) -> a where a: real", add)
        .summary("the sum of two values")
        .law(Law::Reduces(Reduction::Sum))
);
