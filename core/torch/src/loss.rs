//! The training loss, chosen from the output type.

use std::sync::Arc;

use houdini_lang::{
    Atom,
    ir::{Graph, Id, Op, Unary},
};
use tch::{Kind, Reduction, Tensor};

use crate::{convert, train::Round};

/// Keeps the logarithm of a probability finite.
const TINY: f64 = 1e-7;
/// Keeps a squared error finite where the answer is an infinity, as at a node that no path reaches.
const FARTHEST: f64 = 1e9;

/// Squared error for reals, with each column in units of its spread, and cross-entropy otherwise.
pub(crate) struct Loss {
    atom: Atom,
    /// The node that the loss reads: the logits where the program ends in them, or else its output.
    pub node: Id,
    from_logits: bool,
    spread: Tensor,
    class_weights: Option<Vec<f32>>,
    /// The value that each class stands for, where real targets are learned by likelihood.
    levels: Option<Arc<[f32]>>,
}

impl Loss {
    pub fn new(graph: &Graph, levels: Option<Arc<[f32]>>, round: &Round<'_>) -> Self {
        let (output, atom) =
            (graph.outputs()[0], if levels.is_some() { Atom::Class } else { round.examples.targets().atom() });
        let from_logits =
            matches!((atom, &graph[output].op), (Atom::Bool, Op::Unary(Unary::Sigmoid)) | (Atom::Class, Op::Softmax));
        Self {
            atom,
            node: if from_logits { graph[output].operands[0] } else { output },
            from_logits,
            spread: Tensor::from_slice(&round.targets.spread).to_device(round.device),
            class_weights: round.class_weights.clone(),
            levels,
        }
    }

    /// The mean over the targets that are not missing.
    pub fn of(&self, value: &Tensor, targets: &[f32]) -> Tensor {
        let tensor = |values: &[f32]| convert::tensor(values, &[values.len()], value.device());
        let class_of = |levels: &[f32], target: f32| match target.is_nan() {
            true => target,
            false => levels.partition_point(|level| *level < target).min(levels.len() - 1) as f32,
        };
        let classes: Option<Vec<f32>> =
            self.levels.as_ref().map(|levels| targets.iter().map(|&it| class_of(levels, it)).collect());
        let targets = classes.as_deref().unwrap_or(targets);
        let known = targets.iter().filter(|target| !target.is_nan()).count();
        if known == targets.len() && self.class_weights.is_none() {
            return self.each(value, &tensor(targets)).mean(None);
        }
        let weigh = |&target: &f32| match &self.class_weights {
            _ if target.is_nan() => (0.0, 0.0),
            Some(weights) => (target, weights[target as usize]),
            None => (target, 1.0),
        };
        let (targets, weights): (Vec<f32>, Vec<f32>) = targets.iter().map(weigh).unzip();
        self.each(value, &tensor(&targets)).flatten(0, -1).dot(&tensor(&weights)) / known.max(1) as f64
    }

    fn each(&self, value: &Tensor, targets: &Tensor) -> Tensor {
        match self.atom {
            Atom::Real => {
                ((value - targets.view_as(value)).flatten(1, -1) / &self.spread).clamp(-FARTHEST, FARTHEST).square()
            }
            Atom::Bool => {
                let logits = if self.from_logits { value.shallow_clone() } else { value.logit(TINY) };
                logits.binary_cross_entropy_with_logits::<Tensor>(&targets.view_as(value), None, None, Reduction::None)
            }
            Atom::Class | Atom::Token => {
                let logs = if self.from_logits { value.log_softmax(1, None) } else { (value + TINY).log() };
                logs.g_nll_loss::<Tensor>(&targets.to_kind(Kind::Int64), None, Reduction::None, -100)
            }
        }
    }
}
