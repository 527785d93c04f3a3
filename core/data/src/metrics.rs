//! Scoring predictions. The output type chooses the metrics.

use std::{collections::BTreeMap, fmt};

use houdini_lang::Atom;
use serde::{Deserialize, Serialize};

use crate::Examples;

/// With fewer examples than this, such as one large graph, the evidence is in their elements.
const FEW_EXAMPLES: usize = 8;

/// Breaks ties between programs that are wrong equally often.
const NEAR_MISS: f64 = 1e-3;

/// What programs that give whole numbers are compared by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    /// How far off they are.
    #[default]
    Rmse,
    /// How often they are not exactly right, once rounded.
    Error,
}

/// How good some predictions are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// The root mean squared error of reals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rmse: Option<f64>,
    /// The mean absolute error of reals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mae: Option<f64>,
    /// The share of answers that are not exactly right. Reals have it if their targets are whole, after rounding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// F1: of the true class for `bool`, and the mean over the classes that occur for `class`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub f1: Option<f64>,
}

impl Metrics {
    /// The metrics that apply, by name.
    pub fn by_name(&self) -> BTreeMap<String, f64> {
        let all = [("rmse", self.rmse), ("mae", self.mae), ("error", self.error), ("f1", self.f1)];
        all.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
    }

    /// A metric as text that shows its leading digits, however large or small it is.
    pub fn figure(value: f64) -> String {
        if value == 0.0 || (1e-3..1e6).contains(&value) { format!("{value:.4}") } else { format!("{value:.2e}") }
    }

    /// The one figure to quote: the RMSE of reals, or else the share of errors.
    pub fn headline(&self) -> f64 {
        self.rmse.or(self.error).unwrap_or(f64::NAN)
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rmse {
            Some(rmse) => {
                let misses = self.error.map(|error| format!(", error {:.2}%", 100.0 * error));
                write!(f, "rmse {}{}", Self::figure(rmse), misses.unwrap_or_default())
            }
            None => write!(f, "error {:.2}%, f1 {:.3}", 100.0 * self.headline(), self.f1.unwrap_or(f64::NAN)),
        }
    }
}

/// Metrics, and the loss that programs are compared by.
#[derive(Clone, Debug)]
pub struct Score {
    /// The figures to report.
    pub metrics: Metrics,
    /// Each example's squared error, or each target's if there are few examples. For probabilities this is the
    /// Brier score, with rare classes weighted as in training.
    pub losses: Vec<f64>,
}

impl Score {
    /// Scores `predicted`, which has the examples' output rows in order.
    pub fn new(predicted: &[f32], examples: &Examples) -> Self {
        let targets = examples.targets();
        let atom = targets.atom();
        let per_target = if atom == Atom::Class { targets.ty().width() } else { 1 };
        let mut answers = predicted.chunks_exact(per_target);
        let (mut losses, mut absolute, mut labels) = (Vec::with_capacity(examples.len()), 0.0, Vec::new());
        let (weights, is_by_target) = (examples.class_weights(), examples.len() < FEW_EXAMPLES && targets.depth() > 0);
        let (counts_misses, mut squares) = (atom == Atom::Real && examples.metric() == Metric::Error, 0.0);
        for wanted in examples.each_target() {
            losses.extend((!is_by_target).then_some(0.0));
            for (&target, answer) in wanted.iter().zip(&mut answers).filter(|(target, _)| !target.is_nan()) {
                let ideal =
                    |class: usize| if atom == Atom::Class { f32::from(class == target as usize) } else { target };
                let loss: f64 =
                    answer.iter().enumerate().map(|(class, &value)| f64::from(value - ideal(class)).powi(2)).sum();
                squares += loss;
                let loss = if counts_misses { f64::from(answer[0].round() != target) + NEAR_MISS * loss } else { loss };
                losses.extend(is_by_target.then_some(0.0));
                let last = losses.len() - 1;
                losses[last] += loss * weights.as_ref().map_or(1.0, |weights| weights[target as usize].into());
                absolute += f64::from(answer[0] - target).abs();
                labels.push((decide(atom, answer) as i64, target as i64));
            }
        }
        let count = labels.len().max(1) as f64;
        let error = labels.iter().filter(|(given, wanted)| given != wanted).count() as f64 / count;
        let metrics = match atom {
            Atom::Real => Metrics {
                rmse: Some((squares / count).sqrt()),
                mae: Some(absolute / count),
                error: targets.are_whole().then_some(error),
                f1: None,
            },
            _ => Metrics { error: Some(error), f1: Some(f1(&labels, atom)), ..Metrics::default() },
        };
        Self { metrics, losses }
    }

    /// The score on `examples` of always giving the mean target of `train`.
    pub fn of_constant(train: &Examples, examples: &Examples) -> Self {
        let (width, is_class) = (train.targets().ty().width(), train.targets().atom() == Atom::Class);
        let per_row = if is_class { 1 } else { width };
        let (mut sums, mut counts, weights) = (vec![0.0; width], vec![0.0; per_row], train.class_weights());
        for (at, &value) in train.each_target().flatten().enumerate().filter(|(_, value)| !value.is_nan()) {
            let (column, amount) = if is_class { (value as usize, 1.0) } else { (at % width, f64::from(value)) };
            let weight = weights.as_ref().map_or(1.0, |weights| weights[value as usize].into());
            sums[column] += weight * amount;
            counts[at % per_row] += weight;
        }
        let mean: Vec<f32> =
            sums.iter().zip(counts.iter().cycle()).map(|(sum, count)| (sum / f64::max(*count, 1e-9)) as f32).collect();
        Self::new(&mean.repeat(examples.each_target().map(<[f32]>::len).sum::<usize>() / per_row), examples)
    }

    /// The mean loss of an example.
    pub fn loss(&self) -> f64 {
        self.losses.iter().sum::<f64>() / self.losses.len().max(1) as f64
    }
}

/// The whole number that an answer amounts to.
pub(crate) fn decide(atom: Atom, answer: &[f32]) -> f32 {
    match atom {
        Atom::Class => {
            (0..answer.len()).fold(0, |best, class| if answer[class] > answer[best] { class } else { best }) as f32
        }
        _ => answer[0].round(),
    }
}

fn f1(labels: &[(i64, i64)], atom: Atom) -> f64 {
    // For each class: how often it was rightly given, and how often it was given or wanted.
    let mut counts = BTreeMap::<i64, (f64, f64)>::new();
    for &(given, wanted) in labels {
        counts.entry(given).or_default().1 += 1.0;
        let (right, occurrences) = counts.entry(wanted).or_default();
        *right += f64::from(given == wanted);
        *occurrences += 1.0;
    }
    counts.retain(|&class, _| atom == Atom::Class || class == 1);
    counts.values().map(|(right, occurrences)| 2.0 * right / occurrences).fold(0.0, |sum, f1| sum + f1)
        / counts.len().max(1) as f64
}
