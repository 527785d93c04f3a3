//! Choosing the simplest program that is within noise of the best.

use houdini_data::{Examples, Score};

use crate::candidate::Candidate;

/// A gain must be this many standard errors to count.
const STANDARD_ERRORS: f64 = 2.0;
/// And it must be this share of the loss.
const LEAST_GAIN: f64 = 0.02;
/// And, unless it makes the program exact, this share of the constant predictor's loss.
const NEGLIGIBLE: f64 = 2e-4;
/// Losses below this share of the constant predictor's are rounding error.
const EXACT: f64 = 1e-9;

/// Compares scores on one set of validation examples.
pub(crate) struct Judge {
    /// The loss of always predicting the mean.
    constant: f64,
    /// Examples that share items err together, so they hold less evidence than their number suggests.
    inflation: f64,
}

impl Judge {
    pub fn new(constant: &Score, validation: &Examples) -> Self {
        Self { constant: constant.loss(), inflation: validation.item_reuse().sqrt().min(2.0) }
    }

    /// The share of the constant predictor's loss that is left.
    pub fn unexplained(&self, loss: f64) -> f64 {
        loss / self.constant.max(f64::MIN_POSITIVE)
    }

    pub fn is_exact(&self, loss: f64) -> bool {
        self.unexplained(loss) <= EXACT
    }

    /// Whether `a` is better than `b` by more than noise, in a paired comparison.
    pub fn beats(&self, a: &Score, b: &Score) -> bool {
        let (gain, count) = (b.loss() - a.loss(), a.losses.len() as f64);
        let squares: f64 = a.losses.iter().zip(&b.losses).map(|(a, b)| (b - a - gain).powi(2)).sum();
        let standard_error = (squares / (count - 1.0).max(1.0) / count).sqrt() * self.inflation;
        // A handful of examples cannot prove a gain, but a loss several times as large is not a tie.
        let proven = gain > STANDARD_ERRORS * standard_error
            || b.loss() > 4.0 * a.loss() && gain > standard_error / self.inflation * 1.5;
        let matters = self.unexplained(gain) > NEGLIGIBLE || self.is_exact(a.loss()) && !self.is_exact(b.loss());
        proven && matters && gain > LEAST_GAIN * b.loss()
    }

    /// The position of the simplest candidate that the best does not beat, or beats by less than the factor `slack`.
    pub fn prefer(&self, candidates: &[&Candidate], slack: f64) -> Option<usize> {
        let scored = || {
            candidates
                .iter()
                .enumerate()
                .filter_map(|(at, candidate)| Some((at, *candidate, &candidate.best.as_ref()?.score)))
        };
        let (.., best) = scored().min_by(|a, b| a.2.loss().total_cmp(&b.2.loss()))?;
        let tied = scored().filter(|(.., score)| score.loss() <= slack * best.loss() || !self.beats(best, score));
        let simplest = tied.min_by(|(_, a, _), (_, b, _)| {
            a.complexity
                .total_cmp(&b.complexity)
                .then(a.weight_count().cmp(&b.weight_count()))
                .then(a.loss().total_cmp(&b.loss()))
        });
        simplest.map(|(at, ..)| at)
    }
}
