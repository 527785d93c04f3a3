//! One dense layer.

use houdini_lang::{
    Context, Law, Operator, Value,
    dense::{activate, features},
    register,
};

use super::mlp::{propose, sharpened};

fn linear(cx: &Context) -> Value {
    let (features, output) = (features(cx.ty().inputs(), cx.inputs()), cx.ty().output());
    activate(&sharpened(cx, features.linear("out", output.width()), &features), output)
}

register!(Operator::family("linear", propose, linear).summary("one dense layer, over vectors").law(Law::Variant));
