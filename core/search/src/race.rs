//! Successive halving, counted in steps so that runs repeat.

use std::{sync::Arc, time::Instant};

use houdini_data::{Examples, Score};
use houdini_lang::ir::{Init, Weights};

use crate::{
    Budget, Event, Failure, Job, Observer, Recipe, Trainer,
    candidate::{Candidate, Checkpoint},
    select::Judge,
};

/// Each round trains to this fraction of the schedule. Half the candidates go on from the first, and then a third.
const ROUNDS: [usize; 4] = [27, 9, 3, 1];
/// Fewer steps than this say nothing of a candidate.
const FEWEST_STEPS: usize = 40;
/// Part-trained losses within this factor are a tie, and the simpler program goes on.
const EARLY_SLACK: f64 = 1.3;

/// An optimist's forecast: from here on, a loss falls as this power of the steps taken.
const OPTIMISM: f64 = 0.7;

/// The program that would win now, which a race's candidates must be on course to displace.
pub(crate) struct Bar {
    pub complexity: f64,
    /// The loss that a more complex program needs, and the loss that a simpler one needs.
    pub margins: [f64; 2],
    /// Its loss after each round if it too trained perception, which they must keep ahead of.
    pub pace: Vec<f64>,
}

impl Bar {
    pub const NONE: Self = Self { complexity: f64::INFINITY, margins: [f64::INFINITY; 2], pace: Vec::new() };
}

/// What every race of one search shares.
pub(crate) struct Track<'a> {
    pub train: &'a Examples,
    pub validation: &'a Examples,
    pub judge: Judge,
    pub trainer: &'a mut dyn Trainer,
    pub observer: &'a Observer<'a>,
}

impl Track<'_> {
    /// Races `field`. At least `places` of it reach the end, unless they cannot catch up with `bar`.
    pub fn race(&mut self, field: &mut [Candidate], places: usize, bar: &Bar, deadline: Option<Instant>) {
        let mut running: Vec<&mut Candidate> = field.iter_mut().collect();
        for (round, divisor) in ROUNDS.into_iter().enumerate() {
            self.advance(&mut running, divisor, deadline);
            running.iter_mut().for_each(|candidate| candidate.history.push(candidate.loss()));
            running.retain(|candidate| candidate.job.is_some() && !candidate.finished);
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
            running = self.survivors(running, places, bar, round);
        }
        field.iter_mut().for_each(|candidate| candidate.job = None);
    }

    fn advance(&mut self, running: &mut Vec<&mut Candidate>, divisor: usize, deadline: Option<Instant>) {
        let goal = |job: &Job| (job.recipe.steps / divisor).max(FEWEST_STEPS).min(job.recipe.steps);
        let mut due: Vec<&mut Candidate> = running
            .iter_mut()
            .filter(|candidate| candidate.job.as_ref().is_some_and(|job| job.step < goal(job)))
            .map(|candidate| &mut **candidate)
            .collect();
        let mut jobs: Vec<(&mut Job, usize)> = due
            .iter_mut()
            .filter_map(|candidate| candidate.job.as_mut())
            .map(|job| (goal(job), job))
            .map(|(goal, job)| (job, goal))
            .collect();
        if jobs.is_empty() {
            return;
        }
        let observer = self.observer;
        observer(Event::Round { candidates: jobs.len(), steps: jobs.iter().map(|(job, goal)| goal - job.step).sum() });
        let results =
            self.trainer.train(&mut jobs, self.train, Budget { deadline, on_step: &|| observer(Event::Step) });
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

    /// Scores each candidate's present weights on the validation examples.
    pub fn score(&mut self, candidates: &mut [&mut Candidate]) {
        let mut ready = Vec::new();
        for candidate in candidates {
            let weights = candidate.job.as_ref().map(Job::result).unwrap_or_default();
            match candidate.frozen(&weights) {
                Ok(graph) => ready.push((candidate, weights, graph)),
                Err(failure) => candidate.fail(failure),
            }
        }
        let predictions =
            self.trainer.predict(&ready.iter().map(|(.., graph)| graph).collect::<Vec<_>>(), self.validation);
        for ((candidate, weights, _), predicted) in ready.into_iter().zip(predictions) {
            match predicted.map(|predicted| Score::new(&predicted, self.validation)) {
                Ok(score) if score.loss().is_finite() => {
                    (self.observer)(Event::Scored {
                        program: &candidate.term,
                        steps: candidate.steps,
                        validation: score.metrics,
                    });
                    if !candidate.score().is_some_and(|earlier| self.judge.is_lower(earlier, &score)) {
                        let recipe = candidate.job.as_ref().map(|job| job.recipe);
                        candidate.best = Some(Checkpoint { weights, score, recipe, steps: candidate.steps });
                    }
                }
                Ok(_) => candidate.fail(Failure("its predictions are not finite".into())),
                Err(failure) => candidate.fail(failure),
            }
        }
    }

    /// The winner's weights after a third as much training again, on the validation examples too.
    pub fn refit(&mut self, winner: &Candidate, seed: u64, deadline: Option<Instant>) -> Option<Weights> {
        let (best, all) = (winner.best.as_ref()?, self.train.join(self.validation));
        let recipe = Recipe { steps: best.steps.div_ceil(3), ..best.recipe? };
        let mut job = Job::new(Arc::new(winner.lowered.graph.clone()), recipe, seed, seed).starting_from(&best.weights);
        job.calibrated = best.weights.clone();
        job.calibrated
            .retain(|name, _| job.graph.parameters().any(|(other, _, init)| other == name && init == Init::Calibrated));
        let observer = self.observer;
        observer(Event::Round { candidates: 1, steps: recipe.steps });
        let budget = Budget { deadline, on_step: &|| observer(Event::Step) };
        self.trainer.train(&mut [(&mut job, recipe.steps)], &all, budget).remove(0).ok()?;
        // Having seen the validation examples, it must do better on them, or something went wrong.
        let predicted = self.trainer.predict(&[&winner.frozen(&job.result()).ok()?], self.validation).remove(0).ok()?;
        (job.step == recipe.steps && Score::new(&predicted, self.validation).loss() < best.score.loss())
            .then(|| job.result())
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
        running.truncate(running.len().div_ceil(if round == 0 { 2 } else { 3 }).max(places));
        let hopeful = |candidate: &Candidate| {
            let done = candidate.job.as_ref().map_or(1.0, |job| job.step as f64 / job.recipe.steps as f64);
            let needed = bar.margins[usize::from(candidate.complexity <= bar.complexity)].min(leading);
            candidate.loss() * done.powf(OPTIMISM) <= needed && candidate.loss() * EARLY_SLACK <= pace
        };
        // Fresh modules start slowly, so the first round always sends a race's places on.
        let goes_on = |(rank, candidate): &(usize, &mut Candidate)| round == 0 && *rank < places || hopeful(candidate);
        running.into_iter().enumerate().filter(goes_on).map(|(_, candidate)| candidate).collect()
    }
}
