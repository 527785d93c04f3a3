//! The operators over structure, each with its steps filled in by formulas.

use std::{collections::HashMap, rc::Rc};

use houdini_lang::{
    Bound, Column, Expr, FeatureNames, Formula, Head, Law, NEIGHBOURS, Operator, Part, Scope, Type, check,
    ir::Reduction, lower,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Kit, Leaf, Sample, bank::Bank, machine::Machine, part_of};
use crate::{Grammar, Production};

/// A step's state, its element and its edge.
const PARAMETERS: [&str; 3] = ["s", "x", "e"];
/// There are some thirty times as many steps for each 2 more.
const COSTLIEST_STEP: usize = 5;
/// On how many made-up inputs steps are told apart.
const PROBES: usize = 64;

/// A program from one number an element to one number an element, or to one for the structure.
#[derive(Debug)]
pub(crate) struct Stage {
    pub(super) expr: Expr,
    pub(super) text: String,
    ty: Type,
    /// The depths of the columns that it takes and gives.
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) cost: usize,
}

impl PartialEq for Stage {
    fn eq(&self, other: &Self) -> bool {
        self.from == other.from && self.text == other.text
    }
}

impl Stage {
    pub(super) fn machine(&self, kit: &Kit<'_>, sample: &Sample) -> Option<Machine> {
        let term = check(&self.expr.clone().into(), Some(&self.ty), &kit.scope).ok()?;
        sample.machine(lower(&term, &kit.scope).ok()?.graph, self.from - 1)
    }
}

/// An operator whose arguments are yet to be filled in.
struct Shell {
    production: Production,
    ty: Type,
    from: usize,
    to: usize,
}

/// Lists stages by cost.
pub(super) struct Stages<'a> {
    kit: &'a Kit<'a>,
    shells: Vec<Shell>,
    listed: Vec<Vec<Rc<Stage>>>,
    fillings: HashMap<(Type, usize), Vec<Expr>>,
}

impl<'a> Stages<'a> {
    pub fn new(kit: &'a Kit<'a>, sample: &Sample) -> Self {
        let mut shells = Vec::new();
        let (mut layer, empty_views) = sample.shell().unwrap_or((Type::UNIT, Vec::new()));
        for from in 1..sample.rows.len() {
            let Type::Adt { element, .. } = layer.clone() else { break };
            let input = layer.around(1, Type::real(1));
            for (to, output) in [(from - 1, Type::real(1)), (from, input.clone())] {
                let ty = Type::function(input.clone(), output);
                let grammar = Grammar::new(kit.scope, &ty).without_views(empty_views.clone()).with_symbolic();
                let usable =
                    grammar.productions(&ty).into_iter().filter(|production| is_usable(production, &input, kit));
                shells.extend(usable.map(|production| Shell { production, ty: ty.clone(), from, to }));
            }
            layer = *element;
        }
        shells.retain(|shell| shell.from > sample.depth || shell.to == sample.depth);
        // The plainest come first, and so win where two give the same column.
        shells.sort_by_key(|shell| (shell.production.rarity, shell.production.takes_reduction));
        Self { kit, shells, listed: vec![Vec::new()], fillings: HashMap::new() }
    }

    pub fn costing(&mut self, cost: usize) -> Vec<Rc<Stage>> {
        while self.listed.len() <= cost {
            let mut stages: Vec<_> =
                (0..self.shells.len()).flat_map(|shell| self.fill(shell, self.listed.len())).collect();
            // Of two that give the same column the first is kept, and it should be the one that spells out less.
            stages.sort_by_key(|stage| {
                stage.expr.nodes().iter().filter(|node| matches!(node.head, Head::Formula(_))).count()
            });
            self.listed.push(stages);
        }
        self.listed[cost].clone()
    }

    fn fill(&mut self, shell: usize, cost: usize) -> Vec<Rc<Stage>> {
        let Shell { production, ty, from, to } = &self.shells[shell];
        let (production, ty, from, to) = (production.clone(), ty.clone(), *from, *to);
        let own = 1 + usize::from(to == from) + production.rarity / 2 + usize::from(self.is_rare(&production, &ty));
        let mut lists: Vec<(Vec<Expr>, usize)> =
            cost.checked_sub(own).map(|left| (Vec::new(), left)).into_iter().collect();
        for (position, argument) in production.arguments.iter().enumerate() {
            let mut longer = Vec::new();
            for (earlier, left) in lists {
                let least = if position + 1 == production.arguments.len() { left } else { 0 };
                for spent in least..=if position == 0 && production.takes_reduction { 0 } else { left } {
                    let fillings = match argument.inputs().len() {
                        2 if position > 0 && spent == 1 => {
                            [0, 1].map(|cost| self.fillings(argument, cost, None, from)).concat()
                        }
                        2 if position > 0 && spent == 0 => Vec::new(),
                        _ => self.fillings(argument, spent, earlier.first(), from),
                    };
                    longer.extend(fillings.into_iter().map(|next| ([&earlier[..], &[next]].concat(), left - spent)));
                }
            }
            lists = longer;
        }
        let stage = |(arguments, _): (Vec<Expr>, usize)| {
            let expr = Expr::new(production.head.clone(), arguments);
            Rc::new(Stage { text: expr.to_string(), expr, ty: ty.clone(), from, to, cost })
        };
        lists.into_iter().filter(|(_, left)| *left == 0).map(stage).collect()
    }

    /// Whether it takes a count, or looks at the neighbours of elements that have an order. Few rules do either.
    fn is_rare(&self, production: &Production, ty: &Type) -> bool {
        let scope = self.kit.scope;
        let is_ordered =
            ty.inputs()[0].layers().first().and_then(|name| scope.registry.adt(name)).is_some_and(|adt| !adt.unordered);
        let needs = |operator: &Operator, view: &str| {
            operator.signature().bounds.iter().any(|(_, it)| *it == Bound::View(view.into()))
        };
        scope.operator(&production.head).is_some_and(|operator| {
            operator.count().is_some() || is_ordered && needs(operator, NEIGHBOURS) && !operator.obeys(Law::Symbolic)
        })
    }

    /// The arguments of this type that add `cost`. A first reduction adds nothing, and nor does its identity after it.
    fn fillings(&mut self, ty: &Type, cost: usize, first: Option<&Expr>, from: usize) -> Vec<Expr> {
        let scope = self.kit.scope;
        if !is_over_numbers(ty) {
            let inner = self.listed.get(cost + 1).into_iter().flatten();
            let is_plain = |stage: &Stage| stage.expr.arguments.iter().all(|it| it.arguments.is_empty());
            return inner
                .filter(|it| cost < 3 && it.from == from && it.ty == *ty && is_plain(it))
                .map(|it| it.expr.clone())
                .collect();
        }
        if !ty.inputs().is_empty() {
            return self.fillings.entry((ty.clone(), cost)).or_insert_with(|| steps(self.kit, ty, cost)).clone();
        }
        let own = first.and_then(|first| scope.operator(&first.head)?.reduction());
        let extremes = [Reduction::Min, Reduction::Max].map(|it| (it.identity(), if own == Some(it) { 0 } else { 2 }));
        let numbers = [(1.0, 1)].into_iter().chain(extremes).filter(|(_, own)| *own == cost);
        let named =
            Grammar::new(scope, ty).productions(ty).into_iter().filter(|it| cost == 0 && it.arguments.is_empty());
        let numbers = numbers.map(|(number, _)| Formula::new(&[], [number.into()]).into());
        named.map(|production| production.head).chain(numbers).map(Expr::from).collect()
    }
}

fn is_over_numbers(ty: &Type) -> bool {
    ty.inputs().iter().all(Type::is_flat)
}

/// Whether its arguments are steps and constants of single reals, or else just one stage.
fn is_usable(production: &Production, input: &Type, kit: &Kit<'_>) -> bool {
    let real = Type::real(1);
    let is_step = |ty: &Type| {
        *ty.output() == real
            && matches!(ty.inputs().len(), 0 | 2 | 3)
            && ty.inputs().iter().take(2).all(|it| *it == real)
    };
    let is_stage = |ty: &Type| ty.inputs() == std::slice::from_ref(input) && *ty.output().payload() == real;
    let is_plain = kit.scope.operator(&production.head).is_some_and(|operator| !operator.obeys(Law::Fuses));
    let fills =
        production.arguments.iter().all(is_step) || matches!(&production.arguments[..], [only] if is_stage(only));
    is_plain && fills && !production.fresh && !production.reads_numbering
}

/// The different steps of a type. A formula's parameters are not charged for.
fn steps(kit: &Kit<'_>, ty: &Type, cost: usize) -> Vec<Expr> {
    let reduces = |name: &str| kit.scope.registry.operator(name, None).and_then(Operator::reduction).is_some();
    if cost == 0 || cost > COSTLIEST_STEP {
        let reductions = kit.functions.iter().filter(|it| cost == 0 && ty.inputs().len() == 2 && reduces(&it.name));
        return reductions.map(|function| Expr::call(&function.name, [])).collect();
    }
    let edges = FeatureNames { items: kit.scope.names.edges.clone(), edges: Vec::new() };
    let unnamed = Scope::new(kit.scope.registry, &[]);
    let scope_of = |position: usize| if position == 2 { Scope { names: &edges, ..unnamed } } else { unnamed };
    let leaves: Vec<Leaf> =
        ty.inputs().iter().enumerate().flat_map(|(at, input)| Leaf::all_in(input, at, None, scope_of(at))).collect();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let mut draw = |row: usize| {
        if row.is_multiple_of(2) { random.random_range(-2..4) as f32 } else { random.random_range(-3.0..3.0) }
    };
    let probes = Sample::of_rows(
        leaves.iter().map(|_| (0..PROBES).map(&mut draw).collect()).collect(),
        vec![0.0; PROBES],
        false,
    );
    let bare = |part: &Part| match part {
        Part::Call(name, arguments) if *arguments == [0, 1].map(|at| Part::Input(at, Column::Whole)) => {
            Some(name.clone())
        }
        _ => None,
    };
    let step = |part: Part| match bare(&part).filter(|_| ty.inputs().len() == 2) {
        Some(name) if reduces(&name) => None,
        _ => {
            let formula = Formula::new(&PARAMETERS[..ty.inputs().len()], [part]);
            let output = Some(Type::real(1)).filter(|real| *real != formula.output());
            Some(Expr { output, ..Head::from(formula).into() })
        }
    };
    let reads = |part: &Part, position: usize| {
        part.parts().iter().any(|it| matches!(it, Part::Input(own, _) if *own == position))
    };
    // A larger step that leaves out its state or its last input is a map, beside a smaller stage.
    let is_whole = |part: &Part| match ty.inputs().len() {
        3 => reads(part, 2) && (cost == 1 || reads(part, 0)),
        _ => cost == 1 || reads(part, 0) && reads(part, 1),
    };
    let trees = Bank::formulas(kit, &probes, if cost == 1 { 1 } else { cost + 2 }..=cost + 2);
    let parts = trees.iter().map(|tree| part_of(tree, &leaves)).filter(is_whole);
    parts.filter_map(step).collect()
}
