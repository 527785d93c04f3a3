//! Putting a task to the search for exact rules, over its features and what the library's modules make of its items.

use std::sync::Arc;

use houdini_data::Examples;
use houdini_lang::{Atom, Expr, Head, Module, Scope, Term, Type, check, lower};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::{
    Deadline, Options, Trainer,
    problem::has_small_examples,
    symbolic::{Effort, Findings, Kit, Leaf, Sample, Tree, Writer, each, study},
};

/// About how many positions rules are fitted on: of features, and where a module must look at each.
const POSITIONS: [usize; 2] = [12_000, 4_000];
/// An example with more positions leaves time for too few rules.
const LARGEST_EXAMPLE: usize = 200_000;
/// How many numbers a target may have, and the result of a module that is read.
const WIDEST: usize = 12;
/// About how many seconds the first study takes, and the second.
const SECONDS: [f64; 2] = [0.3, 8.0];
/// The share of a time limit that the second may take.
const TIME_SHARE: f64 = 0.25;
/// With more leaves or fewer targets than this, a longer study would only find coincidences.
const DEEP: (usize, usize) = (16, 200);
/// Between these shares of unexplained error, real targets may well have a larger rule.
const PROMISING: std::ops::Range<f64> = 1e-7..0.3;
/// What perception may leave of a rule that is right.
const PERCEPTION_NOISE: f64 = 0.02;

/// What the search for rules came to.
#[derive(Default)]
pub(crate) struct Found {
    /// Programs with nothing to train, each larger and better on the training data than the one before.
    pub programs: Vec<Arc<Term>>,
    /// A sketch of the best one's work over structure, where a fresh module would read the items.
    pub outline: Option<Expr>,
}

pub(crate) fn find(
    scope: Scope<'_>,
    train: &Examples,
    options: &Options,
    trainer: &mut dyn Trainer,
    deadline: Deadline<'_>,
) -> Found {
    let (input, output) = (train.data().input(), train.targets().ty());
    let modules: Vec<&Module> = scope.modules.iter().filter(|module| reads(module, input.payload())).collect();
    let examples = some_of(train, POSITIONS[usize::from(!modules.is_empty())], options.seed);
    if train.targets().atom() == Atom::Class || output.width() > WIDEST || examples.is_empty() {
        return Found::default();
    }
    let (mut leaves, mut columns): (Vec<Leaf>, Vec<Vec<f32>>) = Default::default();
    let mut read = |own: Vec<Leaf>| {
        let values = values_of(&own, scope, &examples, trainer).unwrap_or_default();
        leaves.extend(own.into_iter().take(values.len()));
        columns.extend(values);
    };
    read(Leaf::all_in(input.payload(), 0, None, scope));
    for module in &modules {
        read(Leaf::all_in(module.ty.output(), 0, Some(&Head::Library(module.name.clone()).into()), scope));
    }

    let kit = Kit::new(scope);
    let longer = options.time.map_or(SECONDS[1], |time| TIME_SHARE * time.as_secs_f64()) / output.width() as f64;
    let study_column = |column: usize| {
        let sample = Sample::of_examples(&examples, columns.clone(), column);
        let first = study(&kit, &sample, &leaves, Effort { seconds: SECONDS[0], deadline });
        let is_perceived = leaves.iter().all(|leaf| leaf.module.is_some());
        let may_be_rule = match is_perceived {
            true => !leaves.is_empty() && (PERCEPTION_NOISE..PROMISING.end).contains(&first.unexplained()),
            false => !first.is_exact() && train.targets().are_whole() || PROMISING.contains(&first.unexplained()),
        };
        let is_worth_more = may_be_rule && leaves.len() <= DEEP.0 && examples.each_target().flatten().count() >= DEEP.1;
        if is_worth_more { study(&kit, &sample, &leaves, Effort { seconds: longer, deadline }) } else { first }
    };
    let findings: Vec<Findings> = (0..output.width()).map(study_column).collect();

    let goal = Type::function(input.clone(), output.clone());
    let writer = Writer { scope, leaves: &leaves, goal: &goal };
    let at_rank = |rank: usize| -> Option<Vec<Tree>> {
        findings.iter().map(|column| Some(column.front.get(rank).or(column.front.last())?.tree.clone())).collect()
    };
    let ranks = 0..findings.iter().map(|column| column.front.len()).max().unwrap_or(0);
    let outlined = findings[0].front.iter().filter_map(|fit| Some((fit, writer.outline(&fit.tree)?)));
    // A larger rule must halve the error to be the better outline, since a module will do much of its work.
    let outline = outlined.reduce(|best, next| if 2.0 * next.0.unexplained < best.0.unexplained { next } else { best });
    Found {
        programs: ranks.filter_map(|rank| writer.program(&at_rank(rank)?)).collect(),
        outline: outline.filter(|_| output.width() == 1 && has_small_examples(train)).map(|(_, outline)| outline),
    }
}

/// Whether a module makes a few numbers of such an item.
fn reads(module: &Module, item: &Type) -> bool {
    matches!(module.ty.inputs(), [input] if item.stands_for(input)) && module.ty.output().width() <= WIDEST
}

/// Examples in a random order, with about this many positions in all.
pub(crate) fn some_of(train: &Examples, positions: usize, seed: u64) -> Examples {
    let (mut rows, size) = (train.rows().to_vec(), |row: &u32| train.data().items_of(*row as usize).len());
    rows.retain(|row| size(row) <= LARGEST_EXAMPLE);
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let mut total = 0;
    rows.retain(|row| {
        let has_room = total < positions;
        total += size(row).max(1);
        has_room
    });
    train.select(&rows)
}

/// The column of each of some leaves, which have one origin.
fn values_of(
    leaves: &[Leaf],
    scope: Scope<'_>,
    examples: &Examples,
    trainer: &mut dyn Trainer,
) -> Option<Vec<Vec<f32>>> {
    let (input, module) = (examples.data().input(), leaves.first()?.module.clone());
    let parts: Vec<_> = leaves.iter().map(|leaf| leaf.part.clone()).collect();
    let reading = Head::from(houdini_lang::Formula::new(&["x"], parts)).into();
    let program = each(crate::symbolic::pipe(module.into_iter().chain([reading]).collect(), 0), input.layers().len());
    let goal = Type::function(input.clone(), input.around(usize::MAX, Type::real(leaves.len())));
    let graph = lower(&check(&program.into(), Some(&goal), &scope).ok()?, &scope).ok()?.graph;
    let rows = trainer.predict(&[&graph], examples).remove(0).ok()?;
    Some((0..leaves.len()).map(|leaf| rows.iter().skip(leaf).step_by(leaves.len()).copied().collect()).collect())
}
