//! AdamW over one flat tensor, so that a step costs the same few operations for any program. Large matrices may follow Muon.

use std::ops::Range;

use houdini_search::Job;
use tch::{Device, Tensor};

use crate::convert;

const BETAS: [f64; 2] = [0.9, 0.99];
const EPSILON: f64 = 1e-8;
/// Gradients are scaled down to this norm. Losses are near 1 at the start, so it only cuts spikes.
const LARGEST_NORM: f64 = 1.0;
/// The average of the weights reaches back over about this share of the steps so far.
const AVERAGED: f64 = 0.05;

/// Muon is for hidden layers, whose sides are both longer than this.
const NARROW: usize = 16;
const MATRIX_DECAY: f64 = 0.03;
/// The odd polynomial that takes a matrix's singular values toward 1 (Jordan et al., 2024), and how often it is applied.
const NEWTON_SCHULZ: ([f64; 3], usize) = ([3.4445, -4.775, 2.0315], 4);

pub(crate) struct Adam {
    pub weights: Tensor,
    moments: [Tensor; 2],
    average: Tensor,
}

impl Adam {
    pub fn load(job: &Job, device: Device) -> Self {
        let load = |values: &[f32]| convert::tensor(values, &[values.len()], device);
        let (first, second) = job.moments.split_at(job.weights.len());
        Self { weights: load(&job.weights), moments: [first, second].map(load), average: load(&job.average) }
    }

    pub fn save(&self, job: &mut Job) {
        (job.weights, job.average) = (convert::floats(&self.weights), convert::floats(&self.average));
        job.moments = self.moments.each_ref().map(convert::floats).concat();
    }

    /// Takes the job's next step. A gradient that is not finite is skipped over.
    pub fn step(&mut self, job: &Job, mut gradient: Tensor) {
        let (rate, taken) = (job.recipe.rate_at(job.step), job.step as i32 + 1);
        gradient /= (gradient.norm() / LARGEST_NORM).clamp_min(1.0);
        let _ = gradient.nan_to_num_(0.0, 0.0, 0.0);
        let [first, second] = &mut self.moments;
        let _ = first.lerp_(&gradient, 1.0 - BETAS[0]);
        let matrices: Vec<(Range<usize>, Tensor)> = matrices(job)
            .map(|(span, rows)| {
                let ahead = window(&gradient, &span).lerp(&window(first, &span), BETAS[0]);
                (span, orthogonal(&ahead.view([rows as i64, -1])).flatten(0, -1))
            })
            .collect();
        let _ = second.lerp_(&gradient.square_(), 1.0 - BETAS[1]);
        let [first_bias, second_bias] = BETAS.map(|beta| 1.0 - beta.powi(taken));
        let mut divisor = second.sqrt();
        divisor += EPSILON;
        divisor *= -first_bias / (rate * second_bias.sqrt());
        let matrix_rate = rate / job.recipe.learning_rate * job.recipe.matrix_rate.unwrap_or(0.0);
        for (span, direction) in matrices {
            let _ = window(&divisor, &span).fill_(f64::INFINITY);
            let _ = window(&self.weights, &span).lerp_(&(direction / -MATRIX_DECAY), matrix_rate * MATRIX_DECAY);
        }
        self.weights *= 1.0 - rate * job.recipe.weight_decay;
        let _ = self.weights.addcdiv_(first, &divisor);
        let _ = self.average.lerp_(&self.weights, 1.0 / (1.0 + AVERAGED * job.step as f64));
    }
}

fn window(flat: &Tensor, span: &Range<usize>) -> Tensor {
    flat.narrow(0, span.start as i64, span.len() as i64)
}

/// Where each weight that follows Muon lies, and how many rows it has.
fn matrices(job: &Job) -> impl Iterator<Item = (Range<usize>, usize)> {
    let is_hidden =
        |(span, rows): &(Range<usize>, usize)| (NARROW + 1..=1_024).contains(rows) && span.len() / rows > NARROW;
    job.trained()
        .filter(|_| job.recipe.matrix_rate.is_some())
        .map(|(_, shape, span)| (span, shape[0]))
        .filter(is_hidden)
}

/// About the nearest matrix whose singular values are all 1. The iteration works on its square, which is far smaller.
fn orthogonal(matrix: &Tensor) -> Tensor {
    let ([a, b, c], rounds) = NEWTON_SCHULZ;
    let matrix = matrix / (matrix.norm() + 1e-12);
    let mut square = matrix.mm(&matrix.tr());
    let one = Tensor::eye(square.size()[0], (square.kind(), square.device()));
    let mut product = one.shallow_clone();
    for round in 1..=rounds {
        let factor = &one * a + &square * b + square.mm(&square) * c;
        product = if round == 1 { factor.shallow_clone() } else { factor.mm(&product) };
        if round < rounds {
            square = factor.mm(&square).mm(&factor);
        }
    }
    product.mm(&matrix)
}
