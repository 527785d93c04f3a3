//! The trainer: it fills the cache for a round, and then spreads the round over the cores.

use std::cmp::Reverse;

use houdini_data::{Batch, Examples};
use houdini_lang::ir::{Graph, Id, Node, Weights};
use houdini_search::{Budget, Event, Failure, Job, Tap, Trainer};

use crate::{
    DeviceError, Settings,
    cache::{Cache, Prefix},
    convert,
    feed::run_on,
    interpreter::{Interpreter, Pass},
    machine::tune_allocator,
    scales::Scales,
    train::{Learner, Round},
    watch::watch,
    workers::run_all,
};

/// Below this many multiply-adds an element, a second thread on one job costs more than it saves.
const WORTH_THREADS: usize = 200_000;
/// How many positions are predicted at once, if elements are cheap and if they are not.
const POSITIONS: [usize; 2] = [4_096, 128];

/// Trains and runs programs in libtorch.
pub struct Torch {
    settings: Settings,
    device: tch::Device,
    cache: Cache,
}

impl Torch {
    /// Starts the back end. A missing GPU is an error, never a fall-back.
    pub fn new(settings: Settings) -> Result<Self, DeviceError> {
        tune_allocator();
        let device = settings.device.open()?;
        let keeps_items = settings.caches_items || device != tch::Device::Cpu;
        Ok(Self { settings, device, cache: Cache::new(settings.cache_bytes, settings.jobs.get(), device, keeps_items) })
    }

    /// How it uses the machine.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// The training loss on all of `examples` at the job's weights, without dropout, and its gradient.
    pub fn gradient(&self, job: &mut Job, examples: &Examples) -> Result<(f32, Vec<f32>), Failure> {
        let (graph, round) = (job.graph.clone(), self.round(examples, Budget::UNLIMITED));
        let (loss, gradient) = Learner::new(&graph, job, &[], &round)?.gradient(&examples.batch(), Pass::default())?;
        Ok((convert::floats(&loss)[0], convert::floats(&gradient)))
    }

    /// A frozen model's output rows, computed in `f64`. Where they are far from the usual ones, rounding decides the answer.
    pub fn predict_exactly(&self, model: &Graph, examples: &Examples) -> Result<Vec<f32>, Failure> {
        let device = self.device;
        let parts = run_all(examples.batches(POSITIONS[1]), self.settings.jobs.get(), 1, |batch| {
            let interpreter = Interpreter::new(model, model.outputs()[0], &[], device);
            run_on(&interpreter, &[], &batch, Pass { exact: true, ..Pass::default() })
                .map(|output| convert::floats(&output))
        });
        Ok(parts.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn round<'a>(&self, examples: &'a Examples, budget: Budget<'a>) -> Round<'a> {
        Round {
            examples,
            targets: Scales::of_targets(examples),
            class_weights: examples.class_weights(),
            items: examples.data().pool().fields().iter().map(|_| Default::default()).collect(),
            budget,
            device: self.device,
            bf16: self.settings.bf16 && self.device == tch::Device::Cpu,
        }
    }
}

/// Whether an element is still costly once the prefixes are known.
fn is_costly(graph: &Graph, prefixes: &[Prefix]) -> bool {
    let known = |id: Id| prefixes.iter().any(|prefix| prefix.node == id);
    let needed = graph.needed(graph.outputs(), known);
    (0..needed.len()).filter(|&id| needed[id] && !known(id)).map(|id| graph.work(id)).sum::<usize>() >= WORTH_THREADS
}

/// Roughly how long a step takes, in calls to libtorch.
fn effort(graph: &Graph) -> usize {
    let calls = |(id, node): (Id, &Node)| (1 + graph.work(id) / 2_000) * if node.scope().is_some() { 5 } else { 1 };
    graph.nodes().iter().enumerate().map(calls).sum()
}

impl Trainer for Torch {
    fn train(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        budget: Budget<'_>,
    ) -> Vec<Result<(), Failure>> {
        self.cache.begin_round();
        let mut tasks = Vec::new();
        for (job, until) in jobs {
            let batches = job.batches(examples, job.step..*until);
            let items = || examples.select(&[batches.concat(), job.sample(examples)].concat()).items().collect();
            let prefixes = self.cache.prefixes(&job.graph, examples.data(), items);
            tasks.push((&mut **job, batches, prefixes));
        }
        let (cores, round) = (self.settings.jobs.get(), self.round(examples, budget));
        let share_cores = tasks.iter().all(|(job, _, prefixes)| is_costly(&job.graph, prefixes));
        let threads = if share_cores { (cores / tasks.len().max(1)).max(1) } else { 1 };
        // The longest go first, so that the cores finish together.
        let mut tasks: Vec<_> = tasks.into_iter().enumerate().collect();
        tasks.sort_by_cached_key(|(_, (job, batches, _))| Reverse(batches.len() * effort(&job.graph)));
        let places: Vec<usize> = tasks.iter().map(|(place, _)| *place).collect();
        // Jobs are restored only now, since what is cached and how many threads share a job can change its last bits.
        let results = run_all(tasks, cores, threads, |(place, (job, batches, prefixes))| {
            let start = job.step;
            budget.checkpoints.restore(place, job);
            (budget.observer)(Event::Steps(job.step - start));
            match &batches[job.step - start..] {
                [] if job.step > start => Ok(()),
                rest => Learner::new(&job.graph.clone(), job, &prefixes, &round)?.train(place, job, rest, &round),
            }
        });
        let mut results: Vec<_> = places.into_iter().zip(results).collect();
        results.sort_by_key(|(place, _)| *place);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn predict(&mut self, models: &[&Graph], examples: &Examples) -> Vec<Result<Vec<f32>, Failure>> {
        self.cache.begin_round();
        let (mut tasks, mut counts) = (Vec::<(&Graph, Vec<Prefix>, Batch<'_>)>::new(), Vec::new());
        for &model in models {
            let prefixes = self.cache.prefixes(model, examples.data(), || examples.items().collect());
            let batches = examples.batches(POSITIONS[usize::from(is_costly(model, &prefixes))]);
            counts.push(batches.len());
            tasks.extend(batches.into_iter().map(|batch| (model, prefixes.clone(), batch)));
        }
        let device = self.device;
        let mut outputs = run_all(tasks, self.settings.jobs.get(), 1, |(model, prefixes, batch)| {
            let known: Vec<Id> = prefixes.iter().map(|prefix| prefix.node).collect();
            let interpreter = Interpreter::new(model, model.outputs()[0], &known, device);
            run_on(&interpreter, &prefixes, &batch, Pass::default()).map(|output| convert::floats(&output))
        })
        .into_iter();
        let join = |count| {
            outputs
                .by_ref()
                .take(count)
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Result<Vec<_>, _>>()
                .map(|parts| parts.concat())
        };
        counts.into_iter().map(join).collect()
    }

    fn watch(
        &mut self,
        graph: &Graph,
        weights: &Weights,
        tap: &Tap<'_>,
        examples: &Examples,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        let device = self.device;
        let parts = run_all(
            examples.batches(POSITIONS[usize::from(is_costly(graph, &[]))]),
            self.settings.jobs.get(),
            1,
            |batch| watch(Interpreter::new(graph, graph.outputs()[0], &[], device), weights, tap, &batch),
        );
        Ok(parts.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }
}
