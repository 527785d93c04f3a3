//! Programs whose answer is the mean of a distribution, and which train by the likelihood of that distribution.
//!
//! Squared error says only whether an answer is too high or too low. A likelihood says which values are possible.

use std::{collections::BTreeSet, sync::Arc};

use houdini_data::{Examples, Metric};
use houdini_lang::{Atom, Column, Expr, Formula, Head, Part, Scope, Term, Type, check, ir::Graph, lower};

use crate::{
    Grammar,
    symbolic::{each, pipe, tidied},
};

/// How many values an element may stand for.
const MOST_VALUES: usize = 16;
const LARGEST_SUM: f32 = 2_048.0;

/// A graph that a program's modules are trained in.
#[derive(Clone)]
pub(crate) struct Course {
    pub graph: Arc<Graph>,
    /// If the graph gives a distribution over the targets' values, those values in rising order.
    pub levels: Option<Arc<[f32]>>,
}

/// Such programs as the training targets suggest, each with its course.
pub(crate) fn proposals(scope: Scope<'_>, train: &Examples) -> Vec<(Arc<Term>, Course)> {
    let (input, targets) = (train.data().input(), train.targets());
    let build = |(program, training, levels): (Expr, Expr, Vec<f32>)| {
        let typed =
            |program: Expr, output| check(&program.into(), Some(&Type::function(input.clone(), output)), &scope).ok();
        let training = typed(training, input.around(targets.depth(), Type::class(levels.len())))?;
        let course = Course { graph: lower(&training, &scope).ok()?.graph.into(), levels: Some(levels.into()) };
        Some((typed(program, targets.ty().clone())?.into(), course))
    };
    let proposal = match train.data().depth() - targets.depth() {
        _ if *targets.ty().payload() != Type::real(1) => None,
        0 => few_levels(scope, train),
        1 if targets.depth() == 0 => sum_of_classes(scope, train),
        _ => None,
    };
    proposal.and_then(build).into_iter().collect()
}

/// The usual fresh module from an item to `output`.
fn module(scope: Scope<'_>, train: &Examples, output: Type) -> Option<Expr> {
    let ty = Type::function(train.data().pool().ty().clone(), output.clone());
    let production = Grammar::new(scope, &ty).productions(&ty).into_iter().find(|production| production.fresh)?;
    Some(Expr { output: Some(output), ..production.head.into() })
}

fn known(train: &Examples) -> impl Iterator<Item = f32> {
    train.each_target().flatten().copied().filter(|target| !target.is_nan())
}

/// Targets that take only a few values: an item's class is one of them.
fn few_levels(scope: Scope<'_>, train: &Examples) -> Option<(Expr, Expr, Vec<f32>)> {
    let distinct: BTreeSet<u32> = known(train).map(|target| (target + 0.0).to_bits()).collect();
    let mut levels: Vec<f32> = distinct.into_iter().map(f32::from_bits).collect();
    levels.sort_by(f32::total_cmp);
    if !(2..=MOST_VALUES.min(known(train).count() / 20)).contains(&levels.len()) {
        return None;
    }
    let weighted =
        |(class, &level): (usize, &f32)| Part::call("multiply", [level.into(), Part::Input(0, Column::At(class))]);
    let mean = levels.iter().enumerate().map(weighted).reduce(|sum, next| Part::call("add", [sum, next]))?;
    let mean = Head::from(Formula::new(&["p"], [mean.map(&mut tidied)]));
    let (module, depth) = (module(scope, train, Type::class(levels.len()))?, train.targets().depth());
    Some((each(pipe(vec![module.clone(), mean.into()], 0), depth), each(module, depth), levels))
}

/// Whole targets that could be a sum over the elements: each element stands for one of 0, 1, 2 and so on.
fn sum_of_classes(scope: Scope<'_>, train: &Examples) -> Option<(Expr, Expr, Vec<f32>)> {
    let largest = known(train).fold(0.0, f32::max);
    if !train.targets().are_whole() || known(train).any(|target| target < 0.0) || largest > LARGEST_SUM {
        return None;
    }
    let sizes = train.rows().iter().map(|&row| train.data().items_of(row as usize).len() as f32);
    let means = sizes.zip(train.each_target()).filter(|(size, _)| *size > 0.0).map(|(size, target)| target[0] / size);
    let (count, total, most) = means
        .filter(|mean| !mean.is_nan())
        .fold((0.0, 0.0, 0.0), |(count, total, most), mean| (count + 1.0, total + mean, f32::max(most, mean)));
    // Long examples never show the top value as their mean, but values that are spread evenly reach twice the mean.
    let values = 1 + most.ceil().max((2.0 * total / count).round()) as usize;
    if !(3..=MOST_VALUES).contains(&values) {
        return None;
    }
    let module = module(scope, train, Type::Tensor(Atom::Class, vec![values]))?;
    let reading = Expr::call(if train.metric() == Metric::Error { "likeliest" } else { "expected" }, []);
    let total = "fold(add, zeros(1))".parse::<houdini_lang::Program>().ok()?.root;
    let program = pipe(vec![each(module.clone(), 1), each(reading, 1), total], 0);
    let levels = (0..largest as usize + 2).map(|level| level as f32).collect();
    Some((program, pipe(vec![each(module, 1), Expr::call("sum_of", [])], 0), levels))
}
