//! Measuring the scales and shifts of a program's `Calibrate` nodes, before it trains.

use houdini_lang::ir::{Array, Calibration, Graph, Id, Op, Traits, Weights};
use tch::{Kind, Tensor};

use crate::{convert, interpreter::Values, loss::TargetScale};

pub(crate) struct Calibrator<'a> {
    graph: &'a Graph,
    traits: Vec<Traits>,
    targets: &'a TargetScale,
    pub measured: Weights,
}

impl<'a> Calibrator<'a> {
    pub fn new(graph: &'a Graph, targets: &'a TargetScale) -> Self {
        Self { graph, traits: graph.traits(), targets, measured: Weights::new() }
    }

    /// Sets the scale and shift of the node `id`, unless they are frozen or already set.
    pub fn visit(&mut self, id: Id, values: &mut Values) {
        let node = &self.graph[id];
        let (&[x, scale, shift], Op::Calibrate(direction)) = (&node.operands[..], &node.op) else { return };
        let (None, Some(data)) = (&values[scale], &values[x]) else { return };
        let columns = self.graph[scale].form.fixed_from(0).unwrap_or_default().iter().product();
        let uniform = |scale: f32| (vec![scale; columns], vec![0.0; columns]);
        let (scales, shifts) = match direction {
            Calibration::Input if self.always_reads_data(scale) => standardise(data, columns, self.traits[x].neural),
            Calibration::Input => uniform(1.0 / self.targets.unit()),
            Calibration::Output if self.is_the_answer(id) && self.targets.mean.len() == columns => {
                (self.targets.spread.clone(), self.targets.mean.clone())
            }
            Calibration::Output => uniform(self.targets.unit()),
        };
        let device = data.device();
        for (parameter, numbers) in [(scale, scales), (shift, shifts)] {
            if let Op::Parameter { name, shape, .. } = &self.graph[parameter].op {
                values[parameter] = Some(convert::tensor(&numbers, shape, device));
                self.measured.insert(name.clone(), Array::new(shape, numbers));
            }
        }
    }

    /// Whether what a scale applies to stays as it is now, however training goes and however long a loop runs.
    fn always_reads_data(&self, scale: Id) -> bool {
        let mut uses = self.graph.nodes().iter().filter(|node| node.operands.get(1) == Some(&scale));
        uses.all(|node| !self.traits[node.operands[0]].trained && !self.traits[node.operands[0]].recurrent)
    }

    fn is_the_answer(&self, id: Id) -> bool {
        let output = self.graph.outputs()[0];
        output == id || matches!(self.graph[output].op, Op::Reshape(_)) && self.graph[output].operands[0] == id
    }
}

/// The scales and shifts that give each column mean 0 and spread 1.
///
/// A network's features share one spread, so that a unit that is silent in the sample is not blown up.
fn standardise(data: &Tensor, columns: usize, share_spread: bool) -> (Vec<f32>, Vec<f32>) {
    let data = data.to_kind(Kind::Double).reshape([(data.numel() / columns) as i64, columns as i64]);
    let mean = data.mean_dim(0, false, None).nan_to_num(0.0, None, None);
    let variance = (data - &mean).square().mean_dim(0, false, None);
    let spread = if share_spread { variance.mean(None).expand_as(&mean) } else { variance }.sqrt();
    let column = |(mean, spread): (f32, f32)| {
        // A column that is constant in the sample has only its size to go by.
        let unit = [spread, mean.abs()].into_iter().find(|&unit| unit > 1e-6 * mean.abs()).unwrap_or(1.0);
        (1.0 / unit, -mean / unit)
    };
    convert::floats(&mean).into_iter().zip(convert::floats(&spread)).map(column).unzip()
}
