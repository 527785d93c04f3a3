//! One job's training loop.

use std::{
    sync::OnceLock,
    time::{Duration, Instant},
};

use houdini_data::{Batch, Examples};
use houdini_lang::ir::{Graph, Id, Init, Op, Weights};
use houdini_search::{Budget, Event, Failure, Job};
use tch::{Device, Tensor};

use crate::{
    adam::Adam,
    cache::Prefix,
    calibrate::Calibrator,
    convert,
    feed::run_on,
    interpreter::{Interpreter, Pass},
    loss::Loss,
    scales::Scales,
};

/// The hidden layers of this many elements or neighbours stay in the processor's cache.
const CACHED_ENTRIES: usize = 4_096;

/// A kill costs a job at most this much training.
const SAVED_EVERY: Duration = Duration::from_secs(20);

/// What the jobs of a round share.
pub(crate) struct Round<'a> {
    pub examples: &'a Examples,
    pub targets: Scales,
    pub class_weights: Option<Vec<f32>>,
    /// One for each field of an item.
    pub items: Vec<OnceLock<Scales>>,
    pub budget: Budget<'a>,
    pub device: Device,
    pub bf16: bool,
}

impl Round<'_> {
    /// The scales of the graph's input at `position`.
    pub fn items(&self, position: usize) -> &Scales {
        let field = position - self.examples.data().depth();
        self.items[field].get_or_init(|| Scales::of_items(self.examples, field))
    }
}

/// A job made ready to compute gradients.
pub(crate) struct Learner<'a> {
    interpreter: Interpreter<'a>,
    prefixes: &'a [Prefix],
    loss: Loss,
    adam: Adam,
    parameters: Vec<Tensor>,
    /// A larger batch is taken in parts.
    most_entries: usize,
}

impl<'a> Learner<'a> {
    pub fn new(graph: &'a Graph, job: &mut Job, prefixes: &'a [Prefix], round: &Round<'_>) -> Result<Self, Failure> {
        let loss = Loss::new(graph, job.levels.clone(), round);
        let known: Vec<Id> = prefixes.iter().map(|prefix| prefix.node).collect();
        let mut interpreter = Interpreter::new(graph, loss.node, &known, round.device);
        let adam = Adam::load(job, round.device);
        let mut parameters = Vec::new();
        for (name, shape, span) in job.trained() {
            // Each parameter is a window on the flat weights, so one update moves them all.
            let window =
                adam.weights.narrow(0, span.start as i64, span.len() as i64).view(convert::sizes(shape).as_slice());
            let parameter = window.detach().set_requires_grad(true);
            parameter_named(graph, name)
                .into_iter()
                .for_each(|id| interpreter.fixed[id] = Some(parameter.shallow_clone()));
            parameters.push(parameter);
        }
        let fix = |interpreter: &mut Interpreter<'_>, measured: &Weights| {
            for (name, array) in measured {
                parameter_named(graph, name).into_iter().for_each(|id| interpreter.fix(id, array));
            }
        };
        // A module that was handed down from another program keeps the scales that it was trained with.
        fix(&mut interpreter, &job.calibrated);
        let is_unmeasured = |(name, _, init)| init == Init::Calibrated && !job.calibrated.contains_key(name);
        if job.step == 0 && graph.parameters().any(is_unmeasured) {
            let mut calibrator = Calibrator::new(graph, round);
            let pass = Pass { calibrate: Some(&mut |id, values| calibrator.visit(id, values)), ..Pass::default() };
            // Unlike `tch::no_grad`, the guard turns gradients on again after a panic too.
            let _no_grad = tch::no_grad_guard();
            let _output =
                run_on(&interpreter, prefixes, &Batch::new(round.examples.data(), &job.sample(round.examples)), pass)?;
            fix(&mut interpreter, &calibrator.measured);
            job.calibrated.extend(calibrator.measured);
        }
        // Each part would pay for every round of a loop again, and a GPU wants all the work that it can get.
        let has_loops = graph.nodes().iter().any(|node| node.scope().is_some());
        let most_entries = if has_loops || round.device != Device::Cpu { usize::MAX } else { CACHED_ENTRIES };
        Ok(Self { interpreter, prefixes, loss, adam, parameters, most_entries })
    }

    /// The loss on a batch, and its gradient with respect to the flat weights.
    pub fn gradient(&self, batch: &Batch<'_>, pass: Pass<'_>) -> Result<(Tensor, Tensor), Failure> {
        let loss = self.loss.of(&run_on(&self.interpreter, self.prefixes, batch, pass)?, &batch.targets());
        // tch crashes on an output that no weight leads to.
        let gradients =
            loss.requires_grad().then(|| Tensor::f_run_backward(&[&loss], &self.parameters, false, false).ok());
        let gradients = gradients.flatten().ok_or_else(|| Failure("its output has no gradient".into()))?;
        let flat = |(gradient, parameter): (&Tensor, &Tensor)| {
            if gradient.defined() { gradient.flatten(0, -1) } else { parameter.zeros_like().flatten(0, -1) }
        };
        Ok((loss, Tensor::cat(&gradients.iter().zip(&self.parameters).map(flat).collect::<Vec<_>>(), 0)))
    }

    /// Takes a step on each of `batches`, or as many as the deadline allows. The job has this `place` in the round.
    pub fn train(
        mut self,
        place: usize,
        job: &mut Job,
        batches: &[Vec<u32>],
        round: &Round<'_>,
    ) -> Result<(), Failure> {
        let (start, mut saved) = (job.step, Instant::now());
        for rows in batches.iter().take_while(|_| !round.budget.deadline.has_passed()) {
            let parts = Batch::in_parts(round.examples.data(), rows, self.most_entries);
            let known = |part: &Batch<'_>| part.targets().iter().filter(|target| !target.is_nan()).count() as f64;
            let (mut random, mut sum) = (job.random_at(job.step), None::<Tensor>);
            let total = if parts.len() > 1 { parts.iter().map(known).sum() } else { 0.0 };
            for part in &parts {
                let pass =
                    Pass { random: Some(&mut random), bf16: round.bf16, warps: job.recipe.warps, ..Pass::default() };
                let (_, gradient) = self.gradient(part, pass)?;
                let gradient = if total > 0.0 { gradient * (known(part) / total) } else { gradient };
                sum = Some(if let Some(sum) = sum { sum + gradient } else { gradient });
            }
            self.adam.step(job, sum.ok_or_else(|| Failure("a batch is empty".into()))?);
            job.step += 1;
            (round.budget.observer)(Event::Steps(1));
            if saved.elapsed() >= SAVED_EVERY {
                self.adam.save(job);
                round.budget.checkpoints.save(place, job);
                saved = Instant::now();
            }
        }
        self.adam.save(job);
        if job.step > start {
            round.budget.checkpoints.save(place, job);
        }
        Ok(())
    }
}

fn parameter_named(graph: &Graph, wanted: &str) -> Option<Id> {
    graph.nodes().iter().position(|node| matches!(&node.op, Op::Parameter { name, .. } if name == wanted))
}
