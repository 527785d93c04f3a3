//! `if(test, yes, no)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn branch(cx: &Context) -> Value {
    let [test, yes, no] = [0, 1, 2].map(|argument| cx.call(argument, cx.inputs()).tensor());
    (&test * yes.flatten() + (test.negate() + 1.0) * no.flatten()).reshape(&yes.row_shape()).into()
}

register!(
    Operator::combinator("if", "(a -> bool, a -> b, a -> b) => a -> b where b: tensor", branch)
        .summary("blends two programs by the probability that a test holds")
        .law(Law::DoesNotNest)
        .rarity(3)
);
