//! `zeros(n)`.

use houdini_lang::{Context, LiteralKind, Operator, Value, register};

fn zeros(cx: &Context) -> Value {
    cx.constant(&[1, cx.ty().width()], 0.0).into()
}

register!(
    Operator::primitive("zeros", "a where a: real", zeros)
        .literal(LiteralKind::Width)
        .summary("a real[N] of zeros")
        .in_paper()
);
