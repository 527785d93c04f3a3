//! Successive halving, counted in steps so that runs repeat.

use houdini_data::{Examples, Score};
use houdini_lang::ir::Graph;

use crate::{
    Budget, Deadline, Event, Failure, Job, Observer, Trainer,
    candidate::{Candidate, Checkpoint},
    rank::Tier,
    select::Judge,
};

/// Each round trains to this fraction of the schedule. Half the candidates go on from the first, and then a third.
const ROUNDS: [usize; 4] = [27, 9, 3, 1];
/// Fewer steps than this say nothing of a candidate: under Adam, and under Muon.
const FEWEST_STEPS: [usize; 2] = [40, 20];
/// Part-trained losses within this factor are a tie, and the simpler program goes on.
const EARLY_SLACK: f64 = 1.3;
/// How many training examples show how well a candidate fits them.
const TRAINING_SAMPLE: usize = 200;
/// A program that leaves more than this share of a constant's loss has learned nothing.
const STUCK: f64 = 0.95;
/// An optimist's forecast: from here on, a loss falls as this power of the steps taken.
const OPTIMISM: f64 = 0.7;

/// The program that would win now, which a race's candidates must be on course to displace.
pub(crate) struct Bar {
    pub complexity: f64,
    pub recurrence: f64,
    /// The loss that a more complex program needs, and the loss that a simpler one needs.
    pub margins: [f64; 2],
    /// Whether it leaves next to nothing unexplained.
    pub is_solved: bool,
    /// Its loss after each round if it too trained perception, which they must keep ahead of.
    pub pace: Vec<f64>,
}

impl Bar {
    pub const NONE: Self = Self {
        complexity: f64::INFINITY,
        recurrence: f64::INFINITY,
        margins: [f64::INFINITY; 2],
        is_solved: false,
        pace: Vec::new(),
    };
}

/// What every race of one search shares.
pub(crate) struct Track<'a> {
    pub train: &'a Examples,
    pub validation: &'a Examples,
    pub judge: &'a Judge,
    pub trainer: &'a mut dyn Trainer,
    pub observer: &'a Observer<'a>,
}

impl Track<'_> {
    /// Races `field`. At least `places` of it reach the end, unless they cannot catch up with `bar`. With none, all do.
    pub fn race(&mut self, field: &mut [Candidate], places: Option<usize>, bar: &Bar, deadline: Deadline<'_>) {
        let mut running: Vec<&mut Candidate> = field.iter_mut().collect();
        for (round, divisor) in ROUNDS.into_iter().enumerate() {
            self.advance(&mut running, divisor, deadline);
            running.iter_mut().for_each(|candidate| candidate.history.push(candidate.loss()));
            running.retain(|candidate| candidate.job.is_some() && !candidate.finished);
            if deadline.has_passed() {
                break;
            }
            if let Some(places) = places {
                running = self.survivors(running, places, bar, round);
            }
        }
        field.iter_mut().for_each(|candidate| candidate.job = None);
    }

    fn advance(&mut self, running: &mut Vec<&mut Candidate>, divisor: usize, deadline: Deadline<'_>) {
        let goal = |Job { recipe, .. }: &Job| {
            (recipe.steps / divisor).max(FEWEST_STEPS[usize::from(recipe.matrix_rate.is_some())]).min(recipe.steps)
        };
        let mut due: Vec<&mut Candidate> = running
            .iter_mut()
            .filter(|candidate| candidate.job.as_ref().is_some_and(|job| job.step < goal(job)))
            .map(|candidate| &mut **candidate)
            .collect();
        let mut jobs: Vec<(&mut Job, usize)> = Vec::new();
        for job in due.iter_mut().filter_map(|candidate| candidate.job.as_mut()) {
            let until = goal(job);
            jobs.push((job, until));
        }
        if jobs.is_empty() {
            return;
        }
        let results = self.train(&mut jobs, self.train, deadline);
        for (candidate, result) in due.iter_mut().zip(results) {
            if let Err(failure) = result {
                candidate.fail(failure);
            }
        }
        due.retain(|candidate| candidate.job.as_ref().is_some_and(|job| job.step > candidate.steps));
        for candidate in &mut due {
            (candidate.steps, candidate.finished) =
                candidate.job.as_ref().map_or((0, false), |job| (job.step, job.step >= job.recipe.steps));
        }
        self.score(&mut due);
    }

    /// Advances each job to the step beside it, and tells the observer.
    pub fn train(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        deadline: Deadline<'_>,
    ) -> Vec<Result<(), Failure>> {
        self.train_within(jobs, examples, Budget { deadline, ..Budget::UNLIMITED })
    }

    /// Like [`train`](Self::train), with more than a deadline.
    pub fn train_within(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        budget: Budget<'_>,
    ) -> Vec<Result<(), Failure>> {
        let steps = jobs.iter().map(|(job, until)| until - job.step).sum();
        (self.observer)(Event::Round { candidates: jobs.len(), steps });
        self.trainer.train(jobs, examples, Budget { observer: self.observer, ..budget })
    }

    /// Scores each candidate's present weights on the validation examples.
    pub fn score(&mut self, candidates: &mut [&mut Candidate]) {
        let mut ready = Vec::new();
        for candidate in candidates {
            let weights = candidate.job.as_ref().map_or_else(|| candidate.held.clone(), Job::result);
            match candidate.frozen(&weights) {
                Ok(graph) => ready.push((candidate, weights, graph)),
                Err(failure) => candidate.fail(failure),
            }
        }
        let graphs: Vec<&Graph> = ready.iter().map(|(.., graph)| graph).collect();
        let predictions = self.trainer.predict(&graphs, self.validation);
        let training_losses = match self.validation.effective_groups() {
            Some(_) => self.training_losses(&graphs, TRAINING_SAMPLE),
            None => vec![None; graphs.len()],
        };
        for (((candidate, weights, _), predicted), training_loss) in
            ready.into_iter().zip(predictions).zip(training_losses)
        {
            match predicted.map(|predicted| Score::new(&predicted, self.validation)) {
                Ok(score) if score.loss().is_finite() => {
                    (self.observer)(Event::Scored {
                        program: &candidate.term,
                        steps: candidate.steps,
                        validation: score.metrics,
                    });
                    candidate.curve.push((candidate.steps, score.metrics.headline()));
                    if !candidate.score().is_some_and(|earlier| self.judge.is_lower(earlier, &score)) {
                        let recipe = candidate.job.as_ref().map(|job| job.recipe);
                        candidate.best =
                            Some(Checkpoint { weights, score, training_loss, recipe, steps: candidate.steps });
                    }
                }
                Ok(_) => candidate.fail(Failure("its predictions are not finite".into())),
                Err(failure) => candidate.fail(failure),
            }
        }
    }

    /// Each graph's loss on about this many training examples.
    pub fn training_losses(&mut self, graphs: &[&Graph], examples: usize) -> Vec<Option<f64>> {
        let spread = self.train.rows().iter().step_by(self.train.len().div_ceil(examples));
        let sample = self.train.select(&spread.copied().collect::<Vec<_>>());
        self.trainer
            .predict(graphs, &sample)
            .into_iter()
            .map(|predicted| Some(Score::new(&predicted.ok()?, &sample).loss()))
            .collect()
    }

    fn survivors<'c>(
        &self,
        mut running: Vec<&'c mut Candidate>,
        places: usize,
        bar: &Bar,
        round: usize,
    ) -> Vec<&'c mut Candidate> {
        running.sort_by(|a, b| a.outlook().total_cmp(&b.outlook()));
        let leading = running
            .iter()
            .filter_map(|rival| Some(self.judge.margins(rival.score()?)[1]))
            .fold(f64::INFINITY, f64::min);
        let pace = bar.pace.get(round).copied().unwrap_or(f64::INFINITY);
        if let Some(preferred) =
            self.judge.prefer(&running.iter().map(|candidate| &**candidate).collect::<Vec<_>>(), EARLY_SLACK)
        {
            running[..=preferred].rotate_right(1);
        }
        let kept = running.len().div_ceil(if round == 0 { 2 } else { 3 }).max(places);
        // The simplest would win any tie, and is often slow to start. If it is cheap, it runs to the end,
        // unless a third of the way it has learned nothing where another has.
        let cheap = running.iter().enumerate().filter(|(_, candidate)| candidate.tier == Tier::Light);
        let is_stuck = |loss: f64| self.judge.unexplained(loss) > STUCK;
        let may_tie = |candidate: &Candidate| {
            let is_left_behind = round == 2 && is_stuck(candidate.loss()) && !is_stuck(leading.min(bar.margins[1]));
            !is_left_behind && (candidate.complexity <= bar.complexity || is_stuck(bar.margins[1]))
        };
        let simplest = cheap.min_by(|(_, a), (_, b)| a.complexity.total_cmp(&b.complexity));
        let simplest = simplest.filter(|(_, candidate)| may_tie(candidate)).map(|(rank, _)| rank);
        let hopeful = |candidate: &Candidate| {
            let done = candidate.job.as_ref().map_or(1.0, |job| job.step as f64 / job.recipe.steps as f64);
            let needed = bar.margins[usize::from(candidate.complexity <= bar.complexity)];
            let needed = if candidate.tier == Tier::Heavy { needed / candidate.burden(bar.recurrence) } else { needed }
                .min(leading);
            candidate.loss() * done.powf(OPTIMISM) <= needed && candidate.loss() * EARLY_SLACK <= pace
        };
        // Fresh modules start slowly, so the first round always sends a race's places on.
        let goes_on = |(rank, candidate): &(usize, &mut Candidate)| {
            // An exact algorithm has little to show until its perception is nearly right.
            let is_early = round < 2 && candidate.is_suggested && !bar.is_solved;
            is_early || Some(*rank) == simplest || round == 0 && *rank < places || *rank < kept && hopeful(candidate)
        };
        running.into_iter().enumerate().filter(goes_on).map(|(_, candidate)| candidate).collect()
    }
}
