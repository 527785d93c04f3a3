//! A program's answers, and the files that they are written to.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use houdini_lang::{Atom, Type};
use serde::Serialize;

use crate::{DataError, Examples, NdArray, metrics::decide};

/// The answers for some examples: a row for each example, or for each element.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Predictions {
    /// The output type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The rows, flattened. A `bool` is a probability, and a `class` a distribution.
    pub values: Vec<f32>,
    /// How many rows each example has.
    #[serde(skip)]
    rows: Vec<usize>,
}

impl Predictions {
    /// The answers `values`, of type `ty`, that a program gave for `examples`.
    pub fn new(ty: &Type, values: Vec<f32>, examples: &Examples) -> Self {
        let rows = examples
            .rows()
            .iter()
            .map(|&row| examples.data().span(row as usize..row as usize + 1, ty.layers().len()).len());
        Self { ty: ty.clone(), values, rows: rows.collect() }
    }

    /// The values of each example in turn.
    pub fn each(&self) -> impl Iterator<Item = &[f32]> {
        let mut rest = &self.values[..];
        self.rows.iter().map(move |rows| rest.split_off(..rows * self.ty.width()).unwrap_or_default())
    }

    /// The first value that is not within 1e-4·(1+|x|) of its counterpart x, as two runtimes' answers must be.
    pub fn disagreement(&self, reference: &Self) -> Option<String> {
        self.disagreement_beyond(0.0, reference)
    }

    /// Like [`disagreement`](Self::disagreement), with `slack` more allowed.
    pub fn disagreement_beyond(&self, slack: f32, reference: &Self) -> Option<String> {
        if self.values.len() != reference.values.len() {
            return Some(format!("there are {} values, not {}", self.values.len(), reference.values.len()));
        }
        let close = |(value, x): (&f32, &f32)| (value - x).abs() <= 1e-4 * (1.0 + x.abs()) + slack;
        let at = self.values.iter().zip(&reference.values).position(|pair| !close(pair))?;
        Some(format!("value {at} is {}, not {}", self.values[at], reference.values[at]))
    }

    /// Writes a `.csv` or `.npy` file, as the name says.
    pub fn write(&self, path: &Path) -> Result<(), DataError> {
        let written = match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            Some("csv") => File::create(path).and_then(|file| self.write_csv(file)),
            Some("npy") => File::create(path).and_then(|file| self.to_array().write_npy(file)),
            _ => Err(io::Error::other("the name must end in .csv or .npy")),
        };
        written.map_err(|error| DataError::at(path, error))
    }

    /// The answers in the shape that a `target` array has, but with probabilities for labels.
    pub fn to_array(&self) -> NdArray {
        let row_shape =
            self.ty.tensors().first().map(|(_, shape)| *shape).filter(|shape| *shape != [1]).unwrap_or_default();
        NdArray::new(&[&[self.values.len() / self.ty.width()], row_shape].concat(), self.values.clone())
    }

    /// Writes a table: the example, the element if answers are per element, the prediction, and any probabilities.
    pub fn write_csv(&self, writer: impl io::Write) -> io::Result<()> {
        let (atom, width, per_element) = (self.ty.tensors()[0].0, self.ty.width(), !self.ty.is_flat());
        let columns = |name: &str, count: usize| {
            (0..count).map(|at| if count == 1 { name.into() } else { format!("{name}_{at}") }).collect::<Vec<_>>()
        };
        let (decided, probabilities) = match atom {
            Atom::Real | Atom::Token => (width, 0),
            Atom::Bool => (width, width),
            Atom::Class => (1, width),
        };
        let mut table = io::BufWriter::new(writer);
        let header = [
            columns("example", 1),
            columns("element", per_element.into()),
            columns("prediction", decided),
            columns("probability", probabilities),
        ];
        writeln!(table, "{}", header.concat().join(","))?;
        let places =
            self.rows.iter().enumerate().flat_map(|(example, &rows)| (0..rows).map(move |element| [example, element]));
        for (place, row) in places.zip(self.values.chunks_exact(width)) {
            let labels =
                row.chunks_exact(width / decided).filter(|_| atom != Atom::Real).map(|answer| decide(atom, answer));
            let numbers = labels.chain(row.iter().copied()).map(|number| number.to_string());
            let cells: Vec<String> =
                place[..=usize::from(per_element)].iter().map(usize::to_string).chain(numbers).collect();
            writeln!(table, "{}", cells.join(","))?;
        }
        table.flush()
    }
}
