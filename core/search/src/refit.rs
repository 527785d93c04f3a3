//! Training the winner again: with more weight decay, and on the examples that were set aside too.

use std::sync::Arc;

use houdini_data::{Examples, Score};
use houdini_lang::ir::{Init, Weights};

use crate::{
    Deadline, Job, Recipe,
    candidate::{Candidate, Checkpoint},
    race::Track,
};

/// Enough to smooth a fit to noisy data, and too much for a sharp rule.
const STRONG_DECAY: f64 = 0.3;

impl Track<'_> {
    /// The winner trained from the start with strong weight decay, if that ends in time and lowers its validation loss.
    pub fn smooth(
        &mut self,
        winner: &Candidate,
        best: &Checkpoint,
        seed: u64,
        deadline: Deadline<'_>,
    ) -> Option<Checkpoint> {
        let recipe = Recipe { weight_decay: STRONG_DECAY, ..best.recipe? };
        let job = Job::new(Arc::new(winner.lowered.graph.clone()), recipe, seed, seed);
        self.improve(winner, best, job, self.train, deadline)
    }

    /// The winner's weights after a third as much training again, if that ends in time and does good.
    pub fn refit(
        &mut self,
        winner: &Candidate,
        best: &Checkpoint,
        seed: u64,
        deadline: Deadline<'_>,
    ) -> Option<Weights> {
        let (recipe, graph) = (Recipe { steps: best.steps.div_ceil(3), ..best.recipe? }, &winner.lowered.graph);
        let mut job = Job::new(Arc::new(graph.clone()), recipe, seed, seed).starting_from(&best.weights);
        let measured = graph.parameters().filter(|(.., init)| *init == Init::Calibrated);
        job.calibrated =
            measured.filter_map(|(name, ..)| Some((name.into(), best.weights.get(name)?.clone()))).collect();
        // Having seen the validation examples, it must do better on them, or something went wrong.
        self.improve(winner, best, job, &self.train.join(self.validation), deadline).map(|better| better.weights)
    }

    fn improve(
        &mut self,
        winner: &Candidate,
        best: &Checkpoint,
        mut job: Job,
        examples: &Examples,
        deadline: Deadline<'_>,
    ) -> Option<Checkpoint> {
        let (recipe, steps) = (job.recipe, job.recipe.steps);
        self.train(&mut [(&mut job, steps)], examples, deadline).remove(0).ok()?;
        let weights = (job.step == steps).then(|| job.result())?;
        let predicted = self.trainer.predict(&[&winner.frozen(&weights).ok()?], self.validation).remove(0).ok()?;
        let score = Score::new(&predicted, self.validation);
        (score.loss() < best.score.loss()).then_some(Checkpoint {
            weights,
            score,
            training_loss: None,
            recipe: Some(recipe),
            steps,
        })
    }
}
