//! What each example, or each element, should give.

use std::{collections::BTreeSet, ops::Range};

use houdini_lang::{Atom, Type};
use serde::{Deserialize, Serialize};

use crate::{NdArray, Numbers};

const MAX_CLASSES: usize = 65_536;

/// The targets of a data set: a row for each example, or for each element.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Targets {
    ty: Type,
    /// A class is stored as its number, and a missing target as NaN.
    values: Vec<f32>,
    width: usize,
    whole: bool,
}

impl Targets {
    /// `rows` has the number of examples, then of elements at each depth of `input`.
    pub(crate) fn read(array: &NdArray, input: &Type, rows: &[usize], stated: Option<&Type>) -> Result<Self, String> {
        let values = match &array.numbers {
            Numbers::Floats(values) if !values.iter().any(|value| value.is_infinite()) => values.clone(),
            _ => array.floats("target")?,
        };
        let known = || values.iter().copied().filter(|value| !value.is_nan());
        let whole = known().all(|value| value.fract() == 0.0);
        let stated = stated.cloned().map_or_else(|| infer(array, whole, input, rows), Ok)?;
        let depth = stated.layers().len();
        let (Type::Tensor(atom @ (Atom::Real | Atom::Bool | Atom::Class), shape), true) =
            (stated.payload(), input.layers().starts_with(&stated.layers()))
        else {
            return Err(format!(
                "no program turns {input} into {stated}: an output is one real, bool or class tensor an example, or one for each of its elements"
            ));
        };
        let width = if *atom == Atom::Class { 1 } else { stated.width() };
        if array.shape.is_empty() || (array.rows(), array.width()) != (rows[depth], width) {
            let each = match (depth, *atom) {
                (_, Atom::Class) if array.width() > 1 => {
                    "answer, holding the class's number and not one column a class"
                }
                (0, _) if input.is_flat() => "item, since there is no `offsets` to group them",
                (0, _) => "example",
                _ => "element",
            };
            return Err(format!(
                "`target` has shape {:?}, but the output {stated} needs [{}, {width}]: a row for each {each}",
                array.shape, rows[depth]
            ));
        }
        if known().next().is_none() {
            return Err("there are no targets: each is missing, or no example has an element to answer for".into());
        }
        let limit = if *atom == Atom::Bool { 2 } else { shape.first().copied().unwrap_or(MAX_CLASSES) };
        let unfit = |value: &f32| {
            *atom != Atom::Real && !value.is_nan() && (value.fract() != 0.0 || !(0.0..limit as f32).contains(value))
        };
        if let Some(at) = values.iter().position(unfit) {
            let hint = if *atom == Atom::Class {
                "; if training lacks a class, state their number, as in output = \"class[10]\""
            } else {
                ""
            };
            return Err(format!(
                "`target`, row {}: {} is not a {}, which is a whole number from 0 to {}{hint}",
                at / width,
                values[at],
                stated.payload(),
                limit - 1
            ));
        }
        let payload = if shape.is_empty() { Type::class(count_classes(known())?) } else { stated.payload().clone() };
        Ok(Self { ty: input.around(depth, payload), values, width, whole })
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.values.extend(&more.values);
        self.whole &= more.whole;
    }

    /// The targets with those of every row that is not `kept` missing.
    pub(crate) fn keeping(&self, kept: impl Fn(usize) -> bool) -> Self {
        let masked = |(at, &value): (usize, &f32)| if kept(at / self.width) { value } else { f32::NAN };
        Self { values: self.values.iter().enumerate().map(masked).collect(), ..self.clone() }
    }

    /// The output type.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// What the numbers mean.
    pub fn atom(&self) -> Atom {
        self.ty.tensors()[0].0
    }

    /// How many layers of structure down the rows are: 0 for one an example.
    pub fn depth(&self) -> usize {
        self.ty.layers().len()
    }

    /// Whether every target is a whole number.
    pub fn are_whole(&self) -> bool {
        self.whole
    }

    /// The values of some rows. A class is its number, and a missing one is NaN.
    pub fn rows(&self, rows: Range<usize>) -> &[f32] {
        &self.values[rows.start * self.width..rows.end * self.width]
    }
}

/// Classes are numbered from 0, so labels that are really ids would make a huge and mostly unused output.
fn count_classes(labels: impl Iterator<Item = f32>) -> Result<usize, String> {
    let used: BTreeSet<usize> = labels.map(|label| label as usize).collect();
    let count = used.last().map_or(0, |last| last + 1).max(2);
    if count > 100.max(10 * used.len()) {
        return Err(format!(
            "`target` has {} classes, numbered up to {}; number them from 0, or state output = \"class[{count}]\"",
            used.len(),
            count - 1
        ));
    }
    Ok(count)
}

fn infer(array: &NdArray, whole: bool, input: &Type, rows: &[usize]) -> Result<Type, String> {
    let atom = match array.numbers {
        Numbers::Bools(_) => Atom::Bool,
        _ if !whole => Atom::Real,
        _ => return Err("`target` holds whole numbers, which could be counts or classes; set `output` to \"real\", \"class\" or \"bool\" in the task file".into()),
    };
    let shape = if array.shape.len() > 1 { array.shape[1..].to_vec() } else { vec![1] };
    let depth = rows.iter().position(|&count| count == array.rows()).unwrap_or(0);
    Ok(input.around(depth, Type::Tensor(atom, shape)))
}
