//! The paper's perceptron: one hidden layer of 50.

use houdini_lang::{Atom, Context, Operator, Tensor, Type, Value, ir::Init, register};

use super::ends::{activate, features, is_dense, split};

const HIDDEN: usize = 50;

fn propose(inputs: &[Type], output: &Type) -> bool {
    inputs.iter().chain([output]).all(is_dense)
}

fn mlp(cx: &Context) -> Value {
    let (inputs, output) = (cx.ty().inputs(), cx.ty().output());
    let hidden = features(inputs, cx.inputs()).linear("hidden", HIDDEN).relu();
    let updates_state =
        inputs.len() > 1 && inputs[0] == *output && output.tensors().iter().all(|(atom, _)| *atom == Atom::Real);
    if !updates_state {
        return activate(&hidden.linear("out", output.width()), output);
    }
    // A gate between the old state and a new one keeps a step stable over hundreds of rounds. It starts nearly shut.
    let (state, width) = (Tensor::concat(&cx.input(0).tensors()), output.width());
    let proposed = hidden.linear_from("out", width, Init::Zeros).in_target_units("output");
    let gate = (hidden.linear_from("gate", width, Init::Zeros) * 4.0 - 2.0).sigmoid();
    split(&(gate * (proposed - &state) + state), output, |_, _, field| field)
}

register!(Operator::family("mlp", propose, mlp).summary("a perceptron with 50 hidden units, over vectors").in_paper());
