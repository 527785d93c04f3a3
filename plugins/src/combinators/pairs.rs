//! Making and using pairs: `both(f, g)`, `zip(f, g)` and `merge(f)`.

use houdini_lang::{Context, Law, Operator, Value, register};

fn both(cx: &Context) -> Value {
    Value::Tuple(vec![cx.call(0, cx.inputs()), cx.call(1, cx.inputs())])
}

fn zip(cx: &Context) -> Value {
    let [(structure, first), (_, second)] = [0, 1].map(|argument| cx.call(argument, cx.inputs()).peel());
    structure.wrap(Value::Tuple(vec![first, second]))
}

fn merge(cx: &Context) -> Value {
    cx.call(0, &[cx.input(0).field(0), cx.input(0).field(1)])
}

register!(
    Operator::combinator("both", "(a -> b, a -> c) => a -> (b, c) where b: flat, c: flat", both)
        .summary("runs two programs on one input, and pairs their results")
        .law(Law::Symmetric)
        .rarity(2)
);

register!(
    Operator::combinator("zip", "(F<a> -> F<b>, F<a> -> F<c>) => F<a> -> F<(b, c)> where b: flat, c: flat", zip)
        .summary("runs two programs on one structure, and pairs their results element by element")
        .law(Law::Symmetric)
        .rarity(2)
);

register!(
    Operator::combinator("merge", "((a, b) -> c) => ((a, b)) -> c", merge)
        .summary("gives the two halves of a pair to a program of two inputs")
        .rarity(1)
);
