//! The results of frozen prefixes, computed once for each item and shared by candidates and tasks.

use std::sync::{Arc, Weak};

use houdini_data::{Dataset, Pool};
use houdini_lang::ir::{Graph, Id};
use tch::{Device, Tensor};

use crate::{
    feed,
    interpreter::{Interpreter, Pass},
    workers::run_all,
};

/// Items are computed in runs of about this many numbers, which stay in the processor's cache.
const CHUNK: usize = 64 * 1024;
const ABSENT: u32 = u32::MAX;

/// One node's results, for one worker to read.
pub(crate) struct Prefix {
    pub node: Id,
    slots: Arc<Vec<u32>>,
    values: Tensor,
}

impl Clone for Prefix {
    fn clone(&self) -> Self {
        Self { node: self.node, slots: self.slots.clone(), values: self.values.shallow_clone() }
    }
}

impl Prefix {
    pub fn gather(&self, items: &[u32]) -> Tensor {
        let slots: Vec<i64> = items.iter().map(|&item| self.slots[item as usize].into()).collect();
        self.values.index_select(0, &Tensor::from_slice(&slots).to_device(self.values.device()))
    }
}

struct Entry {
    pool: Weak<Pool>,
    fingerprint: u64,
    /// Each item's row in `values`.
    slots: Arc<Vec<u32>>,
    values: Tensor,
    last_used: usize,
}

impl Entry {
    fn bytes(&self) -> usize {
        4 * (self.values.numel() + self.slots.len())
    }
}

/// It is filled between rounds, in a fixed order, so that results never depend on the timing of threads.
pub(crate) struct Cache {
    entries: Vec<Entry>,
    round: usize,
    budget: usize,
    workers: usize,
    device: Device,
}

impl Cache {
    pub fn new(budget: usize, workers: usize, device: Device) -> Self {
        Self { entries: Vec::new(), round: 0, budget, workers, device }
    }

    /// Lets the entries of earlier rounds be evicted.
    pub fn begin_round(&mut self) {
        self.round += 1;
        self.entries.retain(|entry| entry.pool.strong_count() > 0);
    }

    /// The frozen prefixes of `graph`, known for all of `items`. One that does not fit the budget is left out.
    pub fn prefixes(&mut self, graph: &Graph, data: &Dataset, items: impl Fn() -> Vec<u32>) -> Vec<Prefix> {
        graph.frozen_prefixes().into_iter().filter_map(|node| self.prefix(graph, node, data, items())).collect()
    }

    fn prefix(&mut self, graph: &Graph, node: Id, data: &Dataset, mut items: Vec<u32>) -> Option<Prefix> {
        let pool = data.pool();
        let (fingerprint, row_shape) = (graph[node].fingerprint, graph[node].form.fixed_from(1)?);
        let found = self
            .entries
            .iter()
            .position(|entry| entry.fingerprint == fingerprint && entry.pool.as_ptr() == Arc::as_ptr(pool));
        let mut entry = found.map(|position| self.entries.remove(position)).unwrap_or_else(|| Entry {
            pool: Arc::downgrade(pool),
            fingerprint,
            slots: Arc::new(vec![ABSENT; pool.len()]),
            values: crate::convert::tensor::<f32>(&[], &[&[0], &row_shape[..]].concat(), self.device),
            last_used: 0,
        });
        entry.last_used = self.round;
        items.retain(|&item| entry.slots[item as usize] == ABSENT);
        items.sort_unstable();
        items.dedup();
        let fits = self.make_room(entry.bytes() + 4 * items.len() * row_shape.iter().product::<usize>());
        let filled = items.is_empty() || fits && self.fill(&mut entry, graph, node, data, &items);
        let prefix = filled.then(|| Prefix { node, slots: entry.slots.clone(), values: entry.values.shallow_clone() });
        self.entries.push(entry);
        prefix
    }

    /// Evicts the entries that were used longest ago until `bytes` more fit, if they can.
    fn make_room(&mut self, bytes: usize) -> bool {
        while self.entries.iter().map(Entry::bytes).sum::<usize>() + bytes > self.budget {
            if self.entries.first().is_none_or(|oldest| oldest.last_used == self.round) {
                return false;
            }
            self.entries.remove(0);
        }
        true
    }

    fn fill(&self, entry: &mut Entry, graph: &Graph, node: Id, data: &Dataset, items: &[u32]) -> bool {
        let (device, per_chunk) = (self.device, (CHUNK / data.pool().ty().width()).max(1));
        let computed = run_all(items.chunks(8 * per_chunk).collect(), self.workers, 1, |items: &[u32]| {
            let interpreter = Interpreter::new(graph, node, &[], device);
            items
                .chunks(per_chunk)
                .map(|chunk| interpreter.run(|id| feed::items(graph, id, data, chunk, device), Pass::default()))
                .collect::<Result<Vec<_>, _>>()
        });
        let Ok(computed) = computed.into_iter().collect::<Result<Vec<_>, _>>() else { return false };
        let slots = Arc::make_mut(&mut entry.slots);
        items.iter().zip(entry.values.size()[0] as u32..).for_each(|(&item, slot)| slots[item as usize] = slot);
        entry.values =
            Tensor::cat(&std::iter::once(&entry.values).chain(computed.iter().flatten()).collect::<Vec<_>>(), 0);
        true
    }
}
