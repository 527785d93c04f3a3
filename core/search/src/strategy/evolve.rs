//! Evolution, with elitism and inherited weights.
//!
//! Programs with nothing to train are a hundred times cheaper to try, so they have a large population of their own. The best
//! of them also breed with those that learn.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use houdini_lang::Term;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::breed::Breeder;
use crate::{Grammar, Lab, Plan, Probed, Space, Strategy, register_strategy, run::SOLVED};

/// How many survive a generation, and how many children it has: of frozen programs, and of those that learn.
const SIZES: [(usize, usize); 2] = [(64, 128), (8, 14)];
/// How many steps a child trains for, on top of what it inherits.
const STEPS: usize = 80;
/// How many of the best that learn go on training as they are, so that a child's extra steps do not count as a gain.
const ELITE: usize = 2;
/// After this many generations with no gain, a population has levelled off.
const STALE: [usize; 2] = [8, 3];
/// A gain is this much in the logarithm of the loss, and each node costs this much.
const GAIN: f64 = 0.03;
const PARSIMONY: f64 = 0.015;
/// Frozen programs that leave more than this unexplained in their second generation are not worth breeding, but for a target.
const HOPELESS: f64 = 0.8;
/// A population has room for this many niches, at least.
const NICHES: usize = 4;
/// While a target is not met, the frozen programs start afresh until this many starts bring no gain.
const STARTS: usize = 2;
/// Frozen programs are bred again while their fitness is within this of those that learn.
const PROMISING: f64 = 1.0;
const LARGEST: usize = 25;
/// How often a child is bred, on average, before giving up on finding a new one.
const TRIES: usize = 12;

register_strategy!(Strategy { name: "evolve", summary: "breeds programs by typed mutation and crossover", explore });

fn explore(lab: &mut Lab<'_>) {
    let (mut evolution, is_timed) = (Evolution::new(lab), lab.options().time.is_some());
    while !lab.is_over() && (is_timed || lab.unexplained() > SOLVED) {
        let (gained, is_barren) = (evolution.epoch(lab), evolution.islands.iter().all(|island| island.is_barren));
        if is_barren || !gained && !is_timed {
            break;
        }
    }
}

pub(super) struct Evolution<'a> {
    islands: [Island<'a>; 2],
}

struct Island<'a> {
    breeder: Breeder<'a>,
    learns: bool,
    /// The fittest is first.
    population: Vec<Probed>,
    seen: HashSet<Arc<Term>>,
    record: f64,
    stale: usize,
    /// Whether its last generation found no new program to try.
    is_barren: bool,
}

impl<'a> Evolution<'a> {
    pub fn new(lab: &Lab<'a>) -> Self {
        let island = |grammar: Grammar<'a>, learns: bool| Island {
            breeder: Breeder { space: Space::new(grammar), random: ChaCha8Rng::seed_from_u64(lab.options().seed) },
            learns,
            population: Vec::new(),
            seen: HashSet::new(),
            record: f64::INFINITY,
            stale: 0,
            is_barren: false,
        };
        Self { islands: [island(lab.grammar().without_families(), false), island(lab.grammar().with_variants(), true)] }
    }

    /// Breeds frozen programs from new starts, each until they level off, for as long as that gains.
    pub fn recombine(&mut self, lab: &mut Lab<'_>) {
        let (mut record, mut fruitless) = (self.islands[0].record.min(HOPELESS.ln()), 0);
        while fruitless < if lab.options().target_error.is_some() { STARTS } else { 1 } {
            self.start_frozen(lab);
            let reached = self.islands[0].record;
            (record, fruitless) = if reached < record - GAIN { (reached, 0) } else { (record, fruitless + 1) };
        }
    }

    fn start_frozen(&mut self, lab: &mut Lab<'_>) {
        let frozen = &mut self.islands[0];
        let mut earlier = std::mem::take(&mut frozen.population);
        (frozen.record, frozen.stale) = (f64::INFINITY, 0);
        frozen.seen.clear();
        for generation in 0.. {
            let is_hopeless = generation > 1
                && lab.options().target_error.is_none()
                && frozen.population.first().is_none_or(|it| it.unexplained_shape > HOPELESS);
            if lab.is_over() || is_hopeless || frozen.stale >= STALE[0] {
                break;
            }
            // Those from earlier starts join only once the new one has found its own way.
            if frozen.stale == STALE[0] / 2 {
                frozen.population.append(&mut earlier);
            }
            frozen.generation(lab, &[]);
        }
    }

    /// Breeds both kinds until they level off, and trains the best to the end. Says whether the search gained by it.
    pub fn epoch(&mut self, lab: &mut Lab<'_>) -> bool {
        let before = lab.unexplained();
        self.islands[1].stale = self.islands[1].stale.min(STALE[1] - 1);
        while !lab.is_over() && self.islands[1].stale < STALE[1] {
            let leader = |island: &Island<'_>| island.population.first().map_or(f64::INFINITY, fitness);
            if leader(&self.islands[0]) <= leader(&self.islands[1]) + PROMISING {
                self.recombine(lab);
            }
            let [frozen, learning] = &mut self.islands;
            if !lab.is_over() {
                learning.generation(lab, &frozen.population[..frozen.population.len().min(ELITE)]);
            }
        }
        let learning = &self.islands[1];
        if !lab.is_over() {
            lab.enter(learning.population.iter().take(ELITE).map(|it| it.plan.clone()).collect());
        }
        lab.unexplained().ln() < before.ln() - GAIN
    }
}

impl Island<'_> {
    fn generation(&mut self, lab: &mut Lab<'_>, guests: &[Probed]) {
        let (survivors, count) = SIZES[usize::from(self.learns)];
        let mut children: Vec<Plan> = Vec::new();
        if self.population.is_empty() {
            // The many ways to put library modules in one outline would leave those that learn no variety.
            let (founders, mut outlines) = (if self.learns { count } else { count / 4 }, HashSet::new());
            let reused = |plan: &Plan| plan.nodes().iter().filter(|(_, node)| node.head.module().is_some()).count();
            let outline = |plan: &Plan| match reused(plan) {
                0 => plan.term().to_string(),
                modules => modules.to_string(),
            };
            let learns = self.learns;
            let varied = lab.simplest().filter(|plan| learns == has_weights(&plan.term()));
            let varied = varied.filter(|plan| !learns || outlines.insert(outline(plan)));
            children.extend(varied.filter(|plan| self.is_new(plan)).take(founders));
        }
        for _ in 0..TRIES * count {
            if children.len() >= count {
                break;
            }
            let child = self.breed(lab, guests).filter(|child| {
                let term = child.term();
                term.size() <= LARGEST && lab.fits_sketch(&term) && self.breeder.space.allows(&term)
            });
            children.extend(child.filter(|child| self.is_new(child)));
        }
        self.is_barren = children.is_empty();
        if self.learns {
            children.extend(self.population.drain(..ELITE.min(self.population.len())).map(|elite| elite.plan));
        }
        self.population.extend(lab.probe(children, STEPS));
        self.population.sort_by_cached_key(|member| (1e9 * fitness(member)) as i64);
        // Programs with much the same loss do much the same thing, and the smallest speaks for them. And no one way of
        // reading the input may crowd out the rest, since the answer may need two.
        let (mut losses, mut niches) = (HashSet::new(), HashMap::<String, usize>::new());
        self.population.retain(|member| {
            let count = niches.entry(first_module(&member.plan)).or_default();
            let is_kept =
                *count < survivors.div_ceil(NICHES) && losses.insert((300.0 * member.unexplained.ln()) as i64);
            *count += usize::from(is_kept);
            is_kept
        });
        self.population.truncate(survivors);
        let best = self.population.first().map_or(f64::INFINITY, fitness);
        (self.record, self.stale) = if best < self.record - GAIN { (best, 0) } else { (self.record, self.stale + 1) };
    }

    fn is_new(&mut self, plan: &Plan) -> bool {
        let term = plan.term();
        has_weights(&term) == self.learns && self.seen.insert(term)
    }

    /// A child of two members that each won a tournament, or now and then a random program.
    fn breed(&mut self, lab: &Lab<'_>, guests: &[Probed]) -> Option<Plan> {
        let (random, population) = (&mut self.breeder.random, &self.population);
        let mut pick = || match guests.choose(random).filter(|_| population.is_empty() || random.random_ratio(1, 3)) {
            None if !population.is_empty() => {
                population.get((0..3).map(|_| random.random_range(..population.len())).min()?)
            }
            guest => guest,
        };
        match (pick(), pick(), random.random_range(0..16)) {
            (Some(parent), Some(mate), 1..) => self.breeder.child(&parent.plan, &mate.plan),
            _ => {
                let slack = self.breeder.random.random_range(0..6);
                self.breeder.sample(lab.goal(), slack).map(Plan::straightened)
            }
        }
    }
}

fn has_weights(term: &Term) -> bool {
    term.nodes().iter().any(|node| node.fresh)
}

/// The first leaf that is a module.
fn first_module(plan: &Plan) -> String {
    let is_module = |node: &&Plan| node.fresh || node.head.module().is_some();
    plan.nodes().into_iter().map(|(_, node)| node).find(is_module).map(|it| it.term().to_string()).unwrap_or_default()
}

/// Lower is fitter. Most of it is for the shape of the answers, which a later stage can still scale.
fn fitness(member: &Probed) -> f64 {
    let loss = 0.9 * member.unexplained_shape + 0.1 * member.unexplained.min(1.0);
    (loss + 1e-9).ln() + PARSIMONY * member.complexity
}
