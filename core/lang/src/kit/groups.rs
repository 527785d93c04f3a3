//! Working over a view's groups. All padding and masking is here.

use super::{
    Structure, Tensor, Value,
    loops::{close_loop, open_loop},
};
use crate::{
    ELEMENTS, Grouping,
    ir::{Layout, Op, Reduction, Side, Table},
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
        self.reduce_entries(&self.members(&elements.clone().into()).tensor(), reduction)
    }

    /// A row for each entry, that is for each member of each group: that member's row of `elements`.
    pub fn members(&self, elements: &Value) -> Value {
        if self.view == ELEMENTS { elements.clone() } else { self.gather(elements, Layout::Members) }
    }

    /// A row for each entry: its group's row of `groups`.
    pub fn owners(&self, groups: &Value) -> Value {
        self.gather(groups, Layout::Owners)
    }

    /// A row for each entry: the features of the edge that it came by.
    pub fn edges(&self) -> Value {
        self.table(Layout::Features(self.structure.edge_width)).into()
    }

    /// Reduces a row for each entry to a row for each group.
    pub fn reduce_entries(&self, entries: &Tensor, reduction: Reduction) -> Tensor {
        entries.apply(Op::SegmentReduce(reduction), &[&self.table(Layout::Owners), &self.table(Layout::Sizes)])
    }

    /// How many members each group has, as one column.
    pub fn sizes(&self) -> Tensor {
        self.table(Layout::Sizes).to_float().reshape(&[1])
    }

    /// At each element, the row of the one `offset` places later in its group, or else of the nearest end.
    /// Each element must be in one group.
    pub fn shifted(&self, elements: &Value, offset: i32) -> Value {
        if offset == 0 { elements.clone() } else { self.gather(elements, Layout::Shifted(offset)) }
    }

    /// The rows of each group's elements, last first. Each element must be in one group.
    pub fn mirrored(&self, elements: &Value) -> Value {
        self.gather(elements, Layout::Mirrored)
    }

    fn gather(&self, rows: &Value, layout: Layout) -> Value {
        let indices = self.table(layout);
        rows.map(&mut |tensor| tensor.gather(&indices))
    }

    /// At each element, folds the results of its group's members into its own value, so those come first.
    /// The view has a group for each element, and no cycle. `step` sees each entry once.
    pub fn climb(&self, elements: &Value, step: impl FnOnce(Value, Value) -> Value) -> Value {
        self.in_rounds(elements, None, |results, owners, members| {
            step(results.map(&mut |tensor| tensor.gather(owners)), members)
        })
    }

    /// Like [`climb`](Self::climb) with a reduction for the step, which takes a whole group in one round.
    pub fn climb_reducing(&self, elements: &Value, reduction: Reduction) -> Value {
        self.in_rounds(elements, Some(reduction), |_, _, members| members)
    }

    fn in_rounds(
        &self,
        elements: &Value,
        reduction: Option<Reduction>,
        update: impl FnOnce(&Value, &Tensor, Value) -> Value,
    ) -> Value {
        let rounds = |side| self.table(Layout::Rounds { side, in_turn: reduction.is_none() }).into();
        let (open, results, round) =
            open_loop(elements, &Value::Tuple([Side::Owner, Side::Member].map(rounds).into()), false);
        let [owners, members] = [0, 1].map(|side| round.tensors()[side].apply(Op::Trim, &[]));
        let rows = update(&results, &owners, results.map(&mut |tensor| tensor.gather(&members)));
        close_loop(&open, &results.zip(&rows, |all, rows| all.apply(Op::Scatter(reduction), &[&owners, rows])), false)
    }

    /// For each row of `elements`, how many groups it is in.
    pub fn memberships(&self, elements: &Tensor) -> Tensor {
        self.sum_onto_members(&self.table(Layout::Members).filled(&[1], 1.0), elements)
    }

    /// For each row of `elements`, the sum of the rows of `entries` that it is the member of.
    pub fn sum_onto_members(&self, entries: &Tensor, elements: &Tensor) -> Tensor {
        entries.apply(Op::SegmentReduce(Reduction::Sum), &[&self.table(Layout::Members), elements])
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
        let both = Value::Tuple(vec![self.padded(elements, Layout::Padded), self.padded(&self.edges(), Layout::Slots)]);
        self.run(start, both, |state, both| step(state, both.field(0), both.field(1)), false)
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
        let present = row.field(0).tensor();
        // Selecting, where multiplying by the mask would let a NaN from padding through.
        let next = step(state.clone(), row.field(1)).zip(&state, |new, old| present.select(new, old));
        close_loop(&open, &next, history)
    }
}
