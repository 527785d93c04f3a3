//! A combinator for houdini: `plugin_name(f)` adds a share of what `f` gives to its input. Change it into yours.

use houdini_lang::{Context, Operator, Setting, Value, register};

fn meaning(cx: &Context) -> Value {
    let change = cx.call(0, cx.inputs()).tensor();
    (cx.input(0).tensor() + change * cx.real("share")).into()
}

register!(
    Operator::combinator("plugin_name", "(a -> a) => a -> a where a: real", meaning)
        .summary("adds what a program gives to its input")
        .setting(Setting::real("share", 1.0, 0.0..=1.0))
);

#[test]
fn it_calls_its_argument_once_and_only_on_reals() {
    let template = houdini_lang::template_of("plugin_name(?)", "real[3] -> real[3]").unwrap();
    let calls = template.graph.nodes().iter().filter(|node| matches!(node.op, houdini_lang::ir::Op::Call { .. }));
    assert_eq!(calls.count(), 1);
    assert!(houdini_lang::template_of("plugin_name(?)", "bool -> bool").is_err());
}
