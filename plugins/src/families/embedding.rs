//! A learned value for each token.

use houdini_lang::{
    Atom, Context, Operator, Type, Value,
    dense::{activate, is_answer},
    ir::Init,
    register,
};

/// A token is in few batches, so its row must move further in each than a dense layer's weights do.
const GAIN: f32 = 4.0;

fn propose(inputs: &[Type], output: &Type) -> bool {
    matches!(inputs, [Type::Tensor(Atom::Token, _)]) && is_answer(output)
}

/// Rows start at zero, so that a token that training never saw gives the shared bias and no noise.
fn embedding(cx: &Context) -> Value {
    let ([Type::Tensor(_, count)], output) = (cx.ty().inputs(), cx.ty().output()) else { unreachable!("as proposed") };
    let rows = cx.input(0).tensor().embed("table", count[0], output.width(), Init::Zeros);
    activate(&(rows.parameter("bias", &[output.width()], Init::Zeros) + rows * GAIN), output)
}

register!(Operator::family("embedding", propose, embedding).summary("a learned value for each token"));
