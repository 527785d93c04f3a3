//! The programs that are one edit away from a good one. They reach sizes that listing cannot.

use std::{collections::HashSet, sync::Arc};

use houdini_lang::{COMPOSE, Head, OperatorKind, Term, Type};

use crate::{Plan, Space, laws::Laws};

/// How much larger than what it replaces a new stage may be. An inserted stage replaces one node.
const GROWTH: usize = 3;

/// `term` with another family in place of one fresh module, or in place of all that it fits.
pub(crate) fn with_other_families(space: &Space<'_>, term: &Arc<Term>) -> Vec<Arc<Term>> {
    let grammar = space.grammar();
    let fresh = term.nodes().iter().filter(|node| node.fresh).count();
    let mut variations = Vec::new();
    for family in grammar.scope().registry.operators().filter(|operator| operator.kind == OperatorKind::Family) {
        for chosen in (0..fresh).map(Some).chain([None]) {
            let mut positions = 0..;
            variations.push(rewrite(term, &mut |module| {
                let is_chosen = chosen.is_none() || positions.next() == chosen;
                let uses = grammar.uses_of(family, None, &module.ty).into_iter();
                uses.filter(|it| is_chosen && !it.takes_reduction && !it.reads_numbering).map(|it| it.head).next()
            }));
        }
    }
    variations.retain(|variation| variation != term);
    variations
}

/// `term` with each of its library modules in turn replaced by a copy that goes on training.
pub(crate) fn with_tuned_copies(term: &Term) -> Vec<Arc<Term>> {
    let plan = Plan::from(term);
    let tuned = |(path, node): (Vec<usize>, &Plan)| {
        let Head::Library(name) = &node.head else { return None };
        Some(plan.with(&path, Plan { head: Head::Tuned(name.clone()), fresh: true, ..node.clone() }).term())
    };
    plan.nodes().into_iter().filter_map(tuned).collect()
}

fn rewrite(term: &Term, new_head: &mut dyn FnMut(&Term) -> Option<Head>) -> Arc<Term> {
    let head = term.fresh.then(|| new_head(term)).flatten().unwrap_or_else(|| term.head.clone());
    let arguments = term.arguments.iter().map(|argument| rewrite(argument, new_head)).collect();
    Arc::new(Term { head, fresh: term.fresh, ty: term.ty.clone(), arguments })
}

/// `term` with a stage inserted, or with one or two stages replaced, smallest new part first.
///
/// Each place gets the first program of each outline, so that no one operator fills the race.
pub(crate) fn with_other_stages(space: &mut Space<'_>, term: &Arc<Term>) -> Vec<Arc<Term>> {
    let (stages, laws) = (stages_of(term), Laws(space.grammar().scope()));
    let type_at = |cut: usize| stages.get(cut).map_or(term.ty.output(), |stage| &stage.ty.inputs()[0]).clone();
    let places = (0..=2).flat_map(|length| (length..=stages.len()).map(move |end| end - length..end));
    let (mut variations, mut outlines) = (Vec::new(), HashSet::new());
    for place in places {
        let ty = Type::function(type_at(place.start), type_at(place.end));
        let replaced = stages[place.clone()].iter().map(|stage| stage.size()).max().unwrap_or(1);
        for size in 1..=(replaced + GROWTH - 1).min(2 * GROWTH) {
            for part in space.programs(&ty, size).unwrap_or_default().iter() {
                let new = stages_of(part);
                let outline: Vec<_> = new.iter().map(|stage| (stage.head.clone(), is_fresh(stage))).collect();
                let variation = joined(laws, &[&stages[..place.start], &new, &stages[place.end..]].concat());
                let variation =
                    variation.filter(|variation| variation != term && outlines.insert((place.clone(), outline)));
                // A stage that learns can do what a fixed one of its kind does, and more.
                variations.extend(variation.map(|variation| (new.len(), !is_fresh(part), size, variation)));
            }
        }
    }
    variations.sort_by_key(|(stages, is_fixed, size, _)| (*stages, *is_fixed, *size));
    variations.into_iter().map(|(.., variation)| variation).collect()
}

fn is_fresh(term: &Term) -> bool {
    term.nodes().iter().any(|node| node.fresh)
}

fn stages_of(term: &Arc<Term>) -> Vec<Arc<Term>> {
    if term.head.is_pipe() { term.arguments.iter().flat_map(stages_of).collect() } else { vec![term.clone()] }
}

/// The pipeline of these stages, unless it is redundant.
fn joined(laws: Laws<'_>, stages: &[Arc<Term>]) -> Option<Arc<Term>> {
    let (first, rest) = stages.split_first()?;
    if rest.is_empty() {
        return Some(first.clone());
    }
    let (head, arguments) = (Head::Operator(COMPOSE.into(), None), vec![first.clone(), joined(laws, rest)?]);
    let ty = Type::function(first.ty.inputs()[0].clone(), arguments[1].ty.output().clone());
    (!laws.is_redundant(&head, &ty, &arguments)).then(|| Arc::new(Term { head, fresh: false, ty, arguments }))
}
