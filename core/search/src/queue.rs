//! The order in which programs are tried: by the cost of training them, and then simplest first.

use std::sync::Arc;

use houdini_lang::{Expr, Term, Type};

use crate::{
    Grammar, Space,
    guide::Guide,
    rank::{Entry, Ranker, Tier},
    vary,
};

/// How many programs are ranked before any is tried. Ranking is far cheaper than training.
const LOOKAHEAD: usize = 3_000;
/// Programs are listed up to this size, beyond what a sketch spells out.
const LARGEST: usize = 12;

/// Each program that trains perception costs seconds to rule out. This much more complexity leaves room for an LSTM after it.
const HEAVY_REACH: f64 = 10.0;

pub(crate) struct Queue<'a> {
    space: Space<'a>,
    pub ranker: Ranker<'a>,
    pub goal: Type,
    pub sketch: Option<Expr>,
    /// Programs that the data has suggested. They go first.
    pub suggested: Vec<Entry>,
    /// Each with its place in the order, which is its complexity unless there is a guide. The first to be tried is last.
    waiting: Vec<(f64, Entry)>,
    guide: Option<Guide>,
    sizes: std::ops::RangeInclusive<usize>,
    /// No program that trains perception is listed above this complexity.
    heavy_limit: f64,
}

impl<'a> Queue<'a> {
    pub fn new(space: Space<'a>, ranker: Ranker<'a>, goal: Type, sketch: Option<Expr>, guide: Option<Guide>) -> Self {
        let spelled_out = sketch.as_ref().map_or(0, |sketch| sketch.nodes().len() - 1);
        let sizes = 1..=spelled_out + LARGEST;
        let mut queue = Self {
            space,
            ranker,
            guide,
            goal,
            sketch,
            suggested: Vec::new(),
            waiting: Vec::new(),
            sizes,
            heavy_limit: f64::INFINITY,
        };
        while queue.waiting.len() < LOOKAHEAD && queue.list_next_size() {}
        queue
    }

    /// Drops the programs that train perception and are far more complex than the simplest that does.
    pub fn keep_perception_simple(&mut self) {
        self.heavy_limit = self.least_complexity(Tier::Heavy).map_or(f64::INFINITY, |simplest| simplest + HEAVY_REACH);
        self.waiting.retain(|(_, entry)| entry.tier != Tier::Heavy || entry.complexity <= self.heavy_limit);
    }

    /// The complexity of the simplest program of a tier that is waiting.
    pub fn least_complexity(&self, tier: Tier) -> Option<f64> {
        self.upcoming().filter(|entry| entry.tier == tier).map(|entry| entry.complexity).reduce(f64::min)
    }

    /// The programs that are waiting, in the order that they would be tried in.
    pub fn upcoming(&self) -> impl Iterator<Item = &Entry> {
        self.waiting.iter().rev().map(|(_, entry)| entry)
    }

    pub fn grammar(&self) -> &Grammar<'a> {
        self.space.grammar()
    }

    /// Suggests the simplest program of each tier that puts a fresh module in each hole of `sketch`.
    pub fn suggest(&mut self, sketch: &Expr) {
        let completions = self.space.completions(sketch, &self.goal, sketch.nodes().len()).unwrap_or_default();
        let mut entries: Vec<Entry> = completions.iter().map(|term| self.ranker.rank(term)).collect();
        entries.sort_by(|a, b| a.tier.cmp(&b.tier).then(a.complexity.total_cmp(&b.complexity)));
        entries.dedup_by_key(|entry| entry.tier);
        self.suggested.extend(entries.into_iter().filter(|entry| entry.tier != Tier::Frozen));
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn has(&self, tier: Tier) -> bool {
        self.upcoming().any(|entry| entry.tier == tier)
    }

    /// The simplest program of a tier that has not been handed out.
    pub fn pop(&mut self, tier: Tier) -> Option<Entry> {
        if let Some(position) = self.suggested.iter().position(|entry| entry.tier == tier) {
            return Some(Entry { is_suggested: true, ..self.suggested.remove(position) });
        }
        let (_, entry) = self.waiting.remove(self.waiting.iter().rposition(|(_, entry)| entry.tier == tier)?);
        while self.waiting.len() < LOOKAHEAD && self.list_next_size() {}
        Some(entry)
    }

    /// The programs of a tier that are one edit away from `term`, the most promising first.
    ///
    /// Perception is too costly to train again for any edit but a change of family.
    pub fn variations(&mut self, term: &Arc<Term>, tier: Tier) -> Vec<Entry> {
        let mut terms = vary::with_other_families(&self.space, term);
        if tier != Tier::Heavy {
            terms.extend(vary::with_other_stages(&mut self.space, term));
        }
        terms.iter().map(|term| self.ranker.rank(term)).filter(|entry| entry.tier == tier).collect()
    }

    fn list_next_size(&mut self) -> bool {
        let programs = self.sizes.next().map(|size| match &self.sketch {
            Some(sketch) => self.space.completions(sketch, &self.goal, size),
            None => self.space.programs(&self.goal, size),
        });
        let Some(Ok(programs)) = programs else {
            self.sizes.by_ref().for_each(drop);
            return false;
        };
        let mut entries: Vec<Entry> = programs.iter().rev().map(|term| self.ranker.rank(term)).collect();
        entries.retain(|entry| entry.tier != Tier::Heavy || entry.complexity <= self.heavy_limit);
        let place = |entry: &Entry| self.guide.as_ref().map_or(entry.complexity, |guide| guide.place(entry));
        let mut placed: Vec<(f64, Entry)> = entries.into_iter().map(|entry| (place(&entry), entry)).collect();
        placed.append(&mut self.waiting);
        placed.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.waiting = placed;
        true
    }
}
