//! The results of frozen prefixes, computed once for each item and shared by candidates and tasks.

use std::sync::{Arc, Weak};

use houdini_data::{Dataset, Numbers, Pool};
use houdini_lang::ir::{self, Graph, Id, Op};
use tch::{Device, Kind, Tensor};

use crate::{
    convert, feed,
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
        self.values.index_select(0, &convert::tensor(&slots, &[slots.len()], self.values.device())).to_kind(Kind::Float)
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
        self.values.kind().elt_size_in_bytes() * self.values.numel() + 4 * self.slots.len()
    }
}

/// It is filled between rounds, in a fixed order, so that results never depend on the timing of threads.
pub(crate) struct Cache {
    entries: Vec<Entry>,
    round: usize,
    budget: usize,
    workers: usize,
    device: Device,
    /// Whether the items themselves are kept too, so that a step need not copy them to the device.
    keeps_items: bool,
}

impl Cache {
    pub fn new(budget: usize, workers: usize, device: Device, keeps_items: bool) -> Self {
        Self { entries: Vec::new(), round: 0, budget, workers, device, keeps_items }
    }

    /// Lets the entries of earlier rounds be evicted.
    pub fn begin_round(&mut self) {
        self.round += 1;
        self.entries.retain(|entry| entry.pool.strong_count() > 0);
    }

    /// The frozen prefixes of `graph`, known for all of `items`. One that does not fit the budget is left out.
    pub fn prefixes(&mut self, graph: &Graph, data: &Dataset, items: impl Fn() -> Vec<u32>) -> Vec<Prefix> {
        let mut nodes = graph.frozen_prefixes();
        let needed = graph.needed(graph.outputs(), |id| nodes.contains(&id));
        let is_items =
            |&id: &Id| needed[id] && matches!(graph[id].op, Op::Input { .. }) && graph[id].form.kind == ir::Kind::Float;
        nodes.extend((0..needed.len()).filter(|_| self.keeps_items).filter(is_items));
        nodes.into_iter().filter_map(|node| self.prefix(graph, node, data, items())).collect()
    }

    fn prefix(&mut self, graph: &Graph, node: Id, data: &Dataset, mut items: Vec<u32>) -> Option<Prefix> {
        let pool = data.pool();
        let (fingerprint, row_shape) = (graph[node].fingerprint, graph[node].form.fixed_from(1)?);
        let is_bytes = |position: usize| matches!(pool.fields()[position - data.depth()].numbers(), Numbers::Bytes(_));
        let kind = if matches!(graph[node].op, Op::Input { position, .. } if is_bytes(position)) {
            Kind::Uint8
        } else {
            Kind::Float
        };
        let found = self
            .entries
            .iter()
            .position(|entry| entry.fingerprint == fingerprint && entry.pool.as_ptr() == Arc::as_ptr(pool));
        let mut entry = found.map(|position| self.entries.remove(position)).unwrap_or_else(|| Entry {
            pool: Arc::downgrade(pool),
            fingerprint,
            slots: Arc::new(vec![ABSENT; pool.len()]),
            values: Tensor::empty(convert::sizes(&[&[0], &row_shape[..]].concat()), (kind, self.device)),
            last_used: 0,
        });
        entry.last_used = self.round;
        items.retain(|&item| entry.slots[item as usize] == ABSENT);
        items.sort_unstable();
        items.dedup();
        let fits = self
            .make_room(entry.bytes() + kind.elt_size_in_bytes() * items.len() * row_shape.iter().product::<usize>());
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
        let kind = entry.values.kind();
        let computed = run_all(items.chunks(8 * per_chunk).collect(), self.workers, 1, |items: &[u32]| {
            let interpreter = Interpreter::new(graph, node, &[], device);
            items
                .chunks(per_chunk)
                .map(|chunk| interpreter.run(|id| feed::items(graph, id, data, chunk, device), Pass::default()))
                .map(|values| values.map(|values| values.to_kind(kind)))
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
