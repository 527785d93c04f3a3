//! The order in which programs are tried: by the cost of training them, and then simplest first.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use houdini_lang::{Expr, Head, Law, Operator, Program, Scope, Term, Type, lower};

use crate::{Space, vary};

/// From this many multiply-adds an element, a fresh module counts as perception.
const PERCEPTION: usize = 200_000;
/// How many programs are ranked before any is tried. Ranking is far cheaper than training.
const LOOKAHEAD: usize = 3_000;
/// Programs are listed up to this size, beyond what a sketch spells out.
const LARGEST: usize = 12;

/// Each program that trains perception costs seconds to rule out. This much more complexity leaves room for an LSTM after it.
const HEAVY_REACH: f64 = 10.0;
/// What a fresh module counts for if it squeezes a wide answer through one number.
const BOTTLENECK: f64 = 3.0;

/// How much a program costs to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    /// There is nothing to train.
    Frozen,
    /// Small modules are trained, after any frozen prefix.
    Light,
    /// Perception is trained.
    Heavy,
}

/// A program that is waiting its turn.
pub(crate) struct Entry {
    pub term: Arc<Term>,
    pub tier: Tier,
    /// Roughly a description length: nodes and their rarity, plus a third of the bits in each fresh module's number of weights.
    pub complexity: f64,
    /// The part of that which is for fresh modules inside loops.
    pub recurrence: f64,
}

pub(crate) struct Queue<'a> {
    space: Space<'a>,
    scope: Scope<'a>,
    goal: Type,
    sketch: Option<Expr>,
    /// The subprograms of earlier winners. Each counts as one node, having proved itself.
    idioms: HashSet<String>,
    /// The weights and the work of a fresh module.
    modules: HashMap<Term, (usize, usize)>,
    /// The simplest is last.
    waiting: Vec<Entry>,
    sizes: std::ops::RangeInclusive<usize>,
    /// No program that trains perception is listed above this complexity.
    heavy_limit: f64,
}

impl<'a> Queue<'a> {
    pub fn new(space: Space<'a>, scope: Scope<'a>, goal: Type, sketch: Option<Expr>, winners: &[Program]) -> Self {
        let spelled_out = sketch.as_ref().map_or(0, |sketch| sketch.nodes().len() - 1);
        let idioms = winners.iter().flat_map(|winner| winner.root.nodes()).map(Expr::to_string).collect();
        let sizes = 1..=spelled_out + LARGEST;
        let mut queue = Self {
            space,
            scope,
            goal,
            sketch,
            idioms,
            modules: HashMap::new(),
            waiting: Vec::new(),
            sizes,
            heavy_limit: f64::INFINITY,
        };
        while queue.waiting.len() < LOOKAHEAD && queue.list_next_size() {}
        queue
    }

    /// Drops the programs that train perception and are far more complex than the simplest that does.
    pub fn keep_perception_simple(&mut self) {
        let simplest = self.waiting.iter().rfind(|entry| entry.tier == Tier::Heavy).map(|entry| entry.complexity);
        self.heavy_limit = simplest.map_or(f64::INFINITY, |simplest| simplest + HEAVY_REACH);
        self.waiting.retain(|entry| entry.tier != Tier::Heavy || entry.complexity <= self.heavy_limit);
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn has(&self, tier: Tier) -> bool {
        self.waiting.iter().any(|entry| entry.tier == tier)
    }

    /// The simplest program of a tier that has not been handed out.
    pub fn pop(&mut self, tier: Tier) -> Option<Entry> {
        let entry = self.waiting.remove(self.waiting.iter().rposition(|entry| entry.tier == tier)?);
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
        terms.iter().map(|term| self.rank(term)).filter(|entry| entry.tier == tier).collect()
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
        let mut entries: Vec<Entry> = programs.iter().rev().map(|term| self.rank(term)).collect();
        entries.retain(|entry| entry.tier != Tier::Heavy || entry.complexity <= self.heavy_limit);
        entries.append(&mut self.waiting);
        entries.sort_by(|a, b| b.complexity.total_cmp(&a.complexity));
        self.waiting = entries;
        true
    }

    fn rank(&mut self, term: &Arc<Term>) -> Entry {
        let fresh = term.nodes().into_iter().filter(|node| node.fresh);
        let tier =
            fresh.map(|module| if self.measure(module).1 >= PERCEPTION { Tier::Heavy } else { Tier::Light }).max();
        let recurrence = self.recurrence(term, false);
        Entry {
            term: term.clone(),
            tier: tier.unwrap_or(Tier::Frozen),
            complexity: self.description(term) + recurrence,
            recurrence,
        }
    }

    fn description(&mut self, term: &Term) -> f64 {
        let may_be_idiom = || !self.idioms.is_empty() && term.nodes().iter().all(|node| !node.fresh);
        if matches!(term.head, Head::Library(_)) || may_be_idiom() && self.idioms.contains(&term.to_string()) {
            return 1.0;
        }
        let rarity = self.scope.operator(&term.head).map_or(0, |operator| operator.rarity) as f64;
        let is_bottleneck = term.fresh && term.ty.output().width() == 1 && self.goal.output().width() > 2;
        1.0 + rarity
            + f64::from(is_bottleneck) * BOTTLENECK
            + self.cost_of_weights(term)
            + term.arguments.iter().map(|argument| self.description(argument)).sum::<f64>()
    }

    /// A learned step that feeds on its own results tends to fail on longer inputs, so its weights count again.
    fn recurrence(&mut self, term: &Term, in_loop: bool) -> f64 {
        let loops = |operator: &Operator| operator.reads_order() || operator.obeys(Law::Iterates);
        let in_loop = in_loop || self.scope.operator(&term.head).is_some_and(loops);
        let own = if in_loop { self.cost_of_weights(term) } else { 0.0 };
        own + term.arguments.iter().map(|argument| self.recurrence(argument, in_loop)).sum::<f64>()
    }

    fn cost_of_weights(&mut self, term: &Term) -> f64 {
        if term.fresh { (self.measure(term).0.max(1) as f64).log2() / 3.0 } else { 0.0 }
    }

    fn measure(&mut self, module: &Term) -> (usize, usize) {
        *self.modules.entry(module.clone()).or_insert_with(|| {
            // A module that fails to lower is reported when its turn comes.
            let graph = lower(module, &self.scope).map(|lowered| lowered.graph).unwrap_or_default();
            (graph.trained_weights(), (0..graph.nodes().len()).map(|id| graph.work(id)).sum())
        })
    }
}
