//! What a search needs of a back end.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Instant,
};

use houdini_data::Examples;
use houdini_lang::ir::{Graph, Id, Weights};

use crate::Job;

/// Why one job or model gave no result. The others go on.
#[derive(Clone, Debug, thiserror::Error)]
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

/// When training must stop early, and who is told of each step.
#[derive(Clone, Copy)]
pub struct Budget<'a> {
    /// No step starts after this.
    pub deadline: Deadline<'a>,
    /// Called after each step, from any thread.
    pub on_step: &'a (dyn Fn() + Sync),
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
