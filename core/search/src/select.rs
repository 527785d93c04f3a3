//! Telling gains from noise, and choosing the simplest program that is within noise of the best.

use std::f64::consts::SQRT_2;

use houdini_data::{Examples, Score};

use crate::candidate::Candidate;

/// A program that leaves this share of the constant predictor's loss is exact, but for rounding.
pub(crate) const EXACT: f64 = 1e-9;
/// One that leaves this share is not worth training perception again for, unless there is time to spend.
pub(crate) const GOOD: f64 = 0.05;
/// With fewer validation losses than this, the lowest is mostly luck.
const FEW_LOSSES: usize = 100;

/// A gain must be this many standard errors to count.
const STANDARD_ERRORS: f64 = 2.0;
/// And it must divide the loss by this.
const LEAST_RATIO: f64 = 1.02;
/// And it must be this share of the constant predictor's loss.
const NEGLIGIBLE: f64 = 2e-4;
/// Losses within this ratio are alike, unless the difference is proven.
const ALIKE: f64 = 1.25;

/// Compares scores on one set of validation examples.
pub(crate) struct Judge {
    /// The loss of always predicting the mean.
    constant: f64,
    /// Examples that share items err together, so they hold less evidence than their number suggests.
    inflation: f64,
    /// Items from a few sources hold less still: losses within this ratio could swap on other sources.
    least_ratio: f64,
    /// How many losses a score has.
    losses: usize,
}

impl Judge {
    pub fn new(constant: &Score, validation: &Examples) -> Self {
        let between_groups =
            validation.effective_groups().map_or(1.0, |groups| (STANDARD_ERRORS / groups.max(1.0).sqrt()).exp());
        Self {
            constant: constant.loss(),
            inflation: validation.item_reuse().sqrt().min(2.0),
            least_ratio: between_groups.max(LEAST_RATIO),
            losses: constant.losses.len(),
        }
    }

    /// The share of the constant predictor's loss that is left.
    pub fn unexplained(&self, loss: f64) -> f64 {
        loss / self.constant.max(f64::MIN_POSITIVE)
    }

    /// Whether `a` is better than `b` by more than noise, in a paired comparison.
    pub fn beats(&self, a: &Score, b: &Score) -> bool {
        self.beats_under(1.0, a, b)
    }

    fn beats_under(&self, burden: f64, a: &Score, b: &Score) -> bool {
        let gain = b.loss() - a.loss();
        let error = standard_error(a.losses.iter().zip(&b.losses).map(|(a, b)| b - a));
        // A handful of examples cannot prove a gain, but a loss several times as large is not a tie.
        let proven =
            gain > burden * STANDARD_ERRORS * self.inflation * error || b.loss() > 4.0 * a.loss() && gain > 1.5 * error;
        let matters = self.unexplained(gain) > NEGLIGIBLE;
        // However noisy the data, simplicity is not worth most of what has been learned.
        let gives_up_most =
            self.unexplained(a.loss()) < 0.9 && self.constant - b.loss() < (self.constant - a.loss()) / 3.0;
        proven && matters && self.is_lower(a, b) || gives_up_most
    }

    /// Whether `a` has the lower loss, by enough that it would on other sources too.
    pub fn is_lower(&self, a: &Score, b: &Score) -> bool {
        b.loss() > self.least_ratio * a.loss()
    }

    /// Whether `loss` is no higher than `other`, to speak of.
    pub fn is_as_low(&self, loss: f64, other: f64) -> bool {
        loss <= LEAST_RATIO * other || self.unexplained(loss) <= EXACT
    }

    /// Whether a formula may tie with a program that has the loss `other`.
    ///
    /// One that leaves much unexplained is not the rule behind the data, so its simplicity buys no accuracy on other inputs.
    pub fn lets_tie(&self, rule: &Candidate, other: f64) -> bool {
        self.is_as_low(rule.loss(), other) || self.unexplained(rule.loss()) <= GOOD || self.losses < FEW_LOSSES
    }

    /// Whether a distilled program is no worse than the one that it came from.
    pub fn accepts(&self, pupil: &Candidate, teacher: &Candidate) -> bool {
        let is_beaten = |(better, worse)| self.beats_under(teacher.burden(pupil.recurrence), better, worse);
        self.lets_tie(pupil, teacher.loss()) && !teacher.score().zip(pupil.score()).is_none_or(is_beaten)
    }

    /// About the losses that a rival needs to beat `score`, and to tie with it.
    pub fn margins(&self, score: &Score) -> [f64; 2] {
        let noise = (1.6 * self.inflation * standard_error(score.losses.iter().copied())).min(0.75 * score.loss());
        [
            (score.loss() - noise).min(score.loss() / self.least_ratio),
            (score.loss() + noise).max(score.loss() * self.least_ratio),
        ]
    }

    /// Whether `candidate` fits the training data as well as `leader`, and trails only by what other sources could undo.
    fn is_unlucky(&self, candidate: &Candidate, leader: &Candidate) -> bool {
        let fit = |candidate: &Candidate| candidate.best.as_ref()?.training_loss;
        fit(candidate).zip(fit(leader)).is_some_and(|(own, leading)| own <= leading)
            && candidate.loss() <= self.least_ratio.powf(SQRT_2) * leader.loss()
    }

    /// The position of the simplest candidate that the best does not beat, or beats by less than the factor `slack`.
    pub fn prefer(&self, candidates: &[&Candidate], slack: f64) -> Option<usize> {
        let scored =
            || candidates.iter().enumerate().filter_map(|(at, candidate)| Some((at, *candidate, candidate.score()?)));
        let (_, leader, best) = scored().min_by(|a, b| a.2.loss().total_cmp(&b.2.loss()))?;
        let ties = |candidate: &Candidate, score: &Score| {
            score.loss() <= slack * best.loss()
                || !self.beats_under(leader.burden(candidate.recurrence), best, score)
                || self.is_unlucky(candidate, leader)
        };
        let simplest = |eligible: &dyn Fn(&Candidate, &Score) -> bool| {
            scored().filter(|(_, candidate, score)| eligible(candidate, score)).min_by(|(_, a, _), (_, b, _)| {
                a.complexity
                    .total_cmp(&b.complexity)
                    .then(a.weight_count().cmp(&b.weight_count()))
                    .then(a.loss().total_cmp(&b.loss()))
            })
        };
        let (at, chosen, level) = simplest(&ties)?;
        // The line between a tie and a defeat may fall between two programs that are themselves alike.
        let is_alike = |other: &Candidate, score: &Score| {
            other.complexity < chosen.complexity && score.loss() <= ALIKE * level.loss() && !self.beats(level, score)
        };
        Some(simplest(&is_alike).map_or(at, |(simpler, ..)| simpler))
    }
}

/// The standard error of the mean.
fn standard_error(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    (values.map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0) / count).sqrt()
}
