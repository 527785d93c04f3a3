//! Reading a frozen module that is one dense layer as a weighted sum, in the units of its data.

use super::{Graph, Id, NO_LIMIT, Op, Unary};

/// One number as a weighted sum of the inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Affine {
    /// A weight for each input.
    pub weights: Vec<f32>,
    /// What is added to their sum.
    pub bias: f32,
    /// Whether the result goes through a sigmoid.
    pub is_logit: bool,
    /// Whether some inputs are first kept within limits, against outliers.
    pub clips: bool,
}

impl Graph {
    /// The graph as a weighted sum, if it is one dense layer from one vector to one number.
    pub fn affine(&self) -> Option<Affine> {
        let graph = self.simplified().ok()?;
        let unshaped = |mut id: Id| {
            while matches!(graph[id].op, Op::Reshape(_)) {
                id = graph[id].operands[0];
            }
            &graph[id]
        };
        let numbers = |id: &Id| graph.constant(*id).map(|array| array.values().to_vec());
        let [output] = graph.outputs() else { return None };
        let is_logit = unshaped(*output).op == Op::Unary(Unary::Sigmoid);
        let layer = if is_logit { unshaped(unshaped(*output).operands[0]) } else { unshaped(*output) };
        let (Op::Linear, [x, weights, bias]) = (&layer.op, &layer.operands[..]) else { return None };
        let (mut weights, mut x, mut clips) = (numbers(weights)?, unshaped(*x), false);
        let [mut bias] = numbers(bias)?[..] else { return None };
        if let (Op::Calibrate(_), [raw, scale, shift, limit @ ..]) = (&x.op, &x.operands[..]) {
            bias += weights.iter().zip(numbers(shift)?).map(|(weight, shift)| weight * shift).sum::<f32>();
            weights.iter_mut().zip(numbers(scale)?).for_each(|(weight, scale)| *weight *= scale);
            clips = limit.iter().filter_map(numbers).flatten().any(|limit| limit < NO_LIMIT);
            x = unshaped(*raw);
        }
        matches!(x.op, Op::Input { position: 0, .. }).then_some(Affine { weights, bias, is_logit, clips })
    }
}
