//! Training the winner again: with more weight decay, for longer on warped images, and on the examples that were set aside.

use std::time::{Duration, Instant};

use houdini_data::{Examples, Score};
use houdini_lang::{dense::is_image, ir::Weights};

use crate::{
    Budget, Deadline, Job, Recipe,
    candidate::{Candidate, Checkpoint},
    race::Track,
};

/// Enough to smooth a fit to noisy data, and too much for a sharp rule.
const STRONG_DECAY: f64 = 0.3;
/// A program overfits if its validation loss is this many times its loss on a sample of the training examples.
const OVERFIT: f64 = 1.2;
const FIT_SAMPLE: usize = 2_000;
/// A longer schedule has at most this many times the usual steps.
const LONGEST: usize = 30;
/// The share of the time left that is kept back from it: to score it, and if there is to be a refit.
const KEPT_BACK: [f64; 2] = [0.015, 0.12];
/// A schedule that must end in time is planned anew after each of these shares of it.
const LEGS: [f64; 6] = [0.0, 0.25, 0.5, 0.75, 0.92, 1.0];
/// A refit that may be cut short goes at this share of the rate, since it has no time to recover from more.
const GENTLE: f64 = 0.3;
/// How many steps show how fast training goes.
const TIMED_STEPS: usize = 20;
/// Warping does not keep the labels if, a quarter of the way, the loss is this many times what it was, and this much more
/// is left unexplained.
const HARMFUL: (f64, f64) = (2.0, 0.05);

impl Track<'_> {
    /// The winner trained from the start with strong weight decay, if it overfits, and that lowers its validation loss in time.
    pub fn smooth(
        &mut self,
        winner: &Candidate,
        best: &Checkpoint,
        seed: u64,
        deadline: Deadline<'_>,
    ) -> Option<Checkpoint> {
        let fit = self.training_losses(&[&winner.frozen(&best.weights).ok()?], FIT_SAMPLE)[0]?;
        if best.score.loss() < OVERFIT * fit {
            return None;
        }
        let job = winner.new_job(Recipe { weight_decay: STRONG_DECAY, ..best.recipe? }, seed, seed);
        self.finish(winner, job, self.train, deadline).filter(|smoothed| smoothed.score.loss() < best.score.loss())
    }

    /// The winner trained on for the time that is left, if that lowers its validation loss.
    ///
    /// Its images are warped a little, unless that turns out to change what they mean.
    pub fn lengthen(
        &mut self,
        winner: &Candidate,
        will_refit: bool,
        seed: u64,
        deadline: Deadline<'_>,
    ) -> Option<Checkpoint> {
        let (best, has_images) =
            (winner.best.as_ref()?, self.train.data().pool().ty().tensors().iter().any(|(_, it)| is_image(it)));
        let end = Instant::now() + left_until(deadline.at?).mul_f64(1.0 - KEPT_BACK[usize::from(will_refit)]);
        let train = |track: &mut Self, warps: bool| {
            let mut job =
                winner.job_from(&best.weights, Recipe { steps: LONGEST * best.steps, warps, ..best.recipe? }, seed + 1);
            track.pace(&mut job, track.train, end, &LEGS[..2], deadline)?;
            let loss = track.checkpoint(winner, &job)?.score.loss();
            if warps
                && loss > HARMFUL.0 * best.score.loss()
                && track.judge.unexplained(loss - best.score.loss()) > HARMFUL.1
            {
                return None;
            }
            track.pace(&mut job, track.train, end, &LEGS[2..], deadline)?;
            track.checkpoint(winner, &job).filter(|longer| longer.score.loss() < best.score.loss())
        };
        has_images.then(|| train(self, true)).flatten().or_else(|| train(self, false))
    }

    /// The winner's weights after a third as much training again, if that ends in time and does good.
    pub fn refit(
        &mut self,
        winner: &Candidate,
        best: &Checkpoint,
        seed: u64,
        deadline: Deadline<'_>,
    ) -> Option<Weights> {
        let (usual, pace) = (best.recipe?, if deadline.at.is_some() { GENTLE } else { 1.0 });
        let mut job =
            winner.job_from(&best.weights, Recipe { steps: best.steps.div_ceil(3), ..usual.slowed(pace) }, seed);
        let examples = self.train.join(self.validation);
        if let Some(at) = deadline.at {
            self.pace(&mut job, &examples, Instant::now() + left_until(at).mul_f64(0.9), &LEGS, deadline)?;
        }
        // Having seen the validation examples, it must do better on them, or something went wrong.
        self.finish(winner, job, &examples, deadline)
            .filter(|it| it.score.loss() < best.score.loss())
            .map(|it| it.weights)
    }

    /// Trains to the end of a job's schedule, if there is time, and scores the result.
    pub fn finish(
        &mut self,
        candidate: &Candidate,
        mut job: Job,
        examples: &Examples,
        deadline: Deadline<'_>,
    ) -> Option<Checkpoint> {
        let steps = job.recipe.steps;
        self.train(&mut [(&mut job, steps)], examples, deadline).remove(0).ok()?;
        (job.step == steps).then(|| self.checkpoint(candidate, &job))?
    }

    /// Trains through some legs of a schedule, which is cut short as need be to end by `end`. There must be time to start.
    fn pace(
        &mut self,
        job: &mut Job,
        examples: &Examples,
        end: Instant,
        legs: &[f64],
        deadline: Deadline<'_>,
    ) -> Option<()> {
        let most = job.recipe.steps;
        let budget = Budget { deadline: Deadline { at: Some(end), ..deadline }, is_timed: true, ..Budget::UNLIMITED };
        for share in legs {
            let (start, done) = (Instant::now(), job.step);
            let until = ((share * job.recipe.steps as f64) as usize).max(done + TIMED_STEPS).min(job.recipe.steps);
            self.train_within(&mut [(job, until)], examples, budget).remove(0).ok()?;
            let more = (job.step - done) as f64 * left_until(end).div_duration_f64(start.elapsed());
            job.recipe.steps = (job.step + more as usize).min(most);
        }
        (job.step > TIMED_STEPS || job.step == most).then_some(())
    }

    /// A candidate's score on validation data with these weights.
    pub fn validate(&mut self, candidate: &Candidate, weights: &Weights) -> Option<Score> {
        let predicted = self.trainer.predict(&[&candidate.frozen(weights).ok()?], self.validation).remove(0).ok()?;
        Some(Score::new(&predicted, self.validation)).filter(|score| score.loss().is_finite())
    }

    fn checkpoint(&mut self, candidate: &Candidate, job: &Job) -> Option<Checkpoint> {
        let weights = job.result();
        let score = self.validate(candidate, &weights)?;
        Some(Checkpoint { weights, score, training_loss: None, recipe: Some(job.recipe), steps: job.step })
    }
}

fn left_until(end: Instant) -> Duration {
    end.saturating_duration_since(Instant::now())
}
