//! What a task's data looks like, in a form that compares across tasks: how well each of a few small programs fits it.
//!
//! Those programs all read one number of each item, the one that seems to bear most on the targets.

use std::sync::Arc;

use houdini_data::Examples;
use houdini_lang::{
    Atom, Head, Module, Scope, Term, Type, check,
    ir::{Array, Graph},
    lower,
};

use crate::{
    Grammar, Space, Trainer,
    plan::piped,
    probe::{columns_of, pooled, rated},
    rules::some_of,
    symbolic::{agreement, coefficients, each},
};

/// How many programs a profile is made with, and their largest size.
const GAUGES: (usize, usize) = (32, 7);
/// About how many positions they are run on.
const POSITIONS: usize = 2_500;
/// Longer examples make loops too slow for a glance, and wider items have too many directions.
const LARGEST: (usize, usize) = (64, 128);

/// The share of the targets' variance that each of a fixed list of programs explains.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// A hash of the programs' texts. Only profiles with the same one can be compared.
    pub gauges: String,
    /// The share for each program, as a percentage of the largest.
    pub fits: Vec<u8>,
}

impl Profile {
    /// The squared distance to another, if they compare.
    pub(crate) fn distance(&self, other: &Self) -> Option<f64> {
        let squares = self.fits.iter().zip(&other.fits).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2));
        (self.gauges == other.gauges && !self.fits.is_empty()).then(|| squares.sum())
    }
}

/// Takes the profiles of a task's targets, and of what any program would make of the same items.
pub(crate) struct Profiler<'a> {
    /// The programs with nothing to train, from a number for each element to a number for each target.
    pub space: Space<'a>,
    pub goal: Type,
    examples: Examples,
    reader: Module,
    gauges: (String, Vec<Vec<f64>>),
}

impl<'a> Profiler<'a> {
    /// There is none unless the examples are short structures, of items that something can read.
    pub fn new(scope: Scope<'a>, train: &Examples, seed: u64, trainer: &mut dyn Trainer) -> Option<Self> {
        let (input, examples) = (train.data().input(), some_of(train, POSITIONS, seed));
        if input.layers().len() != 1 || examples.is_empty() || examples.items().count() > LARGEST.0 * examples.len() {
            return None;
        }
        let gives_a_number = |module: &&Module| {
            matches!(module.ty.inputs(), [item] if input.payload().stands_for(item)) && module.ty.output().width() == 1
        };
        let mut readers: Vec<Module> = scope.modules.iter().filter(gives_a_number).cloned().collect();
        readers.extend(best_direction(&examples));
        let best = *rated(Scope { modules: &readers, ..scope }, &examples, trainer).first()?;
        let reader = Module { ty: Type::function(input.payload().clone(), Type::real(1)), ..readers.swap_remove(best) };

        let goal = Type::function(input.around(1, Type::real(1)), input.around(train.targets().depth(), Type::real(1)));
        let grammar = Grammar::new(Scope { modules: &[], ..scope }, &goal).without_families().with_size_loops(false);
        let mut space = Space::new(grammar.without_views(train.data().empty_views()));
        let listed = (1..=GAUGES.1).flat_map(|size| space.programs(&goal, size).unwrap_or_default().to_vec());
        let gauges: Vec<Arc<Term>> = listed.take(GAUGES.0).collect();
        let texts: String = gauges.iter().map(|gauge| format!("{gauge} : {goal}\n")).collect();
        let mut this = Self { space, goal, examples, reader, gauges: Default::default() };
        this.gauges = (blake3::hash(texts.as_bytes()).to_hex()[..8].into(), this.answers(&gauges, trainer));
        Some(this)
    }

    /// The profile of the task itself.
    pub fn of_targets(&self) -> Profile {
        self.of(&columns_of(&self.examples))
    }

    /// The profile that the task would have with these columns of targets.
    pub fn of(&self, targets: &[Vec<f64>]) -> Profile {
        let fit = |gauge: &Vec<f64>| targets.iter().map(|column| agreement(gauge, column)).sum::<f64>();
        let fits: Vec<f64> = self.gauges.1.iter().map(fit).collect();
        let best = fits.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        Profile { gauges: self.gauges.0.clone(), fits: fits.iter().map(|fit| (100.0 * fit / best) as u8).collect() }
    }

    /// The share of the targets' variance that a program's answers leave, after the best scale and shift.
    pub fn unexplained(&self, answers: &[f64]) -> f64 {
        let targets = columns_of(&self.examples);
        1.0 - targets.iter().map(|column| agreement(answers, column)).sum::<f64>() / targets.len() as f64
    }

    /// What each program of the space makes of the examples. One that fails gives nothing.
    pub fn answers(&self, programs: &[Arc<Term>], trainer: &mut dyn Trainer) -> Vec<Vec<f64>> {
        let scope = Scope { modules: std::slice::from_ref(&self.reader), ..self.space.grammar().scope() };
        let ty = Type::function(self.examples.data().input(), self.goal.inputs()[0].clone());
        let reading = check(&each(Head::Library(self.reader.name.clone()).into(), 1).into(), Some(&ty), &scope);
        let reading = reading.ok().map(Arc::new);
        let graph = |program: &Arc<Term>| Some(lower(&piped(reading.as_ref()?, program), &scope).ok()?.graph);
        let graphs: Vec<Option<Graph>> = programs.iter().map(graph).collect();
        let mut answers = trainer.predict(&graphs.iter().flatten().collect::<Vec<_>>(), &self.examples).into_iter();
        let mut next = |graph: &Option<Graph>| graph.as_ref().and_then(|_| answers.next()?.ok()).unwrap_or_default();
        graphs.iter().map(|graph| next(graph).into_iter().map(f64::from).collect()).collect()
    }
}

/// The module that projects an item on the direction along which the targets grow, centred on the items' mean.
fn best_direction(examples: &Examples) -> Option<Module> {
    let (input, pool) = (examples.data().input(), examples.data().pool());
    let Type::Tensor(Atom::Real | Atom::Bool, shape) = input.payload() else { return None };
    let [width] = Some(&shape[..]).filter(|shape| shape[0] <= LARGEST.1)? else { return None };
    let (_, items) = pool.gather(0, &examples.items().collect::<Vec<_>>());
    let summaries = pooled(&items, &input, examples);
    let stride = summaries.len() / width;
    let means: Vec<Vec<f64>> = summaries.into_iter().skip(stride / 2).step_by(stride).collect();
    let weights: Vec<f32> = coefficients(&means, columns_of(examples).last()?).iter().map(|&it| it as f32).collect();
    let total: f32 = items.iter().zip(weights.iter().cycle()).map(|(value, weight)| value * weight).sum();
    let bias = -total / (items.len() / width).max(1) as f32;
    Module::of_layer("direction", input.payload(), Array::new(&[1, *width], weights), Array::new(&[1], [bias])).ok()
}
