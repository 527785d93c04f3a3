//! Working over a view's groups. All padding and masking is here.

use super::{Structure, Tensor, Value};
use crate::{
    ELEMENTS, Grouping,
    ir::{Layout, Op, Reduction, Table},
};

/// A view of a batch: ordered groups of its elements.
#[derive(Clone)]
pub struct Groups {
    structure: Structure,
    view: String,
    grouping: Grouping,
}

impl Groups {
    pub(super) fn new(structure: &Structure, view: &str, grouping: Grouping) -> Self {
        Self { structure: structure.clone(), view: view.into(), grouping }
    }

    /// The view as an index table.
    pub fn table(&self, layout: Layout) -> Tensor {
        self.structure.token.apply(Op::Table(Table { view: self.view.clone(), grouping: self.grouping, layout }), &[])
    }

    /// Reduces each group's elements to one row, with no loop and no padding.
    pub fn reduce(&self, elements: &Tensor, reduction: Reduction) -> Tensor {
        let entries =
            if self.view == ELEMENTS { elements.clone() } else { elements.gather(&self.table(Layout::Members)) };
        let like = if self.grouping == Grouping::PerElement { elements.clone() } else { self.table(Layout::Sizes) };
        entries.apply(Op::SegmentReduce(reduction), &[&self.table(Layout::Owners), &like])
    }

    /// For each row of `elements`, how many groups it is in.
    pub fn memberships(&self, elements: &Tensor) -> Tensor {
        let members = self.table(Layout::Members);
        members.filled(&[1], 1.0).apply(Op::SegmentReduce(Reduction::Sum), &[&members, elements])
    }

    /// The one row of `value`, for each group.
    pub fn broadcast(&self, value: &Value) -> Value {
        let like = self.table(Layout::Padded);
        value.map(&mut |tensor| tensor.expand_like(&like))
    }

    /// Folds each group's elements from the left. `start` has a row for each group.
    pub fn fold(&self, start: &Value, elements: &Value, step: impl FnOnce(Value, Value) -> Value) -> Value {
        self.run(start, self.padded(elements, Layout::Padded), step, false)
    }

    /// Like [`fold`](Self::fold), but `step` also gets the features of the edge that each element came by.
    pub fn fold_edges(
        &self,
        start: &Value,
        elements: &Value,
        step: impl FnOnce(Value, Value, Value) -> Value,
    ) -> Value {
        let edges = self.table(Layout::Features(self.structure.edge_width)).into();
        let both = Value::Tuple(vec![self.padded(elements, Layout::Padded), self.padded(&edges, Layout::Slots)]);
        let split = |state, both| match both {
            Value::Tuple(fields) => step(state, fields[0].clone(), fields[1].clone()),
            _ => unreachable!("a step has the shape of its sequence"),
        };
        self.run(start, both, split, false)
    }

    /// Like [`fold`](Self::fold), but returns the state after each element. Each element must be in one group.
    pub fn scan(&self, start: &Value, elements: &Value, step: impl FnOnce(Value, Value) -> Value) -> Value {
        let places = self.table(Layout::Places);
        let history = self.run(start, self.padded(elements, Layout::Padded), step, true);
        history.map(&mut |states| states.apply(Op::Unpad, &[&places]))
    }

    /// For each of the widest group's places, whether each group reaches it: `[width, groups]`.
    pub fn presence(&self) -> Tensor {
        self.by_step(Layout::Padded).apply(Op::Present, &[])
    }

    fn by_step(&self, layout: Layout) -> Tensor {
        self.table(layout).apply(Op::Transpose, &[])
    }

    fn padded(&self, rows: &Value, layout: Layout) -> Value {
        let indices = self.by_step(layout);
        rows.map(&mut |tensor| tensor.gather(&indices))
    }

    /// The final state, or else the `history` of states.
    fn run(&self, start: &Value, sequence: Value, step: impl FnOnce(Value, Value) -> Value, history: bool) -> Value {
        let with_presence = Value::Tuple(vec![self.presence().into(), sequence]);
        let (open, state, row) = open_loop(start, &with_presence, false);
        let Value::Tuple(row) = row else { unreachable!("a step has the shape of its sequence") };
        let present = row[0].tensor();
        // Selecting, where multiplying by the mask would let a NaN from padding through.
        let next = step(state.clone(), row[1].clone()).zip(&state, |new, old| present.select(new, old));
        close_loop(&open, &next, history)
    }
}

/// Opens a loop, and returns it with its state and the current row of `sequence`.
fn open_loop(start: &Value, sequence: &Value, settles: bool) -> (Tensor, Value, Value) {
    let states = start.tensors();
    let operands = [states.clone(), sequence.tensors()].concat();
    let open = operands[0].apply(Op::Loop { states: states.len(), settles }, &operands[1..].iter().collect::<Vec<_>>());
    let mut positions = 0..;
    let mut current = |_: &Tensor| open.apply(Op::Step(positions.next().unwrap_or_default()), &[]);
    let (state, row) = (start.map(&mut current), sequence.map(&mut current));
    (open, state, row)
}

/// Closes a loop, and returns its final state or else its `history`.
fn close_loop(open: &Tensor, next: &Value, history: bool) -> Value {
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
