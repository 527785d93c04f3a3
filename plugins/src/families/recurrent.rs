//! What the recurrent families share: reading a structure in order, and answering at its end or at each element.

use houdini_lang::{
    Context, Law, Operator, Setting, Tensor, Type, Value,
    dense::{activate, features, is_answer, is_dense},
    ir::Init,
};

/// One step of a recurrent network.
#[derive(Clone, Copy)]
pub struct Cell {
    /// How many vectors its state has. The first is what it answers from.
    pub states: usize,
    /// How many gates it has.
    pub gates: usize,
    /// The next state, from the state and what the element and the first state bring to the gates.
    pub step: fn(state: &[Tensor], from_element: &Tensor, from_state: &Tensor) -> Vec<Tensor>,
}

/// The columns of one of the gates that are laid side by side in `all`.
pub fn gate(all: &Tensor, position: usize, width: usize) -> Tensor {
    all.slice(position * width..(position + 1) * width)
}

/// The family of networks with this cell.
pub fn family(name: &str, hidden: usize, cell: Cell) -> Operator {
    Operator::family(name, propose, move |cx| network(cx, cell))
        .setting(Setting::whole("hidden", hidden, 1..=4_096))
        .law(Law::ReadsOrder)
}

fn propose(inputs: &[Type], output: &Type) -> bool {
    let [input @ Type::Adt { element, .. }] = inputs else { return false };
    let same_structure = *output == input.around(1, output.payload().clone());
    is_dense(element) && is_answer(output.payload()) && (output.is_flat() || same_structure)
}

fn network(cx: &Context, cell: Cell) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let (order, output, hidden) = (structure.per_structure("order"), cx.ty().output(), cx.whole("hidden"));
    let inputs = features(&[cx.ty().inputs()[0].payload().clone()], &[elements]);
    let inputs = inputs.linear_from("input", cell.gates * hidden, Init::Uniform { fan_in: hidden }).into();
    let start = order.broadcast(&Value::Tuple(vec![cx.constant(&[1, hidden], 0.0).into(); cell.states]));
    let step = |state: Value, input: Value| {
        let state = state.tensors();
        let next = (cell.step)(&state, &input.tensor(), &state[0].linear("recurrent", cell.gates * hidden));
        Value::Tuple(next.into_iter().map(Value::from).collect())
    };
    let answer = |state: Value| activate(&state.tensors()[0].linear("out", output.width()), output.payload());
    if output.is_flat() {
        answer(order.fold(&start, &inputs, step))
    } else {
        structure.wrap(answer(order.scan(&start, &inputs, step)))
    }
}
