//! The paper's perceptron: one hidden layer of 50.

use houdini_lang::{
    Atom, Context, Operator, Setting, Tensor, Type, Value,
    dense::{activate, features, is_answer, is_dense, split},
    ir::Init,
    register,
};

const SHARPNESS: f32 = 10.0;
const FAINT: f32 = 0.1;

/// A lone token is left to `embedding`.
pub(super) fn propose(inputs: &[Type], output: &Type) -> bool {
    inputs.iter().all(is_dense) && is_answer(output) && !matches!(inputs, [Type::Tensor(Atom::Token, _)])
}

fn is_real(ty: &Type) -> bool {
    ty.tensors().iter().all(|(atom, _)| *atom == Atom::Real)
}

/// A sharp boundary between a few reals takes weights larger than a short training can reach.
pub(super) fn sharpened(cx: &Context, columns: Tensor, features: &Tensor) -> Tensor {
    let decides =
        cx.ty().inputs().iter().all(is_real) && cx.ty().output().tensors().iter().all(|(atom, _)| *atom != Atom::Real);
    let gain = SHARPNESS / (features.width() as f32).sqrt();
    if decides && gain > 1.0 { columns * gain } else { columns }
}

fn mlp(cx: &Context) -> Value {
    let (inputs, output, hidden) = (cx.ty().inputs(), cx.ty().output(), cx.whole("hidden"));
    let features = features(inputs, cx.inputs());
    let is_step = inputs.len() > 1 && inputs[0] == *output && is_real(output);
    if !is_step {
        let columns = features.linear("hidden", hidden).relu().linear("out", output.width());
        return activate(&sharpened(cx, columns, &features), output);
    }
    let state = Tensor::concat(&cx.input(0).tensors());
    let step = if inputs[1] == inputs[0] { mix } else { accumulate };
    split(&step(state, &features, hidden), output, |_, _, field| field)
}

/// A step between like values gates between its state and a new one, which stays stable over hundreds of rounds.
fn mix(state: Tensor, features: &Tensor, hidden: usize) -> Tensor {
    let hidden = features.linear("hidden", hidden).relu();
    let proposed = hidden.linear_from("out", state.width(), Init::Zeros).in_target_units("output");
    // It starts nearly shut, and is steep enough to choose.
    let gate = (hidden.linear_from("gate", state.width(), Init::Zeros) * 4.0 - 2.0).sigmoid();
    gate * (proposed - &state) + state
}

/// Any other step adds to its state. It sees that state only faintly at first, so that what it adds
/// comes to depend on the state only if it must, and holds for totals larger than any it trained on.
fn accumulate(state: Tensor, features: &Tensor, hidden: usize) -> Tensor {
    let seen =
        Tensor::concat(&[features.slice(0..state.width()) * FAINT, features.slice(state.width()..features.width())]);
    seen.linear("hidden", hidden).relu().linear_from("out", state.width(), Init::Zeros).in_target_units("output")
        + state
}

register!(
    Operator::family("mlp", propose, mlp)
        .summary("a perceptron with one hidden layer, over vectors")
        .setting(Setting::whole("hidden", 50, 1..=4_096))
        .in_paper()
);
