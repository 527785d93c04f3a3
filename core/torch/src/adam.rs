//! AdamW over one flat tensor, so that a step costs the same few operations for any program.

use houdini_search::Job;
use tch::{Device, Tensor};

use crate::convert;

const BETAS: [f64; 2] = [0.9, 0.99];
const EPSILON: f64 = 1e-8;
/// Gradients are scaled down to this norm. Losses are near 1 at the start, so it only cuts spikes.
const LARGEST_NORM: f64 = 1.0;
/// The average of the weights reaches back over about this share of the steps so far.
const AVERAGED: f64 = 0.05;

pub(crate) struct Adam {
    pub weights: Tensor,
    moments: [Tensor; 2],
    average: Tensor,
}

impl Adam {
    pub fn load(job: &Job, device: Device) -> Self {
        let load = |values: &Vec<f32>| convert::tensor(values, &[values.len()], device);
        Self { weights: load(&job.weights), moments: job.moments.each_ref().map(load), average: load(&job.average) }
    }

    pub fn save(&self, job: &mut Job) {
        (job.weights, job.moments, job.average) = (
            convert::floats(&self.weights),
            self.moments.each_ref().map(convert::floats),
            convert::floats(&self.average),
        );
    }

    /// Takes the job's next step. A gradient that is not finite is skipped over.
    pub fn step(&mut self, job: &Job, mut gradient: Tensor) {
        let (rate, taken) = (job.recipe.rate_at(job.step), job.step as i32 + 1);
        gradient /= (gradient.norm() / LARGEST_NORM).clamp_min(1.0);
        let _ = gradient.nan_to_num_(0.0, 0.0, 0.0);
        let [first, second] = &mut self.moments;
        let _ = first.lerp_(&gradient, 1.0 - BETAS[0]);
        let _ = second.lerp_(&gradient.square_(), 1.0 - BETAS[1]);
        let [first_bias, second_bias] = BETAS.map(|beta| 1.0 - beta.powi(taken));
        let mut divisor = second.sqrt();
        divisor += EPSILON;
        divisor *= -first_bias / (rate * second_bias.sqrt());
        self.weights *= 1.0 - rate * job.recipe.weight_decay;
        let _ = self.weights.addcdiv_(first, &divisor);
        let _ = self.average.lerp_(&self.weights, 1.0 / (1.0 + AVERAGED * job.step as f64));
    }
}
