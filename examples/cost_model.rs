//! How long a search would take on any number of workers, from timing each of its jobs on one core.
//!
//!     cargo run --release --example cost_model -- TASK.toml

use std::{num::NonZeroUsize, path::PathBuf, time::Instant};

use anyhow::Context;
use houdini::{
    Options, Settings,
    data::Examples,
    lang::{
        Registry, Scope,
        ir::{Graph, Weights},
    },
    read::{Trust, read_tasks},
    search::{Budget, Failure, Job, Problem, Tap, Trainer, search},
    torch::Torch,
};

/// A trainer that notes the seconds of each job of each round.
struct Timed(Torch, Vec<Vec<f64>>);

impl Trainer for Timed {
    fn train(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        budget: Budget,
    ) -> Vec<Result<(), Failure>> {
        let time = |job: &mut [(&mut Job, usize)]| {
            let start = Instant::now();
            (self.0.train(job, examples, budget).remove(0), start.elapsed().as_secs_f64())
        };
        let (results, seconds) = jobs.chunks_mut(1).map(time).unzip();
        self.1.push(seconds);
        results
    }

    fn predict(&mut self, models: &[&Graph], examples: &Examples) -> Vec<Result<Vec<f32>, Failure>> {
        self.0.predict(models, examples)
    }

    fn watch(
        &mut self,
        graph: &Graph,
        weights: &Weights,
        tap: &Tap,
        examples: &Examples,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        self.0.watch(graph, weights, tap, examples)
    }
}

/// How long a round takes if each job goes to the worker that is free first.
fn span(jobs: &[f64], workers: usize) -> f64 {
    let mut busy = vec![0.0; workers];
    for seconds in jobs {
        busy.sort_by(f64::total_cmp);
        busy[0] += seconds;
    }
    busy.into_iter().fold(0.0, f64::max)
}

fn main() -> anyhow::Result<()> {
    let (path, mut registry) =
        (PathBuf::from(std::env::args_os().nth(1).context("name a task file")?), Registry::linked()?);
    let task = read_tasks(&path, &mut registry, Trust::default())?.remove(0);
    let (splits, registry) = (task.checked_split(0)?, registry.configured(task.choices())?);
    let (scope, train, validation) = (Scope::new(&registry, &[]), &splits.train, &splits.validation);
    let problem = Problem { scope, winners: &[], constraints: task.constraints, train, validation };
    let mut trainer = Timed(Torch::new(Settings { jobs: NonZeroUsize::MIN, ..Settings::default() })?, Vec::new());
    let start = Instant::now();
    search(problem, &Options::default(), &mut trainer, &|_| ())?;

    let (rounds, all) = (&trainer.1, start.elapsed().as_secs_f64());
    let serial = all - rounds.iter().flatten().sum::<f64>();
    println!("{all:.1} s on one core, of which {serial:.1} s is not training, in {} rounds", rounds.len());
    for workers in [1, 2, 4, 8, 16, 64] {
        let seconds = serial + rounds.iter().map(|jobs| span(jobs, workers)).sum::<f64>();
        println!("{workers:>3} workers: {seconds:.1} s");
    }
    Ok(())
}
