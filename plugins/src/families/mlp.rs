//! The paper's perceptron: one hidden layer of 50.

use houdini_lang::{Atom, Context, Operator, Type, Value, ir::Init, register};

use super::ends::{activate, features, is_dense};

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
    // A step that starts as the identity, and learns a change, stays stable over long folds.
    let change = activate(&hidden.linear_from("out", output.width(), Init::Zeros), output);
    cx.input(0).zip(&change, |state, change| state + change)
}

register!(Operator::family("mlp", propose, mlp).summary("a perceptron with 50 hidden units, over vectors").in_paper());
