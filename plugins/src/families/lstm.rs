//! The paper's recurrent network: an LSTM of 100 units and an output layer.

use houdini_lang::{Tensor, register};

use super::recurrent::{Cell, family, gate};

fn step(state: &[Tensor], from_element: &Tensor, from_state: &Tensor) -> Vec<Tensor> {
    let gates = from_element + from_state;
    let gate = |position| gate(&gates, position, state[0].width());
    // The forget gate starts open, so that early elements reach the end before anything is learned.
    let memory = (gate(0) + 1.0).sigmoid() * &state[1] + gate(1).sigmoid() * gate(2).tanh();
    vec![gate(3).sigmoid() * memory.tanh(), memory]
}

register!(
    family("lstm", 100, Cell { states: 2, gates: 4, step })
        .summary("an LSTM, over a structure's elements in order")
        .in_paper()
);
