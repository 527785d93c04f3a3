//! Training the winner on the examples that were set aside too.

use std::{sync::Arc, time::Instant};

use houdini_data::Score;
use houdini_lang::ir::{Init, Weights};

use crate::{Job, Recipe, candidate::Candidate, race::Track};

impl Track<'_> {
    /// The winner's weights after a third as much training again, if that ends in time and does good.
    pub fn refit(&mut self, winner: &Candidate, seed: u64, deadline: Option<Instant>) -> Option<Weights> {
        let best = winner.best.as_ref()?;
        let recipe = Recipe { steps: best.steps.div_ceil(3), ..best.recipe? };
        let graph = &winner.lowered.graph;
        let mut job = Job::new(Arc::new(graph.clone()), recipe, seed, seed).starting_from(&best.weights);
        let measured = graph.parameters().filter(|(.., init)| *init == Init::Calibrated);
        job.calibrated =
            measured.filter_map(|(name, ..)| Some((name.into(), best.weights.get(name)?.clone()))).collect();
        self.train(&mut [(&mut job, recipe.steps)], &self.train.join(self.validation), deadline).remove(0).ok()?;

        // Having seen the validation examples, it must do better on them, or something went wrong.
        let weights = (job.step == recipe.steps).then(|| job.result())?;
        let predicted = self.trainer.predict(&[&winner.frozen(&weights).ok()?], self.validation).remove(0).ok()?;
        (Score::new(&predicted, self.validation).loss() < best.score.loss()).then_some(weights)
    }
}
