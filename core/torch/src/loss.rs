//! The training loss, chosen from the output type.

use houdini_lang::{
    Atom,
    ir::{Graph, Id, Op, Unary},
};
use tch::{Device, Kind, Reduction, Tensor};

use crate::scales::Scales;

/// Keeps the logarithm of a probability finite.
const TINY: f64 = 1e-7;

/// Squared error for reals, with each column in units of its spread, and cross-entropy otherwise.
pub(crate) struct Loss {
    atom: Atom,
    /// The node that the loss reads: the logits where the program ends in them, or else its output.
    pub node: Id,
    from_logits: bool,
    spread: Tensor,
}

impl Loss {
    pub fn new(graph: &Graph, atom: Atom, targets: &Scales, device: Device) -> Self {
        let output = graph.outputs()[0];
        let from_logits =
            matches!((atom, &graph[output].op), (Atom::Bool, Op::Unary(Unary::Sigmoid)) | (Atom::Class, Op::Softmax));
        let spread = Tensor::from_slice(&targets.spread).to_device(device);
        Self { atom, node: if from_logits { graph[output].operands[0] } else { output }, from_logits, spread }
    }

    pub fn of(&self, value: &Tensor, targets: &[f32]) -> Tensor {
        let targets = Tensor::from_slice(targets).to_device(value.device());
        match self.atom {
            Atom::Real => ((value - targets.view_as(value)).flatten(1, -1) / &self.spread).square().mean(None),
            Atom::Bool => {
                let logits = if self.from_logits { value.shallow_clone() } else { value.logit(TINY) };
                logits.binary_cross_entropy_with_logits::<Tensor>(&targets.view_as(value), None, None, Reduction::Mean)
            }
            Atom::Class | Atom::Token => {
                let logs = if self.from_logits { value.log_softmax(1, None) } else { (value + TINY).log() };
                logs.nll_loss(&targets.to_kind(Kind::Int64))
            }
        }
    }
}
