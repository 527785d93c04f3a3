//! Frozen functions.

use std::sync::Arc;

use crate::{
    Type,
    ir::{Graph, Op},
    kit::input_forms,
};

/// A trained function with its weights built in. It needs no plugin to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// Its name after `lib.`.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Its meaning.
    pub graph: Arc<Graph>,
}

impl Module {
    /// Whether the graph takes and returns what the type says, with nothing left to train or to call.
    pub fn is_well_typed(&self) -> bool {
        let (inputs, outputs) = (input_forms(self.ty.inputs()), self.ty.output().tensors());
        let returned = self.graph.outputs().iter().map(|&output| self.graph[output].form.fixed_from(1));
        let sound = |op: &Op| match op {
            Op::Input { position, form } => inputs.get(*position) == Some(form),
            Op::Parameter { .. } | Op::Call { .. } => false,
            _ => true,
        };
        returned.eq(outputs.iter().map(|(_, shape)| Some(shape.to_vec())))
            && self.graph.nodes().iter().all(|node| sound(&node.op))
    }
}
