//! NEAR (Shah et al., 2020): each way to fill a hole is trained, with neural modules in the holes that it leaves.

use houdini_lang::Registry;

use super::unfold::{Fillings, best_first, cost};
use crate::{Lab, Plan, Probed, Strategy, register_strategy};

/// The steps of each round. The better third goes on from one to the next.
const ROUNDS: [usize; 3] = [15, 45, 135];
/// How many go on at least.
const FEWEST: usize = 4;

register_strategy!(Strategy {
    name: "near",
    summary: "fills holes one at a time, guided by the loss of neural modules in the rest",
    explore: |lab| best_first(lab, lab.grammar().scope().registry.clone(), train_each),
});

fn train_each(
    lab: &mut Lab<'_>,
    registry: &Registry,
    parent: &Plan,
    path: &[usize],
    fillings: Fillings,
) -> Vec<Probed> {
    let (mut running, mut children): (Vec<Plan>, _) =
        (fillings.all().map(|it| parent.with(path, it)).collect(), Vec::new());
    for (round, steps) in ROUNDS.into_iter().enumerate() {
        let mut probed = lab.probe_with(registry, running, steps);
        probed.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        let kept = if round + 1 < ROUNDS.len() { probed.len().div_ceil(3).max(FEWEST).min(probed.len()) } else { 0 };
        running = probed.drain(..kept).map(|it| it.plan).collect();
        children.extend(probed);
    }
    children
}
