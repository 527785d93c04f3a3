//! The paper's recurrent network: an LSTM of 100 units and an output layer.

use houdini_lang::{Context, Law, Operator, Tensor, Type, Value, ir::Init, register};

use super::ends::{activate, features, is_dense};

const HIDDEN: usize = 100;

/// It answers once for the structure, or at each element.
fn propose(inputs: &[Type], output: &Type) -> bool {
    let [input @ Type::Adt { element, .. }] = inputs else { return false };
    let same_structure = *output == input.around(1, output.payload().clone());
    is_dense(element) && is_dense(output.payload()) && (output.is_flat() || same_structure)
}

fn cell(state: Value, input: Value) -> Value {
    let [hidden, memory]: [Tensor; 2] =
        state.tensors().try_into().unwrap_or_else(|_| unreachable!("the state is a pair"));
    let gates = input.tensor() + hidden.linear("recurrent", 4 * HIDDEN);
    let gate = |position: usize| gates.slice(position * HIDDEN..(position + 1) * HIDDEN);
    // The forget gate starts open, so that early elements reach the end before anything is learned.
    let memory = (gate(0) + 1.0).sigmoid() * memory + gate(1).sigmoid() * gate(2).tanh();
    Value::Tuple(vec![(gate(3).sigmoid() * memory.tanh()).into(), memory.into()])
}

fn lstm(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (order, output) = (structure.per_structure("order"), cx.ty().output());
    let inputs = features(&[cx.ty().inputs()[0].payload().clone()], &[elements]);
    let inputs = inputs.linear_from("input", 4 * HIDDEN, Init::Uniform { fan_in: HIDDEN }).into();
    let zeros = Value::from(cx.constant(&[1, HIDDEN], 0.0));
    let start = order.broadcast(&Value::Tuple(vec![zeros.clone(), zeros]));
    let answer = |state: Value| activate(&state.tensors()[0].linear("out", output.width()), output.payload());
    if output.is_flat() {
        answer(order.fold(&start, &inputs, cell))
    } else {
        structure.wrap(answer(order.scan(&start, &inputs, cell)))
    }
}

register!(
    Operator::family("lstm", propose, lstm)
        .summary("an LSTM with 100 units, over a structure's elements in order")
        .law(Law::ReadsOrder)
        .in_paper()
);
