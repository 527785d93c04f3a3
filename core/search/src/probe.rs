//! Picking the few modules of a large library that bear on a task, before any is searched with.

use houdini_data::Examples;
use houdini_lang::{Atom, Head, Module, Scope, Type, check, dense::is_dense, ir::Graph, lower};

use crate::{
    Trainer,
    rules::some_of,
    symbolic::{each, explained},
};

/// How many modules are kept of those that can read the data, and of the steps and heads that go after them.
const KEPT: usize = 8;
/// How many of the latter may have one type.
const ALIKE: usize = 2;
/// About how many positions each module is run on.
const POSITIONS: usize = 1_000;
/// How many of a module's numbers, and how many columns of the targets, are looked at together.
const COLUMNS: usize = 8;

/// The library itself while it is small. Otherwise those modules whose results explain most of the targets, and the newest steps.
pub(crate) fn shortlist(scope: Scope<'_>, train: &Examples, seed: u64, trainer: &mut dyn Trainer) -> Vec<Module> {
    if scope.modules.len() <= 2 * KEPT {
        return scope.modules.to_vec();
    }
    let examples = some_of(train, POSITIONS, seed);
    let readers = rated(scope, &examples, trainer);
    let mut kept = Vec::<usize>::new();
    for (at, module) in scope.modules.iter().enumerate().rev() {
        let alike = kept.iter().filter(|&&other| scope.modules[other].ty == module.ty).count();
        let is_step = !readers.contains(&at) && module.ty.inputs().iter().all(|input| is_dense(input.payload()));
        kept.extend((is_step && kept.len() < KEPT && alike < ALIKE).then_some(at));
    }
    kept.extend(readers.into_iter().take(KEPT));
    kept.sort_unstable();
    kept.into_iter().map(|at| scope.modules[at].clone()).collect()
}

/// The positions of the modules that can read the examples, those that explain most of the targets first.
pub(crate) fn rated(scope: Scope<'_>, examples: &Examples, trainer: &mut dyn Trainer) -> Vec<usize> {
    let applied = |(at, module)| applied(module, scope, examples).map(|(graph, output)| (at, graph, output));
    let readers: Vec<(usize, Graph, Type)> = scope.modules.iter().enumerate().rev().filter_map(applied).collect();
    let results = trainer.predict(&readers.iter().map(|(_, graph, _)| graph).collect::<Vec<_>>(), examples);
    let targets = columns_of(examples);
    let rate = |((at, _, output), result): (&(usize, Graph, Type), Result<Vec<f32>, _>)| {
        let pooled = result.map(|rows| pooled(&rows, output, examples)).unwrap_or_default();
        (targets.iter().map(|target| explained(&pooled, target, COLUMNS)).sum::<f64>(), *at)
    };
    let mut rated: Vec<(f64, usize)> = readers.iter().zip(results).map(rate).collect();
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));
    rated.into_iter().map(|(_, at)| at).collect()
}

/// A module applied to the examples, or to whichever of their layers it takes, and the type of the result.
fn applied(module: &Module, scope: Scope<'_>, examples: &Examples) -> Option<(Graph, Type)> {
    let ([taken], input) = (module.ty.inputs(), examples.data().input()) else { return None };
    let outer = input.layers().len().checked_sub(taken.layers().len())?;
    let depth = outer + module.ty.output().layers().len();
    let output = input.around(depth, module.ty.output().payload().clone());
    let scope = Scope { modules: std::slice::from_ref(module), ..scope };
    let program = each(Head::Library(module.name.clone()).into(), outer).into();
    let term = check(&program, Some(&Type::function(input, output.clone())), &scope).ok()?;
    let is_usable = depth >= examples.targets().depth() && output.fields().len() == 1;
    Some((lower(&term, &scope).ok().filter(|_| is_usable)?.graph, output))
}

/// The targets as columns of numbers, with one for each class. A missing one is NaN.
pub(crate) fn columns_of(examples: &Examples) -> Vec<Vec<f64>> {
    let (values, targets) = (examples.batch().targets(), examples.targets());
    let column = |at: usize| match targets.atom() {
        Atom::Class => values
            .iter()
            .map(|&class| if class.is_nan() { f64::NAN } else { f64::from(class as usize == at) })
            .collect(),
        _ => values.iter().skip(at).step_by(targets.ty().width()).map(|&value| value.into()).collect(),
    };
    (0..targets.ty().width().min(COLUMNS)).map(column).collect()
}

/// Each number of a module's results as columns beside the targets: its sum, its mean and its largest value under each.
pub(crate) fn pooled(rows: &[f32], output: &Type, examples: &Examples) -> Vec<Vec<f64>> {
    let (data, width, depths) = (examples.data(), output.width(), [examples.targets().depth(), output.layers().len()]);
    if depths[0] == depths[1] {
        return (0..width).map(|at| rows.iter().skip(at).step_by(width).map(|&value| value.into()).collect()).collect();
    }
    let (mut columns, mut rows) = (vec![Vec::new(); 3 * width], rows);
    for example in examples.rows().iter().map(|&row| row as usize..row as usize + 1) {
        let [targets, count] = depths.map(|depth| data.span(example.clone(), depth).len());
        let own = rows.split_off(..count * width).unwrap_or_default();
        for (at, columns) in columns.chunks_mut(3).enumerate() {
            let values = || own.iter().skip(at).step_by(width).map(|&value| f64::from(value));
            let sum: f64 = values().sum();
            let summaries = [sum, sum / count.max(1) as f64, values().reduce(f64::max).unwrap_or(0.0)];
            columns
                .iter_mut()
                .zip(summaries)
                .for_each(|(column, value)| column.extend(std::iter::repeat_n(value, targets)));
        }
    }
    columns
}
