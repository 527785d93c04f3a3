//! A module family for houdini: a gated layer over vectors. Change it into yours.

use houdini_lang::{
    Context, Operator, Setting, Type, Value,
    dense::{activate, features, is_answer, is_dense},
    register,
};

/// The types that it has a module for.
fn propose(inputs: &[Type], output: &Type) -> bool {
    inputs.iter().all(is_dense) && is_answer(output)
}

fn meaning(cx: &Context) -> Value {
    let (x, output, width) = (features(cx.ty().inputs(), cx.inputs()), cx.ty().output(), cx.whole("hidden"));
    let hidden = x.linear("value", width) * x.linear("gate", width).sigmoid();
    activate(&hidden.linear("out", output.width()), output)
}

register!(
    Operator::family("plugin_name", propose, meaning).summary("a gated layer, over vectors").setting(Setting::whole(
        "hidden",
        32,
        1..=1024
    ))
);

#[test]
fn it_has_three_layers_and_leaves_large_images_alone() {
    let template = houdini_lang::template_of("plugin_name", "real[3] -> bool").unwrap();
    assert_eq!(template.graph.trained_weights(), 2 * (3 + 1) * 32 + (32 + 1));
    assert!(houdini_lang::template_of("plugin_name", "real[3,64,64] -> bool").is_err());
}
