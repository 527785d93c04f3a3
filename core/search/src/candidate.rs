//! A program under trial.

use std::sync::Arc;

use houdini_data::{Examples, Score};
use houdini_lang::{
    Head, Language, Lowered, Term,
    ir::{Graph, Init, Op, Weights},
};

use crate::{
    Failure, Job, Options, Recipe,
    likelihood::Course,
    rank::{Entry, Tier},
};

/// A copy of a module trains at this share of the usual rate, so that it keeps what it knows.
const FINE_TUNING: f64 = 0.3;

pub(crate) struct Candidate {
    pub term: Arc<Term>,
    pub tier: Tier,
    pub complexity: f64,
    pub recurrence: f64,
    pub lowered: Lowered,
    /// What its modules are trained in, if not in the program itself.
    pub course: Option<Course>,
    pub is_suggested: bool,
    /// Whether it has a formula that was chosen to fit the data.
    pub is_rule: bool,
    /// Its weights, if it has no job.
    pub held: Weights,
    /// There is none if there is nothing to train, or once the candidate has left the race.
    pub job: Option<Job>,
    /// The latest weights, unless earlier ones were clearly better.
    pub best: Option<Checkpoint>,
    /// Its best loss after each round.
    pub history: Vec<f64>,
    pub curve: Vec<(usize, f64)>,
    pub steps: usize,
    /// Whether it was trained to the end of its schedule.
    pub finished: bool,
    pub failure: Option<Failure>,
}

pub(crate) struct Checkpoint {
    pub weights: Weights,
    pub score: Score,
    /// The loss on some training examples. It is measured only where validation rests on a few sources.
    pub training_loss: Option<f64>,
    /// How they were trained, if anything was, and for how long.
    pub recipe: Option<Recipe>,
    pub steps: usize,
}

impl Candidate {
    pub fn new(entry: Entry, lowered: Lowered, train: &Examples, options: &Options) -> Self {
        let this = Self::holding(entry, lowered, Weights::new());
        let job = (this.tier != Tier::Frozen).then(|| {
            let recipe = Recipe::choose(train, this.lowered.graph.trained_weights(), this.tier == Tier::Heavy);
            let is_tuned = this.tier == Tier::Heavy && options.language == Language::Full;
            let recipe = if is_tuned { recipe.orthogonal(train) } else { recipe };
            let only_adapts = this.term.nodes().iter().all(|node| !node.fresh || matches!(node.head, Head::Tuned(_)));
            let recipe = if only_adapts { recipe.slowed(FINE_TUNING) } else { recipe };
            // Under a time limit the race only has to pick the perception, which then trains for the rest of it.
            let usual = if is_tuned && options.time.is_some() { (2 * recipe.steps / 3).max(200) } else { recipe.steps };
            let recipe = Recipe { steps: options.steps.unwrap_or(usual), ..recipe };
            // From the text, so that a program trains the same way whatever else is in the race.
            let digest = blake3::hash(format!("{} {}", options.seed, this.term).as_bytes());
            let seed = u64::from_le_bytes(digest.as_bytes().as_chunks().0[0]);
            this.new_job(recipe, seed, options.seed).starting_from(&options.initial_weights)
        });
        Self { finished: job.is_none(), job, ..this }
    }

    /// A candidate whose weights are already trained.
    pub fn holding(entry: Entry, lowered: Lowered, held: Weights) -> Self {
        Self {
            term: entry.term,
            tier: entry.tier,
            complexity: entry.complexity,
            recurrence: entry.recurrence,
            course: entry.course,
            is_suggested: entry.is_suggested,
            lowered,
            is_rule: false,
            held,
            job: None,
            best: None,
            history: Vec::new(),
            curve: Vec::new(),
            steps: 0,
            finished: true,
            failure: None,
        }
    }

    /// A job that trains it from the start.
    pub fn new_job(&self, recipe: Recipe, seed: u64, order_seed: u64) -> Job {
        let own = || Course { graph: Arc::new(self.lowered.graph.clone()), levels: None };
        let course = self.course.clone().unwrap_or_else(own);
        let mut job = Job::new(course.graph, recipe, seed, order_seed);
        job.levels = course.levels;
        job
    }

    /// A job that goes on from `weights`, with a new schedule.
    pub fn job_from(&self, weights: &Weights, recipe: Recipe, seed: u64) -> Job {
        let mut job = self.new_job(recipe, seed, seed).starting_from(weights);
        let measured = job.graph.parameters().filter(|(.., init)| *init == Init::Calibrated);
        job.calibrated = measured.filter_map(|(name, ..)| Some((name.into(), weights.get(name)?.clone()))).collect();
        job
    }

    pub fn score(&self) -> Option<&Score> {
        self.best.as_ref().map(|best| &best.score)
    }

    /// Its validation loss, which is infinite until it has been scored.
    pub fn loss(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.score.loss())
    }

    /// Its loss if it improves again by half as much as in its last round, so that a late starter is not cut.
    pub fn outlook(&self) -> f64 {
        match self.history[..] {
            [.., before, now] if before > 0.0 => now * (now / before).sqrt(),
            _ => self.loss(),
        }
    }

    /// How many times the usual evidence it needs against a program with this much learned recurrence.
    ///
    /// Validation data is no longer than training data, so it cannot show what more recurrence will cost.
    pub fn burden(&self, rival_recurrence: f64) -> f64 {
        1.0 + (self.recurrence - rival_recurrence).max(0.0) / 2.0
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
