//! Setting examples aside: for validation, for a test, or in folds.

use std::collections::{BTreeMap, HashMap};

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::{Dataset, Examples};

const ONE_IN: usize = 6;
/// More validation examples than this cost time and settle little.
const ENOUGH: usize = 2_000;
/// The targets of one long sequence are set aside in this many runs, since neighbours are alike.
const RUNS: usize = 60;

impl Examples {
    /// Splits examples into training and validation examples: a sixth, up to 2,000, unless a `share` is given.
    ///
    /// Validation gets every size of example in proportion, starting with the largest.
    pub fn split(&self, share: Option<f64>, seed: u64) -> (Self, Self) {
        let usual = (1.0 / ONE_IN as f64).min(ENOUGH as f64 / self.len() as f64);
        self.set_aside(share.unwrap_or(usual), true, seed)
    }

    /// Sets a random `share` aside, and returns the rest and that share.
    pub fn hold_out(&self, share: f64, seed: u64) -> (Self, Self) {
        self.set_aside(share, false, seed)
    }

    /// For each of `count` folds, the rest and that fold. There are fewer if there are fewer groups.
    pub fn folds(&self, count: usize, seed: u64) -> Vec<(Self, Self)> {
        if self.is_one_structure() {
            return (0..count).map(|fold| self.masked(seed, |rank, _| rank % count == fold)).collect();
        }
        let units = self.units(false, seed);
        let mut folds = vec![Vec::new(); count.min(units.len())];
        for unit in units {
            folds.iter_mut().min_by_key(|fold| fold.len()).into_iter().for_each(|smallest| smallest.extend(&unit));
        }
        let rest = |fold: usize| [&folds[..fold], &folds[fold + 1..]].concat().concat();
        (0..folds.len()).map(|fold| (self.select(&rest(fold)), self.select(&folds[fold]))).collect()
    }

    fn set_aside(&self, share: f64, by_size: bool, seed: u64) -> (Self, Self) {
        if self.is_one_structure() {
            return self.masked(seed, |rank, count| (rank as f64) < (share * count as f64).max(1.0));
        }
        let (wanted, mut left) = (((share * self.len() as f64 + 1e-9) as usize).max(1), self.class_counts());
        let (mut kept, mut aside) = (Vec::<Vec<u32>>::new(), Vec::new());
        let mut dealt = 0;
        for unit in self.units(by_size, seed) {
            let own = if left.is_empty() { Vec::new() } else { self.select(&unit).class_counts() };
            let is_behind = aside.len() * self.len() <= wanted * dealt;
            let takes_a_class = own.iter().zip(&left).any(|(own, left)| *own > 0 && own == left);
            dealt += unit.len();
            if is_behind && aside.len() + unit.len() <= 2 * wanted && !takes_a_class && unit.len() < self.len() {
                left.iter_mut().zip(own).for_each(|(left, own)| *left -= own);
                aside.extend(unit);
            } else {
                kept.push(unit);
            }
        }
        if let Some(smallest) = (0..kept.len()).min_by_key(|&unit| kept[unit].len()).filter(|_| aside.is_empty()) {
            aside = kept.remove(smallest);
        }
        (self.select(&kept.concat()), self.select(&aside))
    }

    /// Whether there is one example with a target on each element, such as one large graph.
    pub(crate) fn is_one_structure(&self) -> bool {
        self.len() == 1 && self.targets().depth() > 0
    }

    /// The one example twice, each with the other's targets missing. `is_aside` gets a run's random rank, and how many there are.
    fn masked(&self, seed: u64, is_aside: impl Fn(usize, usize) -> bool) -> (Self, Self) {
        let (data, targets, row) = (self.data(), self.targets(), self.rows()[0] as usize);
        let known: Vec<usize> =
            data.span(row..row + 1, targets.depth()).filter(|&at| !targets.rows(at..at + 1)[0].is_nan()).collect();
        let mut runs: Vec<&[usize]> =
            known.chunks(if data.layers[0].unordered { 1 } else { known.len().div_ceil(RUNS).max(1) }).collect();
        runs.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let sides: HashMap<usize, bool> = runs
            .iter()
            .enumerate()
            .flat_map(|(rank, run)| run.iter().map(move |&at| (at, rank)))
            .map(|(at, rank)| (at, is_aside(rank, runs.len())))
            .collect();
        let side = |aside: bool| {
            Self::from(Dataset { targets: Some(targets.keeping(|at| sides.get(&at) == Some(&aside))), ..data.clone() })
                .select(self.rows())
        };
        (side(false), side(true))
    }

    /// The sets of examples that must stay together, shuffled, and then sorted so that dealing them out is stratified.
    ///
    /// Examples of a named group stay together, and so do those that share an item, unless sharing joins most of them.
    fn units(&self, by_size: bool, seed: u64) -> Vec<Vec<u32>> {
        let is_divisible = |units: &Vec<Vec<u32>>| units.len() > 1;
        let sharing = Some(self.joined(true)).filter(|units| units.iter().all(|unit| unit.len() <= self.len() / 2));
        let singly = || self.rows().iter().map(|&row| vec![row]).collect();
        let mut units = sharing.or_else(|| Some(self.joined(false)).filter(is_divisible)).unwrap_or_else(singly);
        units.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let counts = self.class_counts();
        units.sort_by_cached_key(|unit| {
            let examples = self.select(unit);
            let classes = examples.each_target().flatten().filter(|class| !counts.is_empty() && !class.is_nan());
            let largest = unit.iter().map(|&row| self.data().items_of(row as usize).len()).max().filter(|_| by_size);
            (classes.map(|&class| (counts[class as usize], class as usize)).min(), std::cmp::Reverse(largest))
        });
        units
    }

    /// The share of these examples' positions whose item also stands in `other`.
    pub fn overlap(&self, other: &Self) -> f64 {
        if !std::sync::Arc::ptr_eq(self.data().pool(), other.data().pool()) || self.is_one_structure() {
            return 0.0;
        }
        let mut seen = vec![false; self.data().pool().len()];
        other.items().for_each(|item| seen[item as usize] = true);
        self.items().filter(|&item| seen[item as usize]).count() as f64 / self.items().count().max(1) as f64
    }

    /// The sets of examples that named groups join, and shared items too if `by_items`, by union-find.
    fn joined(&self, by_items: bool) -> Vec<Vec<u32>> {
        fn find(parents: &mut [usize], mut at: usize) -> usize {
            while parents[at] != at {
                parents[at] = parents[parents[at]];
                at = parents[at];
            }
            at
        }
        let mut parents: Vec<usize> = (0..self.len()).collect();
        let (mut first_user, mut first_member) = (vec![None; self.data().pool().len()], HashMap::new());
        for (at, &row) in self.rows().iter().enumerate() {
            let member =
                self.data().names().groups.get(row as usize).map(|group| *first_member.entry(group).or_insert(at));
            let items = self.data().items_of(row as usize).iter().filter(|_| by_items);
            for other in items.map(|&item| *first_user[item as usize].get_or_insert(at)).chain(member) {
                let root = find(&mut parents, at);
                parents[root] = find(&mut parents, other);
            }
        }
        let mut groups = BTreeMap::<usize, Vec<u32>>::new();
        for (at, &row) in self.rows().iter().enumerate() {
            groups.entry(find(&mut parents, at)).or_default().push(row);
        }
        groups.into_values().collect()
    }
}
