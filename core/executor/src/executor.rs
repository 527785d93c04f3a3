//! The trainer that a search is given.

use std::sync::Arc;

use houdini_data::Examples;
use houdini_lang::ir::{Graph, Weights};
use houdini_search::{Budget, Failure, Job, Tap, Trainer};

use crate::{Cluster, Journal};

/// A back end, with where its training happens and what is kept of it.
pub struct Executor<T> {
    /// It scores every candidate, and trains them too unless there is a cluster.
    pub local: T,
    /// The workers that train in its place.
    pub cluster: Option<Cluster>,
    /// Where jobs are resumed from, and saved.
    pub journal: Option<Arc<Journal>>,
}

impl<T> Executor<T> {
    /// One that trains here, and keeps nothing.
    pub fn new(local: T) -> Self {
        Self { local, cluster: None, journal: None }
    }
}

impl<T: Trainer> Trainer for Executor<T> {
    fn train(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        budget: Budget<'_>,
    ) -> Vec<Result<(), Failure>> {
        let journal = self.journal.as_ref().filter(|_| !budget.is_timed);
        let round = journal.map(|journal| journal.round(jobs, examples, budget.observer));
        let budget = round.as_ref().map_or(budget, |round| Budget { checkpoints: round, ..budget });
        match &mut self.cluster {
            Some(cluster) => cluster.train(jobs, examples, budget),
            None => self.local.train(jobs, examples, budget),
        }
    }

    fn predict(&mut self, models: &[&Graph], examples: &Examples) -> Vec<Result<Vec<f32>, Failure>> {
        self.local.predict(models, examples)
    }

    fn watch(
        &mut self,
        graph: &Graph,
        weights: &Weights,
        tap: &Tap<'_>,
        examples: &Examples,
    ) -> Result<Vec<Vec<f32>>, Failure> {
        self.local.watch(graph, weights, tap, examples)
    }
}
