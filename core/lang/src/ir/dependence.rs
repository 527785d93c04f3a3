//! Proving from the IR alone that an answer cannot depend on the order of elements, or on later ones.
//!
//! Only index tables let one row reach another, so it is enough to see which of them an answer depends on. That holds for
//! any plugin and any stored module.

use super::{Graph, Id, Layout, Op, Table};
use crate::{ELEMENTS, ORDER};

impl Graph {
    /// Whether shuffling the elements of each structure can only shuffle the answers alike.
    ///
    /// `is_unordered` says of a layer whether its other views, such as a graph's edges, move with the elements.
    pub fn ignores_order(&self, is_unordered: impl Fn(usize) -> bool) -> bool {
        let is_harmless = |id: Id, Table { view, layout, .. }: &Table| {
            (view == ELEMENTS || view != ORDER && is_unordered(self.layer_of(id)))
                && matches!(layout, Layout::Sizes | Layout::Members | Layout::Owners | Layout::Features(_))
        };
        let is_source = |id: Id| matches!(&self[id].op, Op::Table(table) if !is_harmless(id, table));
        // Which places of a padded table are filled tells only how many elements there are.
        let counts_elements = |id: Id| {
            let table = || &self[self[self[id].operands[0]].operands[0]].op;
            self[id].op == Op::Present
                && self[self[id].operands[0]].op == Op::Transpose
                && matches!(table(), Op::Table(table) if table.view == ELEMENTS)
        };
        let reached = self.reached(is_source, counts_elements);
        !self.outputs().iter().any(|&output| reached[output])
    }

    /// Whether the answer at each element of the outer `layers` depends only on that element and those before it.
    pub fn is_causal(&self, layers: usize) -> bool {
        let table = |id: Id| match &self[id].op {
            Op::Table(table) if self.layer_of(id) < layers => Some(table),
            _ => None,
        };
        let looks_back = |Table { view, layout, .. }: &Table| {
            view == ORDER && matches!(layout, Layout::Padded | Layout::Places | Layout::Shifted(..=0))
        };
        let walks = self.reached(|id| table(id).is_some(), |_| false);
        // A loop along the elements has seen them all by its last state.
        let is_last_state = |id: Id| {
            let Op::Result(position) = self[id].op else { return false };
            let open = &self[self[self[id].operands[0]].operands[0]];
            let Op::Loop { states, .. } = open.op else { return false };
            position < states && open.operands[states..].iter().any(|&sequence| walks[sequence])
        };
        let reached = self.reached(|id| table(id).is_some_and(|it| !looks_back(it)) || is_last_state(id), |_| false);
        !self.outputs().iter().any(|&output| reached[output])
    }

    /// Which nodes have values that depend on a source, other than by way of a barrier.
    pub(super) fn reached(&self, is_source: impl Fn(Id) -> bool, is_barrier: impl Fn(Id) -> bool) -> Vec<bool> {
        let mut reached = Vec::with_capacity(self.nodes().len());
        for (id, node) in self.nodes().iter().enumerate() {
            // The last operand of these gives only a number of rows.
            let read = node.operands.len() - usize::from(matches!(node.op, Op::Expand | Op::SegmentReduce(_)));
            reached.push(is_source(id) || !is_barrier(id) && node.operands[..read].iter().any(|&it| reached[it]));
        }
        reached
    }
}
