//! A primitive for houdini: `plugin_name` is the length of a vector. Change it into yours.

use houdini_lang::{Context, Operator, Value, ir::Reduction, register};

fn meaning(cx: &Context) -> Value {
    let x = cx.input(0).tensor();
    // The square root has no finite gradient at zero.
    ((&x * &x).reduce(Reduction::Sum) + 1e-12).sqrt().into()
}

register!(Operator::primitive("plugin_name", "a -> real where a: real", meaning).summary("the length of a vector"));

#[test]
fn it_gives_one_number_for_any_vector() {
    let template = houdini_lang::template_of("plugin_name", "real[3] -> real").unwrap();
    assert_eq!(template.graph[template.graph.outputs()[0]].form.to_string(), "Float[batch, 1]");
    assert!(houdini_lang::template_of("plugin_name", "real[3] -> real[3]").is_err());
}
