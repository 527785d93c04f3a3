//! A program's answers, and the files that they are written to.

use std::{fs::File, io, ops::Range, path::Path, sync::Arc};

use houdini_lang::{Atom, Type};
use serde::Serialize;

use crate::{DataError, Examples, Names, NdArray, Schema, metrics::decide};

/// The answers for some examples: a row for each example, or for each element.
#[derive(Clone, Debug, Serialize)]
pub struct Predictions {
    /// The output type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The rows, flattened. A `bool` is a probability, and a `class` a distribution.
    pub values: Vec<f32>,
    /// The examples' ids. Those that have none get their numbers.
    pub ids: Vec<String>,
    /// The name of each class, or of false and true, if they have names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    #[serde(skip)]
    columns: Vec<String>,
    /// Each example's rows in its data set.
    #[serde(skip)]
    rows: Vec<Range<usize>>,
    #[serde(skip)]
    names: Arc<Names>,
}

impl Predictions {
    /// The answers `values`, of type `ty`, that a program gave for `examples`.
    pub fn new(ty: &Type, values: Vec<f32>, examples: &Examples) -> Self {
        let (data, names, each) =
            (examples.data(), examples.data().names().clone(), examples.rows().iter().map(|&row| row as usize));
        let rows = each.clone().map(|row| data.span(row..row + 1, ty.layers().len())).collect();
        let ids = each.map(|row| names.examples.get(row).cloned().unwrap_or_else(|| row.to_string())).collect();
        Self { ty: ty.clone(), values, ids, classes: Vec::new(), columns: Vec::new(), rows, names }
    }

    /// The same answers with the names that a schema has for their classes, or for their several columns.
    pub fn named(mut self, schema: &Schema) -> Self {
        let (is_class, width) = (self.ty.tensors()[0].0 == Atom::Class, self.ty.width());
        if is_class && schema.classes.len() == width || *self.ty.payload() == Type::bool() && schema.classes.len() == 2
        {
            self.classes.clone_from(&schema.classes);
        } else if !is_class && schema.columns.target.len() == width {
            self.columns =
                schema.columns.target.iter().map(|name| name.trim_start_matches("@target_").into()).collect();
        }
        self
    }

    /// What one row amounts to: its numbers, or the name of its class.
    pub fn decision(&self, row: &[f32]) -> Vec<String> {
        let atom = self.ty.tensors()[0].0;
        let name = |answer: &[f32]| {
            let class = decide(atom, answer) as usize;
            self.classes.get(class).cloned().unwrap_or_else(|| class.to_string())
        };
        match atom {
            Atom::Class => vec![name(row)],
            Atom::Bool => row.chunks(1).map(name).collect(),
            _ => row.iter().map(f32::to_string).collect(),
        }
    }

    /// The values of each example in turn.
    pub fn each(&self) -> impl Iterator<Item = &[f32]> {
        let mut rest = &self.values[..];
        self.rows.iter().map(move |rows| rest.split_off(..rows.len() * self.ty.width()).unwrap_or_default())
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
            let suffix =
                |at: usize| self.classes.get(at).or(self.columns.get(at)).cloned().unwrap_or_else(|| at.to_string());
            (0..count)
                .map(|at| if count == 1 { name.into() } else { format!("{name}_{}", suffix(at)) })
                .collect::<Vec<_>>()
        };
        let (decided, probabilities) =
            (if atom == Atom::Class { 1 } else { width }, if atom == Atom::Real { 0 } else { width });
        let mut table = csv::Writer::from_writer(writer);
        let header = [
            columns("example", 1),
            columns("element", per_element.into()),
            columns("prediction", decided),
            columns("probability", probabilities),
        ];
        // The writer's own error would hide a closed pipe.
        let mut write = |cells: Vec<String>| {
            table.write_record(cells.into_iter().map(as_text)).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })
        };
        write(header.concat())?;
        let places = self
            .ids
            .iter()
            .zip(&self.rows)
            .flat_map(|(id, rows)| rows.clone().enumerate().map(move |place| (id, place)));
        for ((id, (rank, position)), row) in places.zip(self.values.chunks_exact(width)) {
            let element =
                per_element.then(|| self.names.elements.get(position).cloned().unwrap_or_else(|| rank.to_string()));
            let numbers = row[..probabilities].iter().map(f32::to_string);
            write(std::iter::once(id.clone()).chain(element).chain(self.decision(row)).chain(numbers).collect())?;
        }
        table.flush()
    }
}

/// A spreadsheet would run a cell that starts like a formula. After an apostrophe, it shows it.
fn as_text(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && cell.parse::<f64>().is_err() {
        format!("'{cell}")
    } else {
        cell
    }
}
