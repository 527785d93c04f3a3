//! The verifier, and what lowering makes of plugins.

use houdini::lang::{
    Context, Operator, Scope, Value, check,
    ir::{Graph, Op},
    lower,
};

use crate::support::{assert_mentions, lowered, registry, ty};

fn failure_of(meaning: fn(&Context) -> Value) -> String {
    let mut registry = registry();
    registry.add(Operator::primitive("faulty", "real[3] -> real[3]", meaning).into()).unwrap();
    let scope = Scope::new(&registry, &[]);
    lower(&check(&"faulty".parse().unwrap(), None, &scope).unwrap(), &scope).unwrap_err().to_string()
}

#[test]
fn a_plugin_that_emits_bad_ir_is_named_with_the_op_and_both_shapes() {
    let mismatched = failure_of(|cx| (cx.input(0).tensor() + cx.input(0).tensor().slice(0..2)).into());
    assert_mentions(mismatched, &["`faulty`", "Add", "[batch, 3]", "[batch, 2]"]);
    assert_mentions(
        failure_of(|cx| cx.input(0).tensor().mean().into()),
        &["`faulty`", "returns Float[batch, 1]", "real[3]"],
    );
    assert_mentions(failure_of(|cx| cx.input(0).tensor().linear("w", 3).into()), &["`faulty`", "only a module family"]);
    assert_mentions(failure_of(|cx| cx.input(0).peel().1), &["`faulty`", "panicked"]);
}

#[test]
fn a_stored_graph_is_verified_again_when_it_is_read() {
    let graph = lowered("repeat(size, conv(mlp))", &ty("grid<real[2]> -> grid<real[2]>"), &registry()).graph;
    let json = serde_json::to_string(&graph).unwrap();
    assert_eq!(serde_json::from_str::<Graph>(&json).unwrap().fingerprint(), graph.fingerprint());
    let refusal = |from, to| serde_json::from_str::<Graph>(&json.replacen(from, to, 1)).unwrap_err();
    assert_mentions(refusal("[50,4]", "[50,5]"), &["Linear cannot take"]);
    assert_mentions(refusal("\"version\":2", "\"version\":99"), &["version 99"]);
}

#[test]
fn a_fold_of_a_reduction_has_no_loop() {
    let has_loop = |program| {
        lowered(program, &ty("list<real> -> real"), &registry()).graph.nodes().iter().any(|node| node.op == Op::Scan)
    };
    assert!(!has_loop("fold(add, zeros(1))") && has_loop("fold(lean, zeros(1))"));
}

#[test]
fn repeat_shares_weights_and_two_modules_do_not() {
    let weights = |program| lowered(program, &ty("list<real> -> list<real>"), &registry()).graph.trained_weights();
    let one_step = (2 * 50 + 50) + 2 * (50 + 1);
    assert_eq!([weights("repeat(9, conv(mlp))"), weights("conv(mlp<real>) |> conv(mlp)")], [one_step, 2 * one_step]);
}
