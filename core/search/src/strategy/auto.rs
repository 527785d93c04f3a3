//! The default: enumeration where it can cover the space, and evolution beside it where it cannot.

use super::evolve::Evolution;
use crate::{Grammar, Lab, Space, Strategy, register_strategy, select::GOOD};

/// A space is large if it has more than this many programs up to this size.
const LARGE: (u128, usize) = (3_000, 9);
/// Fewer modules than this make few programs that enumeration and the search for rules would miss.
const FEWEST_MODULES: usize = 3;

pub(super) const AUTO: Strategy =
    Strategy { name: "auto", summary: "enumerates, and also evolves where the space is large", explore };

register_strategy!(AUTO);

fn explore(lab: &mut Lab<'_>) {
    let (options, mut evolution) = (lab.options(), None);
    let wants_more = |lab: &Lab<'_>| !lab.is_over() && (lab.unexplained() > GOOD || options.target_error.is_some());
    // Programs with nothing to train cost a millisecond each, so a large space of them goes first.
    if options.is_free() && lab.grammar().scope().modules.len() >= FEWEST_MODULES {
        lab.score_frozen();
        if wants_more(lab) && is_large(lab, lab.grammar().without_families()) {
            evolution.get_or_insert_with(|| Evolution::new(lab)).recombine(lab);
        }
    }
    let mut may_evolve = None;
    while lab.enumerate() {
        if options.is_free() && *may_evolve.get_or_insert_with(|| is_large(lab, lab.grammar())) {
            evolution.get_or_insert_with(|| Evolution::new(lab)).epoch(lab);
        }
    }
}

fn is_large(lab: &Lab<'_>, grammar: Grammar<'_>) -> bool {
    let (mut space, mut count) = (Space::new(grammar), 0);
    (1..=LARGE.1).any(|size| {
        count += space.count(lab.goal(), size);
        count > LARGE.0
    })
}
