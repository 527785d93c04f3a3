//! `f |> g`.

use houdini_lang::{COMPOSE, Context, Operator, Value, register};

fn compose(cx: &Context) -> Value {
    cx.call(1, &[cx.call(0, cx.inputs())])
}

register!(
    Operator::combinator(COMPOSE, "(a -> b, b -> c) => a -> c", compose)
        .summary("one program after another, written f |> g")
        .in_paper()
);
