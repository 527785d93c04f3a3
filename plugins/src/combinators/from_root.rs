//! `from_root(far, f)`: how a program sees a structure's root.

use houdini_lang::{Context, Law, LiteralKind, Operator, Value, register};

/// Pairs each element with a signal that is 0 at the root and `far` elsewhere, runs `f`, and returns the signal.
fn from_root(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let is_root = structure.per_structure("roots").memberships(&elements.tensors()[0]);
    let signal = (is_root.negate() + 1.0) * cx.number();
    let result = cx.call(0, &[structure.wrap(Value::Tuple(vec![signal.into(), elements]))]);
    structure.wrap(result.tensors().remove(0))
}

register!(
    Operator::combinator(
        "from_root",
        "(F<(real, a)> -> F<(real, a)>) => F<a> -> F<real> where F: roots, a: tensor",
        from_root
    )
    .literal(LiteralKind::Ceiling)
    .summary("runs a program on the elements and a signal that is 0 at the root and N elsewhere; returns the signal")
    .law(Law::DoesNotNest)
    .in_paper()
);
