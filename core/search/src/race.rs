//! Successive halving, counted in steps so that runs repeat.

use std::time::Instant;

use houdini_data::Examples;

use crate::{
    Budget, Event, Job, Observer, Trainer,
    candidate::{Candidate, validate},
    select::Judge,
};

/// Each round trains to this fraction of the schedule, and about one candidate in three goes on.
const ROUNDS: [usize; 4] = [27, 9, 3, 1];
/// Fewer steps than this say nothing of a candidate.
const FEWEST_STEPS: usize = 40;
/// Part-trained losses within this factor are a tie, and the simpler program goes on.
const EARLY_SLACK: f64 = 1.3;

/// An optimist's forecast: from here on, a loss falls as this power of the steps taken.
const OPTIMISM: f64 = 0.7;

/// What a race's candidates must be on course for.
pub(crate) struct Bar {
    /// The best loss so far.
    pub loss: f64,
    /// The loss after each round of an earlier winner of the same cost, which they must keep ahead of.
    pub pace: Vec<f64>,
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

    /// Scores candidates on the validation examples.
    pub fn score(&mut self, candidates: &mut [&mut Candidate]) {
        validate(candidates, self.validation, self.trainer);
        for candidate in candidates {
            if let Some(best) = &candidate.best {
                (self.observer)(Event::Scored {
                    program: &candidate.term,
                    steps: candidate.steps,
                    validation: best.score.metrics,
                });
            }
        }
    }

    fn survivors<'c>(
        &self,
        mut running: Vec<&'c mut Candidate>,
        places: usize,
        bar: &Bar,
        round: usize,
    ) -> Vec<&'c mut Candidate> {
        running.sort_by(|a, b| a.loss().total_cmp(&b.loss()));
        let to_beat = running.first().map_or(bar.loss, |leader| leader.loss().min(bar.loss));
        let pace = bar.pace.get(round).copied().unwrap_or(f64::INFINITY);
        if let Some(preferred) =
            self.judge.prefer(&running.iter().map(|candidate| &**candidate).collect::<Vec<_>>(), EARLY_SLACK)
        {
            running[..=preferred].rotate_right(1);
        }
        running.truncate(running.len().div_ceil(3).max(places));
        let hopeful = |candidate: &Candidate| {
            let done = candidate.job.as_ref().map_or(1.0, |job| job.step as f64 / job.recipe.steps as f64);
            candidate.loss() * done.powf(OPTIMISM) <= to_beat && candidate.loss() * EARLY_SLACK <= pace
        };
        // Fresh modules start slowly, so the first round always sends a race's places on.
        let goes_on = |(rank, candidate): &(usize, &mut Candidate)| round == 0 && *rank < places || hopeful(candidate);
        running.into_iter().enumerate().filter(goes_on).map(|(_, candidate)| candidate).collect()
    }
}
