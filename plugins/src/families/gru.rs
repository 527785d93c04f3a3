//! A gated recurrent unit and an output layer.

use houdini_lang::{Law, Tensor, register};

use super::recurrent::{Cell, family, gate};

fn step(state: &[Tensor], from_element: &Tensor, from_state: &Tensor) -> Vec<Tensor> {
    let width = state[0].width();
    let gates = (from_element.slice(0..2 * width) + from_state.slice(0..2 * width)).sigmoid();
    let proposed = (gate(from_element, 2, width) + gate(&gates, 0, width) * gate(from_state, 2, width)).tanh();
    vec![gate(&gates, 1, width) * (&state[0] - &proposed) + proposed]
}

register!(
    family("gru", 64, Cell { states: 1, gates: 3, step })
        .summary("a GRU, over a structure's elements in order")
        .law(Law::Variant)
);
