//! Columns, built bottom-up by cost. Only the cheapest way to each is kept.

use std::{
    collections::HashSet,
    hash::{BuildHasherDefault, Hasher},
    ops::RangeInclusive,
    rc::Rc,
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{
    Kit, Sample, Tree,
    machine::Machine,
    scout::Scout,
    stages::{Stage, Stages},
    tree::Evaluator,
};
use crate::Deadline;

/// How many numbers are kept to build on. Later columns are still scored, and reduced.
const KEPT_NUMBERS: usize = 16 << 20;
/// About what it takes to lower a stage, in the units of [`Machine::work`].
const LOWERING: u64 = 150_000;
/// A leaf with no more different values than this is compared with each of them.
const FEW_VALUES: usize = 12;
/// The work that may go into the steps of one cost.
const STEP_WORK: u64 = 50_000_000;

/// How a column was made, from earlier ones.
#[derive(Clone, Copy)]
enum Recipe {
    Seed(u32),
    Call(u16, [u32; 2]),
    Stage(u32, u32),
}

/// A column that is kept.
#[derive(Clone, Copy)]
struct Kept {
    id: u32,
    start: usize,
    is_truth: bool,
    is_constant: bool,
}

/// For keys that are hashes already.
#[derive(Default)]
struct Unhashed(u64);

impl Hasher for Unhashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.try_into().map_or(0, u64::from_ne_bytes);
    }
}

/// The columns of one depth.
#[derive(Default)]
struct Layer {
    numbers: Vec<f32>,
    by_cost: Vec<Vec<Kept>>,
    seen: HashSet<u64, BuildHasherDefault<Unhashed>>,
    /// The plainest reductions to the depth above, which each new column gets at once and so need not be kept for.
    reductions: Vec<(u32, Machine)>,
}

pub(super) struct Bank<'a> {
    kit: &'a Kit<'a>,
    sample: &'a Sample,
    recipes: Vec<Recipe>,
    seeds: Vec<Tree>,
    stages: Vec<Rc<Stage>>,
    layers: Vec<Layer>,
    salt: Vec<u32>,
    /// Is shown each column at the depth of the targets.
    pub scout: Scout,
    /// Thresholds that have shown promise. They cost less than others.
    pub hints: Vec<Tree>,
    pub work: u64,
    pub limit: u64,
}

impl<'a> Bank<'a> {
    pub fn new(kit: &'a Kit<'a>, sample: &'a Sample, limit: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        Self {
            kit,
            sample,
            recipes: Vec::new(),
            seeds: Vec::new(),
            stages: Vec::new(),
            layers: sample.rows.iter().map(|_| Layer::default()).collect(),
            salt: (0..sample.rows.iter().copied().max().unwrap_or(0)).map(|_| random.random::<u32>() | 1).collect(),
            scout: Scout::new(sample),
            hints: Vec::new(),
            work: 0,
            limit,
        }
    }

    /// The formulas of these costs that differ on a sample with no structure.
    pub fn formulas(kit: &'a Kit<'a>, sample: &'a Sample, costs: RangeInclusive<usize>) -> Vec<Tree> {
        let mut bank = Self::new(kit, sample, STEP_WORK);
        (1..=*costs.end()).for_each(|cost| bank.grow(cost, &mut Stages::new(kit, sample), &[], Deadline::NEVER));
        costs.flat_map(|cost| bank.kept(0, cost)).map(|kept| bank.tree(kept.id)).collect()
    }

    pub fn tree(&self, id: u32) -> Tree {
        match self.recipes[id as usize] {
            Recipe::Seed(seed) => self.seeds[seed as usize].clone(),
            Recipe::Call(function, arguments) => {
                let function = &self.kit.functions[usize::from(function)];
                Tree::Call(function.name.clone(), arguments[..function.arity].iter().map(|&it| self.tree(it)).collect())
            }
            Recipe::Stage(stage, input) => Tree::Stage(self.stages[stage as usize].clone(), self.tree(input).into()),
        }
    }

    /// Adds the columns of the next cost. `truths` says which leaves are probabilities; without it, none gets thresholds.
    pub fn grow(&mut self, cost: usize, stages: &mut Stages<'_>, truths: &[bool], deadline: Deadline<'_>) {
        if cost == 1 {
            for stage in stages.costing(1).into_iter().filter(|stage| stage.to < stage.from) {
                let machine = stage.machine(self.kit, self.sample).map(|machine| (self.stages.len() as u32, machine));
                self.layers[stage.from].reductions.extend(machine);
                self.stages.push(stage);
            }
        }
        for depth in self.sample.depth..self.layers.len() {
            self.sow(cost, depth, truths);
            self.call_functions(cost, depth, deadline);
            // Should the work run out, one rich stage is a likelier rule than several plain ones.
            for own in (1..cost).rev() {
                let is_due = |stage: &Rc<Stage>| stage.to == depth && (own > 1 || stage.from == depth);
                let due = if self.is_spent(deadline) { Vec::new() } else { stages.costing(own) };
                due.into_iter().filter(is_due).for_each(|stage| self.apply(stage, cost, deadline));
            }
        }
    }

    pub fn is_spent(&self, deadline: Deadline<'_>) -> bool {
        self.work >= self.limit || deadline.has_passed()
    }

    fn kept(&self, depth: usize, cost: usize) -> Vec<Kept> {
        self.layers[depth].by_cost.get(cost).cloned().unwrap_or_default()
    }

    fn numbers(&self, depth: usize, kept: Kept) -> &[f32] {
        &self.layers[depth].numbers[kept.start..][..self.sample.rows[depth]]
    }

    /// Adds the leaves, constants and thresholds of a cost.
    fn sow(&mut self, cost: usize, depth: usize, truths: &[bool]) {
        let leaves = if depth + 1 == self.layers.len() { &self.sample.leaves[..] } else { &[] };
        let seeds: Vec<Tree> = match cost {
            1 => (0..leaves.len()).map(Tree::Leaf).chain([1.0, 0.0].map(Tree::Number)).collect(),
            2 | 3 => {
                let tests =
                    leaves.iter().zip(truths).enumerate().flat_map(|(leaf, (values, _))| tests_of(leaf, values, cost));
                let hints = self.hints.iter().filter(|_| !leaves.is_empty()).cloned().chain([Tree::Number(2.0)]);
                hints.filter(|_| cost == 2).chain(tests).collect()
            }
            _ => Vec::new(),
        };
        for seed in seeds {
            let Some(column) = Evaluator::new(self.kit, self.sample).column(&seed, depth) else { continue };
            let is_truth = matches!(seed, Tree::Leaf(leaf) if truths.get(leaf) == Some(&true));
            self.seeds.push(seed);
            self.offer(Recipe::Seed(self.seeds.len() as u32 - 1), &column, cost, depth, is_truth);
        }
    }

    fn call_functions(&mut self, cost: usize, depth: usize, deadline: Deadline<'_>) {
        for (number, function) in self.kit.functions.iter().enumerate() {
            // There are many more totals than features, and their sums, products and ratios are found without listing them.
            let own = function.cost + usize::from(depth + 1 < self.layers.len());
            let (left, mut machine) = (cost.saturating_sub(own), function.machine.borrow_mut());
            let suitable = |bank: &Self, cost| -> Vec<Kept> {
                bank.kept(depth, cost).into_iter().filter(|kept| !function.takes_truths || kept.is_truth).collect()
            };
            let splits = if function.arity == 1 { left..=left } else { 1..=left.saturating_sub(1) };
            for first_cost in splits.rev().filter(|&first| !function.commutes || 2 * first >= left) {
                let (firsts, seconds) = (suitable(self, first_cost), suitable(self, left - first_cost));
                for (rank, &first) in firsts.iter().enumerate() {
                    let seconds = match function.arity {
                        1 => &[first],
                        _ if function.commutes && 2 * first_cost == left => &seconds[rank..],
                        _ => &seconds[..],
                    };
                    for &second in seconds.iter().filter(|second| !(first.is_constant && second.is_constant)) {
                        let column = machine.run(&[self.numbers(depth, first), self.numbers(depth, second)]);
                        self.offer(
                            Recipe::Call(number as u16, [first.id, second.id]),
                            column,
                            cost,
                            depth,
                            function.gives_truth,
                        );
                        self.work += machine.work;
                    }
                    if self.work >= self.limit || rank % 64 == 0 && deadline.has_passed() {
                        return;
                    }
                }
            }
        }
    }

    fn apply(&mut self, stage: Rc<Stage>, cost: usize, deadline: Deadline<'_>) {
        let (from, to, is_deepest) = (stage.from, stage.to, stage.from + 1 == self.layers.len());
        let mut inputs = self.kept(from, cost - stage.cost);
        inputs.retain(|input| is_deepest || !input.is_constant);
        if inputs.is_empty() || self.is_spent(deadline) {
            return;
        }
        self.work += LOWERING;
        let Some(mut machine) = stage.machine(self.kit, self.sample) else { return };
        let wave =
            |rate: f32| -> Vec<f32> { (0..self.sample.rows[from]).map(|at| (at as f32 * rate).sin() * 3.0).collect() };
        // One that ignores its input has already given the only column that it can.
        if cost > stage.cost + 1 && machine.run(&[&wave(1.7)]).to_vec() == machine.run(&[&wave(0.9)]) {
            return;
        }
        self.stages.push(stage);
        for input in inputs {
            let column = machine.run(&[self.numbers(from, input)]);
            self.offer(Recipe::Stage(self.stages.len() as u32 - 1, input.id), column, cost, to, false);
            self.work += machine.work;
            if self.work >= self.limit {
                return;
            }
        }
    }

    fn offer(&mut self, recipe: Recipe, column: &[f32], cost: usize, depth: usize, is_truth: bool) {
        self.work += 40 + column.len() as u64 / 2;
        if !digest(column, &self.salt).is_some_and(|digest| self.layers[depth].seen.insert(digest)) {
            return;
        }
        let id = self.recipes.len() as u32;
        self.recipes.push(recipe);
        self.work += 60;
        if depth == self.sample.depth {
            self.work += 50 + 2 * column.len() as u64;
            if self.scout.see(id, cost, column) {
                // A plainer rule for the same column may be close behind.
                self.limit = self.limit.min(self.work + self.work / 4 + 150_000_000);
            }
        }
        let (share, layer) = (KEPT_NUMBERS / self.layers.len(), &mut self.layers[depth]);
        let is_constant = column.iter().all(|value| *value == column[0]);
        if layer.numbers.len() < share {
            let is_truth = !is_constant && (is_truth || column.iter().all(|&value| value == 0.0 || value == 1.0));
            layer.by_cost.resize(layer.by_cost.len().max(cost + 1), Vec::new());
            layer.by_cost[cost].push(Kept { id, start: layer.numbers.len(), is_truth, is_constant });
            layer.numbers.extend(column);
        }
        if !is_constant || depth + 1 == self.layers.len() {
            let mut reductions = std::mem::take(&mut self.layers[depth].reductions);
            for (stage, machine) in &mut reductions {
                self.offer(Recipe::Stage(*stage, id), machine.run(&[column]), cost + 1, depth - 1, false);
                self.work += machine.work;
            }
            self.layers[depth].reductions = reductions;
        }
    }
}

/// Equal for columns that differ only by rounding, nearly always. There is none if a number is not finite.
fn digest(column: &[f32], salt: &[u32]) -> Option<u64> {
    let (mut sum, mut largest) = (0u64, 0u32);
    for (value, salt) in column.iter().zip(salt) {
        let bits = (value + 0.0).to_bits();
        largest = largest.max(bits & 0x7fff_ffff);
        sum = sum.wrapping_add(u64::from(bits.wrapping_add(0x80) >> 8) * u64::from(*salt));
    }
    f32::from_bits(largest).is_finite().then(|| sum.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26))
}

/// The comparisons of a leaf that have this cost: with each of a few values, or else with its quantiles.
fn tests_of(leaf: usize, values: &[f32], cost: usize) -> Vec<Tree> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f32::total_cmp);
    sorted.dedup();
    let quantile = |share: f32| Tree::Above(leaf, sorted[(share * sorted.len() as f32) as usize]);
    match (sorted.len(), cost) {
        (..=FEW_VALUES, 2) => sorted.iter().map(|&value| Tree::Above(leaf, value)).collect(),
        (..=FEW_VALUES, _) => {
            sorted.iter().map(|&it| Tree::call("equal", [Tree::Leaf(leaf), Tree::Number(it)])).collect()
        }
        (_, 2) => vec![quantile(0.5)],
        _ => [0.1, 0.3, 0.7, 0.9].map(quantile).into(),
    }
}
