//! Setting validation examples aside.

use std::collections::BTreeMap;

use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::Examples;

const ONE_IN: usize = 6;
/// More validation examples than this cost time and settle little.
const ENOUGH: usize = 2_000;

impl Examples {
    /// Splits two or more examples into training and validation examples.
    ///
    /// Examples that share an item stay on one side, unless sharing joins most of them. Validation
    /// gets every size of example in proportion, starting with the largest.
    pub fn split(&self, seed: u64) -> (Self, Self) {
        let mut groups = self.sharing_groups();
        if groups.iter().any(|group| group.len() > self.len() / 2) {
            groups = self.rows().iter().map(|&row| vec![row]).collect();
        }
        groups.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        groups.sort_by_cached_key(|group| {
            std::cmp::Reverse(group.iter().map(|&row| self.data().items_of(row as usize).len()).max())
        });
        let wanted = (self.len() / ONE_IN).clamp(1, ENOUGH);
        let (mut train, mut validation) = (Vec::new(), Vec::new());
        for group in groups {
            let behind = validation.len() * self.len() <= wanted * (train.len() + validation.len());
            let fits = validation.len() + group.len() <= 2 * wanted;
            if behind && fits { validation.extend(group) } else { train.extend(group) }
        }
        if validation.is_empty() {
            validation = train.split_off(train.len() - wanted);
        }
        (self.select(&train), self.select(&validation))
    }

    /// The share of these examples' positions whose item also stands in `other`.
    pub fn overlap(&self, other: &Self) -> f64 {
        if !std::sync::Arc::ptr_eq(self.data().pool(), other.data().pool()) {
            return 0.0;
        }
        let mut seen = vec![false; self.data().pool().len()];
        other.items().for_each(|item| seen[item as usize] = true);
        self.items().filter(|&item| seen[item as usize]).count() as f64 / self.items().count().max(1) as f64
    }

    /// The sets of examples that shared items join, by union-find.
    fn sharing_groups(&self) -> Vec<Vec<u32>> {
        fn find(parents: &mut [usize], mut at: usize) -> usize {
            while parents[at] != at {
                parents[at] = parents[parents[at]];
                at = parents[at];
            }
            at
        }
        let mut parents: Vec<usize> = (0..self.len()).collect();
        let mut first_user = vec![None; self.data().pool().len()];
        for (at, &row) in self.rows().iter().enumerate() {
            for &item in self.data().items_of(row as usize) {
                let other = *first_user[item as usize].get_or_insert(at);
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
