//! Learning which productions suit a task, after DeepCoder. It only ever reorders the programs.
//!
//! The lessons are the library's solved tasks, and programs that are sampled and run on this task's own items. Each counts by
//! how near its profile is to the task's, and by how well it fits the task's targets when it is tried.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use houdini_lang::{Expr, Head, OperatorKind, Scope, check};
use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::{Profile, Trainer, Winner, profile::Profiler, rank::Entry};

/// With fewer solved tasks of the same structure, the simplest program is still the best guess.
const FEWEST_TASKS: usize = 3;
/// How many programs of each size are sampled, and the largest size.
const DREAMS: (usize, usize) = (24, 7);
/// A solved task counts for this many sampled programs, which have none of its noise and may be of no use to anyone.
const SOLVED_WEIGHT: f64 = 8.0;
/// A lesson's weight falls by e for each time that it is as far away as the one of this rank.
const NEIGHBOURS: usize = 2;
/// A program that is tried on the task counts by this inverse power of the variance that it leaves, and all of them for this share.
const SHARPNESS: i32 = 12;
const TRIALS_SHARE: f64 = 0.75;
/// No production is thought less likely than this, or more likely than 1 less this.
const DOUBT: f64 = 0.03;

pub(crate) struct Guide {
    /// For each production: how much less likely a program is for having it, in nats.
    costs: BTreeMap<String, f64>,
    /// The names of the operators that take no part: fresh modules, which fill whatever is left.
    families: BTreeSet<String>,
}

impl Guide {
    pub fn learn(
        profiler: &mut Profiler<'_>,
        profile: &Profile,
        winners: &[Winner],
        scope: Scope<'_>,
        seed: u64,
        trainer: &mut dyn Trainer,
    ) -> Option<Self> {
        let lesson =
            |winner: &Winner| Some((profile.distance(&winner.profile)?, SOLVED_WEIGHT, winner.program.root.clone()));
        let mut lessons: Vec<(f64, f64, Expr)> = winners.iter().filter_map(lesson).collect();
        if lessons.len() < FEWEST_TASKS {
            return None;
        }
        let (mut random, mut dreams) = (ChaCha8Rng::seed_from_u64(seed), Vec::new());
        for size in 1..=DREAMS.1 {
            let programs = profiler.space.programs(&profiler.goal, size).unwrap_or_default();
            dreams.extend(programs.sample(&mut random, DREAMS.0).cloned());
        }
        let bare = Scope { modules: &[], ..scope };
        let solved = winners.iter().filter_map(|winner| check(&winner.program, Some(&profiler.goal), &bare).ok());
        let (sampled, mut trials) = (dreams.len(), Vec::new());
        dreams.extend(solved.map(Arc::new));
        for (at, (program, answers)) in dreams.iter().zip(profiler.answers(&dreams, trainer)).enumerate() {
            let weight = if at < sampled { 1.0 } else { SOLVED_WEIGHT };
            trials.push((weight * profiler.unexplained(&answers).max(1e-3).powi(-SHARPNESS), program.to_expr()));
            let distance = profile.distance(&profiler.of(&[answers])).filter(|_| at < sampled);
            lessons.extend(distance.map(|distance| (distance, weight, program.to_expr())));
        }
        lessons.sort_by(|a, b| a.0.total_cmp(&b.0));

        let families = scope.registry.operators().filter(|operator| operator.kind == OperatorKind::Family);
        let mut this = Self { costs: BTreeMap::new(), families: families.map(|it| it.name.clone()).collect() };
        let (reach, mut votes) = (lessons[NEIGHBOURS].0 + 1.0, BTreeMap::<String, f64>::new());
        let near = lessons.into_iter().map(|(distance, weight, program)| (weight * (-distance / reach).exp(), program));
        for (share, voters) in [(1.0 - TRIALS_SHARE, near.collect()), (TRIALS_SHARE, trials)] {
            let total: f64 = voters.iter().map(|(weight, _): &(f64, Expr)| weight).sum();
            for (weight, program) in &voters {
                this.productions(program)
                    .into_iter()
                    .for_each(|it| *votes.entry(it).or_default() += share * weight / total);
            }
        }
        this.costs = votes.into_iter().map(|(production, share)| (production, cost(share))).collect();
        Some(this)
    }

    /// A program's place in the order: its complexity, and how unlikely its productions are.
    pub fn place(&self, entry: &Entry) -> f64 {
        let productions = self.productions(&entry.term.to_expr());
        entry.complexity + productions.iter().map(|it| self.costs.get(it).copied().unwrap_or(cost(0.0))).sum::<f64>()
    }

    /// Each operator over structure, with any primitive that it takes first. What reads the items is left to the search.
    fn productions(&self, program: &Expr) -> BTreeSet<String> {
        let name = |node: &Expr| match &node.head {
            Head::Operator(name, _) if !self.families.contains(name) && !node.head.is_pipe() => Some(name.clone()),
            _ => None,
        };
        let mut productions = BTreeSet::new();
        let mut waiting = vec![program];
        while let Some(node) = waiting.pop() {
            let step = node.arguments.first().filter(|first| first.arguments.is_empty()).and_then(name);
            let is_reading = step.is_none() && node.arguments.len() == 1 && std::ptr::eq(node, first_stage(program));
            productions
                .extend(name(node).filter(|_| !is_reading).map(|own| format!("{own}({})", step.unwrap_or_default())));
            waiting.extend(node.arguments.iter().filter(|it| node.head.is_pipe() || !it.arguments.is_empty()));
        }
        productions
    }
}

fn first_stage(program: &Expr) -> &Expr {
    if program.head.is_pipe() { first_stage(&program.arguments[0]) } else { program }
}

/// The log-odds against a production that this share of the lessons have.
fn cost(share: f64) -> f64 {
    let share = share.clamp(DOUBT, 1.0 - DOUBT);
    ((1.0 - share) / share).ln()
}
