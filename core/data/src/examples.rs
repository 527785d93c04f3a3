//! Selections of examples.

use std::{collections::BTreeMap, sync::Arc};

use houdini_lang::{Atom, Type};

use crate::{Batch, DataError, Dataset, Metric, Targets};

/// A batch that is only run, not trained on, pads to at most this many places.
const MAX_PADDED: usize = 1 << 14;

/// A class is rare if it has less than this part of an even share: of two classes, and of more.
const RARE: [f32; 2] = [0.6, 0.2];

/// Some of a data set's examples, in some order. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Examples {
    data: Arc<Dataset>,
    rows: Arc<[u32]>,
    metric: Metric,
}

impl From<Dataset> for Examples {
    fn from(data: Dataset) -> Self {
        Self { rows: (0..data.len() as u32).collect(), data: Arc::new(data), metric: Metric::default() }
    }
}

impl Examples {
    /// The data set that they come from.
    pub fn data(&self) -> &Dataset {
        &self.data
    }

    /// That data set, as it is shared between selections.
    pub fn shared_data(&self) -> &Arc<Dataset> {
        &self.data
    }

    /// Their numbers in that data set.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Other examples of the same data set.
    pub fn select(&self, rows: &[u32]) -> Self {
        Self { rows: rows.into(), ..self.clone() }
    }

    /// The same examples, on which programs are to be compared by `metric`.
    pub fn judged_by(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// What programs are compared by on them.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// Fails unless a program of type `ty` can run on these examples.
    pub fn check_input(&self, ty: &Type) -> Result<(), DataError> {
        match (ty.inputs(), self.data.input()) {
            ([needed], found) if found.stands_for(needed) => Ok(()),
            (_, found) => {
                Err(DataError::new(self.data.origin(), format!("it holds {found}, but the program is a {ty}")))
            }
        }
    }

    /// The data set's targets.
    ///
    /// # Panics
    /// If it was read without them.
    pub fn targets(&self) -> &Targets {
        self.data.targets().expect("these examples were read with their targets")
    }

    /// The target values of each example in turn.
    pub fn each_target(&self) -> impl Iterator<Item = &[f32]> {
        let (targets, depth) = (self.targets(), self.targets().depth());
        self.rows.iter().map(move |&row| targets.rows(self.data.span(row as usize..row as usize + 1, depth)))
    }

    /// How often each class, or false and true, is a target. It is empty for reals.
    pub fn class_counts(&self) -> Vec<usize> {
        let mut counts = match self.targets().atom() {
            Atom::Real => return Vec::new(),
            Atom::Bool => vec![0; 2],
            _ => vec![0; self.targets().ty().width()],
        };
        self.each_target().flatten().filter(|class| !class.is_nan()).for_each(|&class| counts[class as usize] += 1);
        counts
    }

    /// If a class is rare, how much each counts for in a loss: the inverse root of its share, with a mean of 1.
    ///
    /// Without it, never answering the rare class is hard to beat. Full balance would answer it far too often.
    pub fn class_weights(&self) -> Option<Vec<f32>> {
        let counts: Vec<f32> = self.class_counts().into_iter().map(|count| count as f32).collect();
        let (total, present) = (counts.iter().sum::<f32>(), counts.iter().copied().filter(|&count| count > 0.0));
        let is_rare = present
            .clone()
            .any(|count| count < RARE[usize::from(counts.len() > 2)] * total / present.clone().count() as f32);
        let unit = total / present.map(f32::sqrt).sum::<f32>();
        is_rare.then(|| counts.iter().map(|count| unit / count.max(1.0).sqrt()).collect())
    }

    /// The item at every position of every example.
    pub fn items(&self) -> impl Iterator<Item = u32> {
        self.rows.iter().flat_map(|&row| self.data.items_of(row as usize)).copied()
    }

    /// How often an item stands in these examples, averaged over positions. It is 1 if none repeats.
    pub fn item_reuse(&self) -> f64 {
        let mut uses = vec![0u32; self.data.pool().len()];
        self.items().for_each(|item| uses[item as usize] += 1);
        let total = |power| uses.iter().map(|&count| f64::from(count).powi(power)).sum::<f64>().max(1.0);
        total(2) / total(1)
    }

    /// How many equally used groups the items amount to, if the pool has groups.
    pub fn effective_groups(&self) -> Option<f64> {
        let (groups, mut uses) = (self.data.pool().groups()?, BTreeMap::<i64, f64>::new());
        self.items().for_each(|item| *uses.entry(groups[item as usize]).or_default() += 1.0);
        Some(uses.values().sum::<f64>().powi(2) / uses.values().map(|count| count * count).sum::<f64>().max(1.0))
    }

    /// All of them as one batch.
    pub fn batch(&self) -> Batch<'_> {
        Batch::new(&self.data, &self.rows)
    }

    /// All of them in order, in batches of about `positions`, that waste little on padding.
    pub fn batches(&self, positions: usize) -> Vec<Batch<'_>> {
        let (mut batches, mut start, mut total, mut widest) = (Vec::new(), 0, 0, 0);
        for (at, &row) in self.rows.iter().enumerate() {
            let size = self.data.items_of(row as usize).len().max(1);
            if at > start && (total + size > positions || widest.max(size) * (at + 1 - start) > MAX_PADDED) {
                batches.push(Batch::new(&self.data, &self.rows[start..at]));
                (start, total, widest) = (at, 0, 0);
            }
            (total, widest) = (total + size, widest.max(size));
        }
        batches.push(Batch::new(&self.data, &self.rows[start..]));
        batches
    }
}
