//! The training loss, chosen from the output type.

use houdini_data::Examples;
use houdini_lang::{
    Atom,
    ir::{Graph, Id, Op, Unary},
};
use tch::{Kind, Reduction, Tensor};

/// Keeps the logarithm of a probability finite.
const TINY: f64 = 1e-7;

/// The mean and spread of each column of real targets.
pub(crate) struct TargetScale {
    pub mean: Vec<f32>,
    pub spread: Vec<f32>,
}

impl TargetScale {
    pub fn of(examples: &Examples) -> Self {
        let width = examples.targets().ty().width();
        if examples.targets().atom() != Atom::Real {
            return Self { mean: vec![0.0], spread: vec![1.0] };
        }
        let values: Vec<f32> = examples.each_target().flatten().copied().collect();
        let average = |column: usize, of: &dyn Fn(f64) -> f64| {
            values.iter().skip(column).step_by(width).map(|&value| of(value.into())).sum::<f64>()
                / (values.len() / width).max(1) as f64
        };
        let mean: Vec<f32> = (0..width).map(|column| average(column, &|value| value) as f32).collect();
        let spread =
            (0..width).map(|column| average(column, &|value| (value - f64::from(mean[column])).powi(2)).sqrt() as f32);
        Self { spread: spread.map(|spread| if spread > 0.0 { spread } else { 1.0 }).collect(), mean }
    }

    /// The typical size of a target, which is the unit of every real that passes between trained modules.
    pub fn unit(&self) -> f32 {
        self.mean.iter().zip(&self.spread).map(|(mean, spread)| mean.hypot(*spread)).sum::<f32>()
            / self.mean.len() as f32
    }
}

/// Squared error for reals, and cross-entropy otherwise.
pub(crate) struct Loss {
    atom: Atom,
    /// The node that the loss reads: the logits where the program ends in them, or else its output.
    pub node: Id,
    from_logits: bool,
    variance: f64,
}

impl Loss {
    pub fn new(graph: &Graph, atom: Atom, scale: &TargetScale) -> Self {
        let output = graph.outputs()[0];
        let from_logits =
            matches!((atom, &graph[output].op), (Atom::Bool, Op::Unary(Unary::Sigmoid)) | (Atom::Class, Op::Softmax));
        let variance =
            scale.spread.iter().map(|&spread| f64::from(spread).powi(2)).sum::<f64>() / scale.spread.len() as f64;
        Self { atom, node: if from_logits { graph[output].operands[0] } else { output }, from_logits, variance }
    }

    pub fn of(&self, value: &Tensor, targets: &[f32]) -> Tensor {
        let targets = Tensor::from_slice(targets).to_device(value.device());
        match self.atom {
            Atom::Real => value.mse_loss(&targets.view_as(value), Reduction::Mean) / self.variance,
            Atom::Bool => {
                let logits = if self.from_logits { value.shallow_clone() } else { value.logit(TINY) };
                logits.binary_cross_entropy_with_logits::<Tensor>(&targets.view_as(value), None, None, Reduction::Mean)
            }
            Atom::Class => {
                let logs = if self.from_logits { value.log_softmax(1, None) } else { (value + TINY).log() };
                logs.nll_loss(&targets.to_kind(Kind::Int64))
            }
        }
    }
}
