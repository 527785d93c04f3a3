//! One search for the rule behind a column of targets.

use super::{
    Kit, Leaf, Sample, Tree,
    bank::Bank,
    fit::{Fit, Fitter, Term},
    regression::NEGLIGIBLE,
    stages::Stages,
};
use crate::Deadline;

/// The cost of the last columns that are built, given the time.
const COSTLIEST: usize = 15;
/// A rule that leaves this share of a constant's squared error is exact.
const EXACT: f64 = 100.0 * NEGLIGIBLE;
/// A sum that is larger than that must divide the error by this.
const BREAKTHROUGH: f64 = 10.0;
/// Up to this cost, a first look finds thresholds.
const GLANCE: usize = 3;
/// How often the search starts again, with examples that refute what it found.
const RESTARTS: usize = 8;
/// How many pairs of each kind are fitted after each cost.
const PAIRS: usize = 24;
/// How many of the best trees of each cost have their thresholds tuned.
const TUNED: usize = 3;
/// How many terms a sum may have: of the cheapest columns, and of any.
const TERMS: [usize; 2] = [12, 4];

/// How long a study goes on. It is counted in work and not timed, so that it repeats.
#[derive(Clone, Copy)]
pub(crate) struct Effort<'a> {
    /// About how long that takes on one core.
    pub seconds: f64,
    pub deadline: Deadline<'a>,
}

#[derive(Default)]
pub(crate) struct Findings {
    /// The rules that no smaller one does as well as, smallest first.
    pub front: Vec<Fit>,
    /// The trees that came closest, with nothing fitted, cheapest first.
    pub closest: Vec<Tree>,
}

impl Findings {
    pub fn unexplained(&self) -> f64 {
        self.front.last().map_or(f64::INFINITY, |best| best.unexplained)
    }

    pub fn is_exact(&self) -> bool {
        self.unexplained() <= EXACT
    }
}

/// Searches on a few of the sample's examples, and fits on all of them.
pub(crate) fn study(kit: &Kit<'_>, sample: &Sample, leaves: &[Leaf], effort: Effort<'_>) -> Findings {
    let (mut fitter, mut stages) = (Fitter::new(kit, sample), Stages::new(kit, sample));
    let truths: Vec<bool> = leaves.iter().map(|leaf| leaf.is_truth).collect();
    let (mut chosen, mut work, mut findings) = (sample.few(), (effort.seconds * 1e9) as u64, Findings::default());
    let few = sample.subset(&chosen);
    let mut glance = Bank::new(kit, &few, work / 10);
    (1..=GLANCE).for_each(|cost| glance.grow(cost, &mut stages, &truths, effort.deadline));
    let hints = thresholds(&glance, &mut fitter);
    for _ in 0..=RESTARTS {
        let few = sample.subset(&chosen);
        let mut bank = Bank::new(kit, &few, work);
        bank.hints.clone_from(&hints);
        let mut pairs = Vec::new();
        for cost in 1..=COSTLIEST {
            bank.grow(cost, &mut stages, &truths, effort.deadline);
            pairs = fit_pairs(&mut bank, &mut fitter);
            if bank.is_spent(effort.deadline)
                || pairs.iter().any(|fit| fit.unexplained <= EXACT && fit.tree.size() <= 2 * cost + 2)
            {
                break;
            }
        }
        let (fits, closest) = harvest(&bank, &mut fitter);
        findings = Findings { front: front([findings.front, pairs, fits].concat(), fitter.targets.len()), closest };
        work = work.saturating_sub(bank.work);
        let refuting = findings.front.last().map(|best| refuting(&best.tree, &mut fitter, sample)).unwrap_or_default();
        let before = chosen.len();
        chosen.extend(refuting.into_iter().filter(|example| !chosen.contains(example)).take(6).collect::<Vec<_>>());
        if findings.is_exact() || !bank.scout.has_match || chosen.len() == before || work == 0 {
            break;
        }
    }
    findings
}

/// The tuned thresholds of the best few columns that have any. A threshold that is right for a large rule tends to suit small ones.
fn thresholds(bank: &Bank<'_>, fitter: &mut Fitter<'_>) -> Vec<Tree> {
    let mut best: Vec<(f32, u32)> = bank.scout.best.concat();
    best.sort_by(|a, b| a.0.total_cmp(&b.0));
    let tuned: Vec<Tree> = best.into_iter().filter_map(|(_, id)| fitter.tuned(&bank.tree(id))).take(TUNED).collect();
    tuned.iter().flat_map(Tree::nodes).filter(|node| matches!(node, Tree::Above(..))).cloned().collect()
}

/// The weighted sums, products and ratios of two columns that seem to give the targets.
fn fit_pairs(bank: &mut Bank<'_>, fitter: &mut Fitter<'_>) -> Vec<Fit> {
    let mut fits = Vec::new();
    for pair in bank.scout.pairs().into_iter().take(PAIRS) {
        let [a, b] = pair.map(|id| fitter.term(bank.tree(id)));
        fits.extend(a.zip(b).and_then(|(a, b)| fitter.together(&[&a, &b])));
    }
    for (_, pair, divides) in bank.scout.factors.find().into_iter().take(PAIRS) {
        let term = fitter.term(Tree::call(if divides { "divide" } else { "multiply" }, pair.map(|id| bank.tree(id))));
        fits.extend(term.and_then(|term| fitter.together(&[&term])));
    }
    fits
}

/// The rules that the scout's columns make, and the best of those columns' trees.
fn harvest(bank: &Bank<'_>, fitter: &mut Fitter<'_>) -> (Vec<Fit>, Vec<Tree>) {
    let mut closest = Vec::new();
    for best in &bank.scout.best {
        let trees: Vec<Tree> = best.iter().map(|(_, id)| bank.tree(*id)).collect();
        closest.extend(trees.iter().filter_map(|tree| fitter.tuned(tree)).take(TUNED).collect::<Vec<_>>());
        closest.extend(trees);
    }
    let best: Vec<Term> = closest.iter().filter_map(|tree| fitter.term(tree.clone())).collect();
    let mut cheap = bank.scout.cheap.clone();
    cheap.sort_unstable();
    let cheap: Vec<Term> = cheap.into_iter().filter_map(|(_, id)| fitter.term(bank.tree(id))).collect();
    // Features as they are, or through one plain stage each, make a sparse affine map.
    let is_plain = |(tree, _): &&Term| {
        tree.size() <= 3 && tree.nodes().iter().all(|node| !matches!(node, Tree::Call(..) | Tree::Above(..)))
    };
    let mut fits: Vec<Fit> = best.iter().flat_map(|term| fitter.alone(term)).collect();
    fits.extend(fitter.sparse(&cheap.iter().filter(is_plain).collect::<Vec<_>>(), TERMS[0]));
    // Enough odd terms fit anything loosely, so a long sum of them must be a breakthrough.
    let plain = fits.iter().map(|fit| fit.unexplained).fold(1.0, f64::min);
    let sums = fitter.sparse(&cheap.iter().chain(&best).collect::<Vec<_>>(), TERMS[1]);
    fits.extend(sums.into_iter().filter(|sum| sum.tree.size() <= COSTLIEST || BREAKTHROUGH * sum.unexplained < plain));
    (fits, closest)
}

/// The fits that each gain on the one before by more than their further size would by chance.
fn front(mut fits: Vec<Fit>, targets: usize) -> Vec<Fit> {
    let floored = |fit: &Fit| fit.unexplained.max(EXACT);
    // A minus sign adds nothing to a size, but a rule without one reads better.
    fits.sort_by_key(|fit| fit.tree.nodes().len());
    fits.sort_by(|a, b| a.tree.size().cmp(&b.tree.size()).then(floored(a).total_cmp(&floored(b))));
    let mut front: Vec<Fit> = Vec::new();
    for fit in fits {
        let (size, level) = front.last().map_or((0, 1.0), |last| (last.tree.size(), floored(last)));
        if (level / floored(&fit)).ln() * targets as f64 > (2 + fit.tree.size() - size) as f64 {
            front.push(fit);
        }
    }
    front
}

/// The examples that a rule gets wrong, the worst first.
fn refuting(tree: &Tree, fitter: &mut Fitter<'_>, sample: &Sample) -> Vec<usize> {
    let Some((_, column)) = fitter.term(tree.clone()) else { return Vec::new() };
    let miss = |at: usize| (column[at] - fitter.targets[at]).abs();
    let mut wrong: Vec<usize> = (0..column.len()).filter(|&at| miss(at) > 1e-4 * fitter.targets[at].abs()).collect();
    wrong.sort_by(|&a, &b| miss(b).total_cmp(&miss(a)));
    let mut examples: Vec<usize> = wrong.into_iter().map(|at| sample.example_of(fitter.known[at])).collect();
    examples.dedup();
    examples
}
