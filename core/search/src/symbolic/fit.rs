//! From promising columns to rules: scales, sums and thresholds, fitted on the whole sample.

use super::{
    Kit, Sample, Tree,
    regression::{centred, dot, least_squares, logistic, select_forward},
    roundings,
    tidy::roundest,
    tree::Evaluator,
};

/// A column with a number this large holds an infinity, which only a threshold can use.
const INFINITE: f64 = 1e15;
/// One large example may have more.
const MOST_TARGETS: usize = 16_000;
/// How many thresholds each round of tuning tries.
const GRID: usize = 8;

/// A rule, and how well it does.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub tree: Tree,
    /// The share of a constant's squared error that it leaves on the sample.
    pub unexplained: f64,
}

/// A tree, and its column where the target is known.
pub(super) type Term = (Tree, Vec<f64>);

pub(super) struct Fitter<'a> {
    evaluator: Evaluator<'a>,
    pub known: Vec<usize>,
    pub targets: Vec<f64>,
    weights: Vec<f64>,
    /// The squared error of the best constant.
    variance: f64,
}

impl<'a> Fitter<'a> {
    pub fn new(kit: &'a Kit<'a>, sample: &'a Sample) -> Self {
        let known = sample.known();
        let known: Vec<usize> = known.iter().step_by(known.len().div_ceil(MOST_TARGETS).max(1)).copied().collect();
        let targets: Vec<f64> = known.iter().map(|&row| sample.targets[row].into()).collect();
        let weigh = |target: &f64| sample.truths.map_or(1.0, |weights| weights[usize::from(*target > 0.5)].into());
        let weights: Vec<f64> = targets.iter().map(weigh).collect();
        let mean = dot(&targets, &weights) / weights.iter().sum::<f64>();
        let variance = targets.iter().zip(&weights).map(|(target, weight)| weight * (target - mean).powi(2)).sum();
        Self { evaluator: Evaluator::new(kit, sample), known, targets, weights, variance }
    }

    fn has_truths(&self) -> bool {
        self.evaluator.sample.truths.is_some()
    }

    pub fn term(&mut self, tree: Tree) -> Option<Term> {
        let column = self.evaluator.column(&tree, self.evaluator.sample.depth)?;
        let column: Vec<f64> = self.known.iter().map(|&row| column[row].into()).collect();
        column.iter().all(|value| value.is_finite()).then_some((tree, column))
    }

    fn scored(&mut self, tree: Tree) -> Option<Fit> {
        let (tree, column) = self.term(tree)?;
        let errors =
            column.iter().zip(&self.targets).zip(&self.weights).map(|((a, b), weight)| weight * (a - b).powi(2));
        Some(Fit { tree, unexplained: errors.sum::<f64>() / self.variance.max(f64::MIN_POSITIVE) })
    }

    /// The rules that rest on one column: as it is, scaled, and cut at a threshold.
    pub fn alone(&mut self, term: &Term) -> Vec<Fit> {
        let gives_truth = |name: &str| self.evaluator.kit.functions.iter().any(|it| it.name == name && it.gives_truth);
        let is_answer = !self.has_truths()
            || matches!(&term.0, Tree::Above(..))
            || matches!(&term.0, Tree::Call(name, _) if gives_truth(name));
        let cut = self.has_truths().then(|| self.cut(term).0);
        let trees = is_answer.then(|| term.0.clone()).into_iter().chain(cut);
        let mut fits: Vec<Fit> = trees.filter_map(|tree| self.scored(tree)).collect();
        fits.extend(self.together(&[term]));
        fits
    }

    /// The best weighted sum of some columns. For truths, it is the log of the odds.
    pub fn together(&mut self, terms: &[&Term]) -> Option<Fit> {
        let columns: Vec<&[f64]> = terms.iter().map(|(_, column)| &column[..]).collect();
        if columns.iter().any(|column| is_infinite(column)) {
            return None;
        }
        let mut coefficients = match self.has_truths() {
            true => logistic(&columns, &self.targets, &self.weights),
            false => least_squares(&columns, &self.targets),
        };
        let intercept = coefficients.pop()? as f32;
        let weighted = coefficients.iter().zip(terms).map(|(&weight, (tree, _))| (weight as f32, tree.clone()));
        let sum = self.sum(weighted.filter(|(weight, _)| *weight != 0.0).collect())?;
        let sum = if intercept == 0.0 { sum } else { Tree::call("add", [sum, Tree::Number(intercept)]) };
        self.scored(if self.has_truths() { Tree::call("sigmoid", [sum]) } else { sum })
    }

    /// The sums of the first column that forward selection takes from `pool`, of the first two, and so on.
    pub fn sparse(&mut self, pool: &[&Term], most: usize) -> Vec<Fit> {
        let pool: Vec<&Term> = pool.iter().copied().filter(|(_, column)| !is_infinite(column)).collect();
        let (chosen, _) =
            select_forward(&pool.iter().map(|(_, column)| &column[..]).collect::<Vec<_>>(), &self.targets, most);
        let first = |count: usize| -> Vec<&Term> {
            let mut places = chosen[..count].to_vec();
            places.sort_unstable();
            places.into_iter().map(|at| pool[at]).collect()
        };
        (2..=chosen.len()).filter_map(|count| self.together(&first(count))).collect()
    }

    /// A weighted sum, in which terms that end in the same linear stage go through it together.
    fn sum(&mut self, mut terms: Vec<(f32, Tree)>) -> Option<Tree> {
        let mut parts = Vec::new();
        while !terms.is_empty() {
            let (weight, tree) = terms.remove(0);
            parts.push(match tree {
                Tree::Stage(stage, input) if self.evaluator.is_linear(&stage) => {
                    let alike =
                        terms.extract_if(.., |(_, other)| matches!(other, Tree::Stage(own, _) if *own == stage));
                    let inputs = [(weight, *input)]
                        .into_iter()
                        .chain(alike.map(|(weight, it)| (weight, it.children()[0].clone())));
                    Tree::Stage(stage.clone(), self.sum(inputs.collect())?.into())
                }
                Tree::Number(number) => Tree::Number(weight * number),
                tree if weight == 1.0 => tree,
                tree => Tree::call("multiply", [Tree::Number(weight), tree]),
            });
        }
        parts.into_iter().reduce(|sum, part| Tree::call("add", [sum, part]))
    }

    /// The comparison of a column with a number that gets the most truths right, and the weight that it gets wrong.
    fn cut(&self, (tree, column): &Term) -> (Tree, f64) {
        let mut order: Vec<usize> = (0..column.len()).collect();
        order.sort_unstable_by(|&a, &b| column[a].total_cmp(&column[b]));
        let total: f64 = self.weights.iter().sum();
        // How much `x > threshold` gets wrong, as the threshold rises past each row.
        let mut wrong = total - dot(&self.targets, &self.weights);
        let mut best = (f64::INFINITY, true, 0.0, 1.0);
        for pair in order.windows(2) {
            let (low, high) = (column[pair[0]] as f32, column[pair[1]] as f32);
            wrong += self.weights[pair[0]] * (2.0 * self.targets[pair[0]] - 1.0);
            if low < high && wrong.min(total - wrong) < best.0 {
                best = (wrong.min(total - wrong), wrong <= total - wrong, low, high);
            }
        }
        let (wrong, is_above, low, high) = best;
        let sides = match is_above {
            true => [Tree::Number(roundest(low, high)), tree.clone()],
            false => [tree.clone(), Tree::Number(-roundest(-high, -low))],
        };
        (Tree::call("less", sides), wrong)
    }

    /// How far a tree is from the targets, before any scale is fitted.
    fn distance(&mut self, tree: Tree) -> f64 {
        let Some(term) = self.term(tree) else { return f64::INFINITY };
        let (column, targets) = (centred(&term.1), centred(&self.targets));
        let fit =
            dot(&column, &targets).powi(2) / (dot(&column, &column) * dot(&targets, &targets)).max(f64::MIN_POSITIVE);
        1.0 - fit + if self.has_truths() { self.cut(&term).1 } else { 0.0 }
    }

    /// The tree with each of its thresholds moved to the roundest place that fits best, if it has any.
    pub fn tuned(&mut self, tree: &Tree) -> Option<Tree> {
        let mut tests: Vec<&Tree> = Vec::new();
        for node in tree.nodes().into_iter().filter(|node| matches!(node, Tree::Above(..))) {
            tests.extend((!tests.contains(&node)).then_some(node));
        }
        let mut tests: Vec<Tree> = tests.into_iter().cloned().collect();
        let mut tree = tests.first().map(|_| tree.clone())?;
        // Each of several thresholds is tuned again once the others have moved.
        for at in (0..tests.len()).cycle().take(tests.len() * tests.len().min(2)) {
            let Tree::Above(leaf, _) = tests[at] else { continue };
            let with = |threshold: f32| tree.replaced(&tests[at], &Tree::Above(leaf, threshold));
            let threshold = self.best_threshold(leaf, &with);
            (tree, tests[at]) = (with(threshold), Tree::Above(leaf, threshold));
        }
        Some(tree)
    }

    fn best_threshold(&mut self, leaf: usize, with: &dyn Fn(f32) -> Tree) -> f32 {
        let mut values = self.evaluator.sample.leaves[leaf].clone();
        values.sort_by(f32::total_cmp);
        values.dedup();
        let (mut range, mut best) = (0..values.len(), (f64::INFINITY, 0));
        loop {
            let stride = range.len().div_ceil(GRID);
            for at in range.step_by(stride) {
                let distance = self.distance(with(values[at]));
                best = if distance < best.0 { (distance, at) } else { best };
            }
            if stride == 1 {
                break;
            }
            range = best.1.saturating_sub(stride - 1)..(best.1 + stride).min(values.len());
        }
        let between = roundest(values[best.1], values.get(best.1 + 1).copied().unwrap_or(f32::MAX));
        let slack = 1.0 + 4.0 / self.targets.len() as f64;
        let rounder = roundings(between.into()).into_iter().map(|rounding| rounding as f32);
        { rounder }.find(|&it| self.distance(with(it)) <= best.0 * slack + 1e-12).unwrap_or(between)
    }
}

fn is_infinite(column: &[f64]) -> bool {
    column.iter().any(|value| value.abs() > INFINITE)
}
