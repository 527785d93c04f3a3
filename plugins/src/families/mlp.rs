//! The paper's perceptron: one hidden layer of 50.

use houdini_lang::{Atom, Context, Operator, Tensor, Type, Value, ir::Init, register};

use super::ends::{activate, features, is_dense, split};

const HIDDEN: usize = 50;
const SHARPNESS: f32 = 10.0;
const FAINT: f32 = 0.1;

fn propose(inputs: &[Type], output: &Type) -> bool {
    inputs.iter().chain([output]).all(is_dense)
}

fn is_real(ty: &Type) -> bool {
    ty.tensors().iter().all(|(atom, _)| *atom == Atom::Real)
}

fn mlp(cx: &Context) -> Value {
    let (inputs, output) = (cx.ty().inputs(), cx.ty().output());
    let features = features(inputs, cx.inputs());
    let is_step = inputs.len() > 1 && inputs[0] == *output && is_real(output);
    if !is_step {
        let columns = features.linear("hidden", HIDDEN).relu().linear("out", output.width());
        // A sharp boundary between a few reals takes weights larger than a short training can reach.
        let decides = inputs.iter().all(is_real) && output.tensors().iter().all(|(atom, _)| *atom != Atom::Real);
        let gain = SHARPNESS / (features.width() as f32).sqrt();
        return activate(&if decides && gain > 1.0 { columns * gain } else { columns }, output);
    }
    let state = Tensor::concat(&cx.input(0).tensors());
    let next = if inputs[1] == inputs[0] { mix(state, &features) } else { accumulate(state, &features) };
    split(&next, output, |_, _, field| field)
}

/// A step between like values gates between its state and a new one, which stays stable over hundreds of rounds.
fn mix(state: Tensor, features: &Tensor) -> Tensor {
    let hidden = features.linear("hidden", HIDDEN).relu();
    let proposed = hidden.linear_from("out", state.width(), Init::Zeros).in_target_units("output");
    // It starts nearly shut, and is steep enough to choose.
    let gate = (hidden.linear_from("gate", state.width(), Init::Zeros) * 4.0 - 2.0).sigmoid();
    gate * (proposed - &state) + state
}

/// Any other step adds to its state. It sees that state only faintly at first, so that what it adds
/// comes to depend on the state only if it must, and holds for totals larger than any it trained on.
fn accumulate(state: Tensor, features: &Tensor) -> Tensor {
    let seen =
        Tensor::concat(&[features.slice(0..state.width()) * FAINT, features.slice(state.width()..features.width())]);
    seen.linear("hidden", HIDDEN).relu().linear_from("out", state.width(), Init::Zeros).in_target_units("output")
        + state
}

register!(Operator::family("mlp", propose, mlp).summary("a perceptron with 50 hidden units, over vectors").in_paper());
