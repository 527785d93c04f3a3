//! What depends on what, and what costs how much.

use super::{Graph, Id, Init, Kind, Op};

/// From this many multiply-adds a row, an op is worth keeping the result of.
const COSTLY: usize = 16_384;

/// What a node depends on, itself included.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// A weight that gradients move.
    pub trained: bool,
    /// The state of a loop.
    pub recurrent: bool,
    /// A linear or convolutional layer.
    pub neural: bool,
    /// An imported encoder.
    pub encoded: bool,
    /// The items that come in.
    pub items: bool,
    /// Anything other than constants and the row's own item.
    pub varies: bool,
}

impl Graph {
    /// The traits of each node.
    pub fn traits(&self) -> Vec<Traits> {
        let mut all: Vec<Traits> = Vec::with_capacity(self.nodes().len());
        for node in self.nodes() {
            let mut operands = node.operands.as_slice();
            let mut own = Traits::default();
            match node.op {
                Op::Input { .. } => own.items = true,
                Op::Parameter { init, .. } => (own.trained, own.varies) = (init != Init::Calibrated, true),
                Op::Table(_) | Op::Dropout(_) | Op::Transpose | Op::Loop { .. } => own.varies = true,
                Op::Linear | Op::Conv2d { .. } => own.neural = true,
                Op::Encoder(_) => (own.neural, own.encoded) = (true, true),
                Op::Step(position) => {
                    let open = &self[node.operands[0]];
                    own.varies = true;
                    own.recurrent = matches!(open.op, Op::Loop { states, .. } if position < states);
                    operands = &open.operands[position..=position];
                }
                _ => {}
            }
            let mut traits = operands.iter().map(|&operand| all[operand]).fold(own, |a, b| Traits {
                trained: a.trained || b.trained,
                recurrent: a.recurrent || b.recurrent,
                neural: a.neural || b.neural,
                encoded: a.encoded || b.encoded,
                items: a.items || b.items,
                varies: a.varies || b.varies,
            });
            traits.recurrent &= node.scope().is_some();
            all.push(traits);
        }
        all
    }

    /// Whether the values of the items bear on its outputs, and not only how many there are.
    pub fn reads_items(&self) -> bool {
        let is_items = |id: Id| matches!(self[id].op, Op::Input { .. }) && self[id].form.kind == Kind::Float;
        let reached = self.reached(is_items, |_| false);
        self.outputs().iter().any(|&output| reached[output])
    }

    /// Which layer of the program's input a table is asked of, where 0 is the outermost.
    pub fn layer_of(&self, table: Id) -> usize {
        match self[self[table].operands[0]].op {
            Op::Input { position, .. } => position,
            _ => unreachable!("only an input can be a structure"),
        }
    }

    /// The multiply-adds that a node spends on one row.
    pub fn work(&self, id: Id) -> usize {
        let size = |id: Id, axis| self[id].form.fixed_from(axis).map_or(0, |shape| shape.iter().product());
        match self[id].op {
            Op::Linear => size(self[id].operands[1], 0),
            Op::Conv2d { .. } => size(self[id].operands[1], 0) * size(id, 2),
            _ => 0,
        }
    }

    /// The ends of the frozen prefixes: the last costly nodes that depend on one item alone.
    ///
    /// Cutting there, and not at a prefix's very end, lets a network and its trunk share one result.
    /// Whatever follows an encoder shares the encoder's.
    pub fn frozen_prefixes(&self) -> Vec<Id> {
        let traits = self.traits();
        let is_costly =
            |id: Id| self.work(id) >= COSTLY && !traits[id].encoded || matches!(self[id].op, Op::Encoder(_));
        let worth_keeping = |id: Id| traits[id].items && !traits[id].varies && is_costly(id);
        let needed = self.needed(self.outputs(), worth_keeping);
        (0..needed.len()).filter(|&id| needed[id] && worth_keeping(id)).collect()
    }
}
