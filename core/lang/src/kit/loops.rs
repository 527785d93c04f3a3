//! Loops over values.

use super::{Structure, Tensor, Value};
use crate::ir::{Layout, Op};

/// Opens a loop, and returns it with its state and the current row of `sequence`.
pub(super) fn open_loop(start: &Value, sequence: &Value, settles: bool) -> (Tensor, Value, Value) {
    let states = start.tensors();
    let operands = [states.clone(), sequence.tensors()].concat();
    let open = operands[0].apply(Op::Loop { states: states.len(), settles }, &operands[1..].iter().collect::<Vec<_>>());
    let mut positions = 0..;
    let mut current = |_: &Tensor| open.apply(Op::Step(positions.next().unwrap_or_default()), &[]);
    let (state, row) = (start.map(&mut current), sequence.map(&mut current));
    (open, state, row)
}

/// Closes a loop, and returns its final state or else its `history`.
pub(super) fn close_loop(open: &Tensor, next: &Value, history: bool) -> Value {
    let states = next.tensors();
    let emitted = if history { &states[..] } else { &[] };
    let scan = open.apply(Op::Scan, &states.iter().chain(emitted).collect::<Vec<_>>());
    let mut positions = emitted.len()..;
    next.map(&mut |_| scan.apply(Op::Result(positions.next().unwrap_or_default()), &[]))
}

impl Value {
    /// Applies `step` once for each row of `ticks`, passing it that row.
    ///
    /// A back end may stop at the first step that changes nothing, so `step` must be one for which
    /// later steps would change nothing either.
    pub fn iterate(&self, ticks: &Tensor, step: impl FnOnce(Value, Tensor) -> Value) -> Value {
        let (open, state, tick) = open_loop(self, &ticks.clone().into(), true);
        close_loop(&open, &step(state, tick.tensor()), false)
    }

    /// `yes` for the outermost rows where `mask`, of one axis, holds, and `no` for the others.
    pub fn choose(mask: &Tensor, yes: &Value, no: &Value) -> Value {
        let spread = |mask: Tensor, structure: Structure| {
            let each = mask.to_float().gather(&structure.elements().table(Layout::Owners));
            (&each * 0.0).less(&each)
        };
        let mask = yes.structures().into_iter().fold(mask.clone(), spread);
        yes.zip(no, |yes, no| mask.select(yes, no))
    }
}
