//! What a search needs of a back end.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

use houdini_data::Examples;
use houdini_lang::ir::{Graph, Id, Weights};
use serde::{Deserialize, Serialize};

use crate::{Job, Observer};

/// Why one job or model gave no result. The others go on.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{0}")]
pub struct Failure(pub String);

/// When work must stop: at some time, or as soon as it is interrupted.
#[derive(Clone, Copy, Debug)]
pub struct Deadline<'a> {
    /// The time, if there is one.
    pub at: Option<Instant>,
    /// Is set from outside.
    pub interrupt: Option<&'a AtomicBool>,
}

impl Deadline<'_> {
    /// No deadline.
    pub const NEVER: Self = Self { at: None, interrupt: None };

    /// Whether work was interrupted.
    pub fn is_interrupted(self) -> bool {
        self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Whether work must stop.
    pub fn has_passed(self) -> bool {
        self.is_interrupted() || self.at.is_some_and(|at| Instant::now() >= at)
    }
}

/// Where the jobs of a round keep their progress, each by its place in the round.
pub trait Checkpoints: Sync {
    /// Brings a job to where an earlier run of this round left it, if there was one.
    fn restore(&self, place: usize, job: &mut Job);
    /// Keeps a job as it is now.
    fn save(&self, place: usize, job: &Job);
}

/// Keeps nothing.
impl Checkpoints for () {
    fn restore(&self, _: usize, _: &mut Job) {}
    fn save(&self, _: usize, _: &Job) {}
}

/// When training must stop early, and who is told of its progress.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// No step starts after this.
    pub deadline: Deadline<'a>,
    /// Is told of each step.
    pub observer: &'a Observer<'a>,
    /// Each job is restored from here before it trains, and saved when it stops.
    pub checkpoints: &'a dyn Checkpoints,
    /// Whether the caller plans by how long this takes, so that no step may be skipped as done before.
    pub is_timed: bool,
}

impl Budget<'_> {
    /// No deadline, and no one to tell.
    pub const UNLIMITED: Self =
        Self { deadline: Deadline::NEVER, observer: &|_| (), checkpoints: &(), is_timed: false };
}

/// A place in a graph where a module is to be watched.
#[derive(Clone, Debug)]
pub struct Tap<'a> {
    /// The nodes that go into the module.
    pub inputs: Vec<Id>,
    /// Makes one vector of those, which is what is recorded of them.
    pub reading: &'a Graph,
    /// A node that comes out of it.
    pub output: Id,
}

/// Trains and runs IR. It is handed whole rounds, so that it can share frozen work and use every core.
pub trait Trainer {
    /// Advances each job to the step beside it.
    fn train(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        budget: Budget<'_>,
    ) -> Vec<Result<(), Failure>>;

    /// The output rows of each frozen model, flattened.
    fn predict(&mut self, models: &[&Graph], examples: &Examples) -> Vec<Result<Vec<f32>, Failure>>;

    /// The reading and then the output of each row that a tap sees, if that row bears on the graph's answers.
    fn watch(
        &mut self,
        graph: &Graph,
        weights: &Weights,
        tap: &Tap<'_>,
        examples: &Examples,
    ) -> Result<Vec<Vec<f32>>, Failure>;
}
