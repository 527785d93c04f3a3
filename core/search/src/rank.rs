//! How complex a program is, and how much it costs to try.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use houdini_lang::{Expr, Head, Law, Operator, Scope, Term, Type, lower};

use crate::{Abstraction, Winner, likelihood::Course};

/// From this many multiply-adds an element, a fresh module counts as perception.
const PERCEPTION: usize = 200_000;
/// What a fresh module counts for if it squeezes a wide answer through one number.
const BOTTLENECK: f64 = 3.0;
/// What each part of a formula counts for. One of a dozen parts is then as simple as the smallest network.
const FORMULA_PART: f64 = 0.2;
/// What the weights of a fine-tuned copy count for, against new ones.
const TUNED: f64 = 0.75;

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
    /// What its modules are trained in, if not in the program itself.
    pub course: Option<Course>,
    /// Whether the data suggested it, and it did not just come up in turn.
    pub is_suggested: bool,
}

pub(crate) struct Ranker<'a> {
    scope: Scope<'a>,
    goal: Type,
    /// The subprograms of earlier winners. Each counts as one node, having proved itself.
    idioms: HashSet<String>,
    /// The largest is first. Each counts as one node too.
    abstractions: Vec<Abstraction>,
    /// The weights and the work of a fresh module.
    modules: HashMap<Term, (usize, usize)>,
}

impl<'a> Ranker<'a> {
    pub fn new(scope: Scope<'a>, goal: Type, winners: &[Winner], abstractions: &[Abstraction]) -> Self {
        let idioms = winners.iter().flat_map(|winner| winner.program.root.nodes()).map(Expr::to_string).collect();
        let mut abstractions = abstractions.to_vec();
        abstractions.sort_by_key(|abstraction| Reverse(abstraction.body.nodes().len()));
        Self { scope, goal, idioms, abstractions, modules: HashMap::new() }
    }

    pub fn rank(&mut self, term: &Arc<Term>) -> Entry {
        let fresh = term.nodes().into_iter().filter(|node| node.fresh);
        let tier =
            fresh.map(|module| if self.measure(module).1 >= PERCEPTION { Tier::Heavy } else { Tier::Light }).max();
        let recurrence = self.recurrence(term, false, &|node| node.fresh);
        Entry {
            term: term.clone(),
            tier: tier.unwrap_or(Tier::Frozen),
            complexity: self.description(term) + recurrence,
            recurrence,
            course: None,
            is_suggested: false,
        }
    }

    fn description(&mut self, term: &Term) -> f64 {
        let may_be_idiom = || !self.idioms.is_empty() && term.nodes().iter().all(|node| !node.fresh);
        if matches!(term.head, Head::Library(_)) || may_be_idiom() && self.idioms.contains(&term.to_string()) {
            return 1.0;
        }
        if let Head::Formula(formula) = &term.head {
            return 1.0 + FORMULA_PART * formula.parts().count() as f64;
        }
        if let Some((fillings, rest)) = self.abstractions.iter().find_map(|abstraction| abstraction.split(term)) {
            let parts: f64 = fillings.into_iter().chain(rest).map(|part| self.description(part)).sum();
            return 1.0 + f64::from(rest.is_some()) + parts;
        }
        if let Head::Tuned(_) = term.head {
            return 1.0 + TUNED * self.cost_of_weights(term);
        }
        let rarity = self.scope.operator(&term.head).map_or(0, |operator| operator.rarity) as f64;
        let is_bottleneck = term.fresh && term.ty.output().width() == 1 && self.goal.output().width() > 2;
        1.0 + rarity
            + f64::from(is_bottleneck) * BOTTLENECK
            + if term.fresh { self.cost_of_weights(term) } else { 0.0 }
            + term.arguments.iter().map(|argument| self.description(argument)).sum::<f64>()
    }

    /// A learned step that feeds on its own results tends to fail on longer inputs, so its weights count again.
    pub fn recurrence(&mut self, term: &Term, in_loop: bool, is_learned: &dyn Fn(&Term) -> bool) -> f64 {
        let loops = |operator: &Operator| operator.reads_order() || operator.obeys(Law::Iterates);
        let in_loop = in_loop || self.scope.operator(&term.head).is_some_and(loops);
        let own = if in_loop && is_learned(term) { self.cost_of_weights(term) } else { 0.0 };
        own + term.arguments.iter().map(|argument| self.recurrence(argument, in_loop, is_learned)).sum::<f64>()
    }

    fn cost_of_weights(&mut self, term: &Term) -> f64 {
        (self.measure(term).0.max(1) as f64).log2() / 3.0
    }

    fn measure(&mut self, module: &Term) -> (usize, usize) {
        *self.modules.entry(module.clone()).or_insert_with(|| {
            // A module that fails to lower is reported when its turn comes.
            let graph = lower(module, &self.scope).map(|lowered| lowered.graph).unwrap_or_default();
            let work = (0..graph.nodes().len()).map(|id| graph.work(id)).sum();
            // A frozen dense module has about one weight for each multiply-add.
            (if module.fresh { graph.trained_weights() } else { work }, work)
        })
    }
}
