//! The columns that rules are built from, and those that they should give.

use std::{cell::RefCell, collections::HashMap, ops::Range, rc::Rc};

use houdini_data::Examples;
use houdini_lang::{Atom, Column, Expr, Law, Part, Scope, Type, ir::Table};

use super::machine::{Cell, Machine};

/// A small sample has at least this many positions and targets.
const SMALL: (usize, usize) = (160, 48);
/// Wider vectors are perception, and not features that a formula would name.
const WIDEST: usize = 64;

/// One number of an element that a formula can read.
#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// The module that it comes from, unless it is in the item itself.
    pub module: Option<Expr>,
    /// How a formula reads it.
    pub part: Part,
    /// Whether it is a probability.
    pub is_truth: bool,
}

impl Leaf {
    /// The numbers in a value of this type, as the formula's parameter at `position`.
    pub fn all_in(ty: &Type, position: usize, module: Option<&Expr>, scope: Scope<'_>) -> Vec<Self> {
        let leaf = |part, is_truth| Self { module: module.cloned(), part, is_truth };
        let readings = scope.registry.operators().filter(|operator| {
            ty.width() > 1
                && operator.obeys(Law::Symbolic)
                && operator.type_in_formula(std::slice::from_ref(ty), scope.registry).is_some()
        });
        let mut leaves: Vec<Self> =
            readings.map(|it| leaf(Part::call(&it.name, [Part::Input(position, Column::Whole)]), false)).collect();
        let mut start = 0;
        for field in ty.fields() {
            let is_named = |names: &&Vec<String>| module.is_none() && *field == Type::real(names.len());
            let names = Some(&scope.names.items).filter(is_named);
            if let Type::Tensor(atom @ (Atom::Real | Atom::Bool | Atom::Class), shape) = field
                && let [width @ ..=WIDEST] = shape[..]
            {
                let column = |at: usize| match names {
                    Some(names) => Column::Named(names[at].clone()),
                    None if ty.width() == 1 => Column::Whole,
                    None => Column::At(start + at),
                };
                leaves.extend((0..width).map(|at| leaf(Part::Input(position, column(at)), *atom != Atom::Real)));
            }
            start += field.width();
        }
        leaves
    }
}

/// The tables that have been asked of each layer.
type Tables = HashMap<(usize, Table), Option<Rc<Cell>>>;

/// Some examples as columns.
pub(crate) struct Sample {
    /// There are none where the rows have no structure.
    examples: Option<Examples>,
    /// Each example's positions, and its rows of targets.
    spans: Vec<[Range<usize>; 2]>,
    /// How many rows there are at each depth, where the examples are at 0.
    pub(super) rows: Vec<usize>,
    /// The values of each leaf, at the greatest depth.
    pub(super) leaves: Vec<Vec<f32>>,
    /// The depth of the targets.
    pub(super) depth: usize,
    /// NaN is a target that is missing.
    pub(super) targets: Vec<f32>,
    /// If the targets are truths, how much false and true each count for.
    pub(super) truths: Option<[f32; 2]>,
    tables: RefCell<Tables>,
}

impl Sample {
    /// Rows with no structure.
    pub fn of_rows(leaves: Vec<Vec<f32>>, targets: Vec<f32>, are_truths: bool) -> Self {
        let (spans, rows) = ((0..targets.len()).map(|row| [row..row + 1, row..row + 1]).collect(), vec![targets.len()]);
        let truths = are_truths.then_some([1.0; 2]);
        Self { examples: None, spans, rows, leaves, depth: 0, targets, truths, tables: RefCell::default() }
    }

    /// Examples, with one `column` of their targets.
    pub fn of_examples(examples: &Examples, leaves: Vec<Vec<f32>>, column: usize) -> Self {
        let (data, batch, targets) = (examples.data(), examples.batch(), examples.targets());
        let mut ends = [0; 2];
        let mut span = |row: usize| {
            [(0, data.depth()), (1, targets.depth())].map(|(at, depth)| {
                let start = ends[at];
                ends[at] += data.span(row..row + 1, depth).len();
                start..ends[at]
            })
        };
        let weights = examples.class_weights().and_then(|weights| weights.try_into().ok()).unwrap_or([1.0; 2]);
        Self {
            spans: examples.rows().iter().map(|&row| span(row as usize)).collect(),
            rows: (0..=data.depth()).map(|depth| batch.rows_at(depth)).collect(),
            leaves,
            depth: targets.depth(),
            targets: batch.targets().into_iter().skip(column).step_by(targets.ty().width()).collect(),
            truths: (targets.atom() == Atom::Bool).then_some(weights),
            examples: Some(examples.clone()),
            tables: RefCell::default(),
        }
    }

    /// The type of an example, with one number for each element, if it has any structure.
    pub(super) fn shell(&self) -> Option<(Type, Vec<String>)> {
        let data = self.examples.as_ref()?.data();
        Some((data.input().around(usize::MAX, Type::real(1)), data.empty_views()))
    }

    /// The first few examples, which tell rules apart at little cost. Of truths, each answer gets its turn.
    pub(super) fn few(&self) -> Vec<usize> {
        let known = |example: usize| self.targets[self.spans[example][1].clone()].iter().filter(|it| !it.is_nan());
        let (mut order, mut met): (Vec<usize>, _) = ((0..self.spans.len()).collect(), [0; 2]);
        order.retain(|&example| known(example).next().is_some());
        if self.truths.is_some() {
            order.sort_by_cached_key(|&example| {
                let count = &mut met[usize::from(known(example).any(|&truth| truth > 0.5))];
                *count += 1;
                *count
            });
        }
        let (mut positions, mut targets) = (0, 0);
        let has_room = |&example: &usize| {
            let is_short = positions < SMALL.0 || targets < SMALL.1;
            (positions, targets) = (positions + self.spans[example][0].len(), targets + known(example).count());
            is_short
        };
        order.into_iter().take_while(has_room).collect()
    }

    /// The example that a row of targets belongs to.
    pub(super) fn example_of(&self, row: usize) -> usize {
        self.spans.partition_point(|[_, targets]| targets.end <= row)
    }

    /// Some of its examples.
    pub(super) fn subset(&self, chosen: &[usize]) -> Self {
        let pick = |column: &Vec<f32>, at: usize| -> Vec<f32> {
            chosen.iter().flat_map(|&example| &column[self.spans[example][at].clone()]).copied().collect()
        };
        let (leaves, targets) = (self.leaves.iter().map(|leaf| pick(leaf, 0)).collect(), pick(&self.targets, 1));
        let Some(all) = &self.examples else { return Self::of_rows(leaves, targets, self.truths.is_some()) };
        let rows: Vec<u32> = chosen.iter().map(|&example| all.rows()[example]).collect();
        Self { targets, truths: self.truths, ..Self::of_examples(&all.select(&rows), leaves, 0) }
    }

    /// The rows whose target is known.
    pub(super) fn known(&self) -> Vec<usize> {
        (0..self.targets.len()).filter(|&row| !self.targets[row].is_nan()).collect()
    }

    /// A machine for a program that takes the structures of one layer.
    pub(super) fn machine(&self, graph: houdini_lang::ir::Graph, layer: usize) -> Option<Machine> {
        Machine::new(graph, &|table| {
            let read = || {
                let array = self.examples.as_ref()?.batch().table(layer, table).ok()?;
                Some(Rc::new(Cell { rows: array.rows(), numbers: array.floats("").ok()? }))
            };
            self.tables.borrow_mut().entry((layer, table.clone())).or_insert_with(read).clone()
        })
    }
}
