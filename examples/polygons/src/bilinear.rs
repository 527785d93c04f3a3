//! `bilinear`: a learned sum of products of two vectors' entries.

use houdini_lang::{Atom, Context, Operator, Setting, Type, Value, register};

fn propose(inputs: &[Type], output: &Type) -> bool {
    let is_vector = |ty: &Type| matches!(ty, Type::Tensor(Atom::Real, shape) if shape.len() == 1);
    inputs.len() == 2 && inputs.iter().chain([output]).all(is_vector)
}

fn bilinear(cx: &Context) -> Value {
    let side = |at, name| cx.input(at).tensor().standardise(name).linear(name, cx.whole("rank"));
    let products = side(0, "left") * side(1, "right");
    products.linear("out", cx.ty().output().width()).in_target_units("output").into()
}

register!(
    Operator::family("bilinear", propose, bilinear)
        .summary("a sum of products, over two vectors")
        .setting(Setting::whole("rank", 4, 1..=256))
);
