//! `everywhere(f)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn everywhere(cx: &Context) -> Value {
    let (structure, _) = cx.input(0).peel();
    structure.wrap(structure.elements().owners(&cx.call(0, cx.inputs())))
}

register!(
    Operator::combinator("everywhere", "(F<a> -> b) => F<a> -> F<b> where b: flat", everywhere)
        .summary("at each element, a program's result for the whole structure")
        .law(Law::DoesNotNest)
        .law(Law::Symbolic)
);
