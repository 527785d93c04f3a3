//! A program under trial.

use std::sync::Arc;

use houdini_data::{Examples, Score};
use houdini_lang::{
    Lowered, Term,
    ir::{Graph, Op, Weights},
};

use crate::{
    Failure, Job, Options, Recipe, Trainer,
    queue::{Entry, Tier},
};

pub(crate) struct Candidate {
    pub term: Arc<Term>,
    pub tier: Tier,
    pub complexity: f64,
    pub lowered: Lowered,
    /// There is none if there is nothing to train, or once the candidate has left the race.
    pub job: Option<Job>,
    /// The best weights so far, by validation loss.
    pub best: Option<Checkpoint>,
    /// Its best loss after each round.
    pub history: Vec<f64>,
    pub steps: usize,
    /// Whether it was trained to the end of its schedule.
    pub finished: bool,
    pub failure: Option<Failure>,
}

pub(crate) struct Checkpoint {
    pub weights: Weights,
    pub score: Score,
}

impl Candidate {
    pub fn new(entry: Entry, lowered: Lowered, train: &Examples, options: &Options) -> Self {
        let job = (entry.tier != Tier::Frozen).then(|| {
            let recipe = Recipe::choose(train, lowered.graph.trained_weights(), entry.tier == Tier::Heavy);
            let recipe = Recipe { steps: options.steps.unwrap_or(recipe.steps), ..recipe };
            // From the text, so that a program trains the same way whatever else is in the race.
            let digest = blake3::hash(format!("{} {}", options.seed, entry.term).as_bytes());
            let seed = u64::from_le_bytes(digest.as_bytes().as_chunks().0[0]);
            Job::new(Arc::new(lowered.graph.clone()), recipe, seed, options.seed)
                .starting_from(&options.initial_weights)
        });
        Self {
            term: entry.term,
            complexity: entry.complexity,
            lowered,
            finished: job.is_none(),
            job,
            best: None,
            history: Vec::new(),
            tier: entry.tier,
            steps: 0,
            failure: None,
        }
    }

    /// Its validation loss, which is infinite until it has been scored.
    pub fn loss(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.score.loss())
    }

    /// How many numbers it holds, trained or frozen.
    pub fn weight_count(&self) -> usize {
        let holders =
            self.lowered.graph.nodes().iter().filter(|node| matches!(node.op, Op::Parameter { .. } | Op::Constant(_)));
        holders.filter_map(|node| node.form.fixed_from(0)).map(|shape| shape.iter().product::<usize>()).sum()
    }

    pub fn frozen(&self, weights: &Weights) -> Result<Graph, Failure> {
        self.lowered.graph.freeze(&|name| weights.get(name).cloned()).map_err(|error| Failure(error.to_string()))
    }

    /// Records a failure. Weights that were good before it are kept.
    pub fn fail(&mut self, failure: Failure) {
        (self.job, self.failure) = (None, Some(failure));
    }
}

/// Scores each candidate's present weights, and keeps them if they are its best.
pub(crate) fn validate(candidates: &mut [&mut Candidate], validation: &Examples, trainer: &mut dyn Trainer) {
    let mut ready = Vec::new();
    for candidate in candidates {
        let weights = candidate.job.as_ref().map(Job::result).unwrap_or_default();
        match candidate.frozen(&weights) {
            Ok(graph) => ready.push((candidate, weights, graph)),
            Err(failure) => candidate.fail(failure),
        }
    }
    let predictions = trainer.predict(&ready.iter().map(|(.., graph)| graph).collect::<Vec<_>>(), validation);
    for ((candidate, weights, _), predicted) in ready.into_iter().zip(predictions) {
        match predicted.map(|predicted| Score::new(&predicted, validation)) {
            Ok(score) if !score.loss().is_finite() => candidate.fail(Failure("its predictions are not finite".into())),
            Ok(score) if score.loss() < candidate.loss() => candidate.best = Some(Checkpoint { weights, score }),
            Ok(_) => {}
            Err(failure) => candidate.fail(failure),
        }
    }
}
