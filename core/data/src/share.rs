//! Sharing an ADT's array out between the structures of a file.

use std::ops::Range;

use houdini_lang::{ArrayRole, ArraySpec};

use crate::{NdArray, layer::Layer};

/// An array, and which of its rows belong to each structure.
pub(crate) struct Share<'a> {
    pub spec: &'a ArraySpec,
    /// Its name in the file.
    name: String,
    pub values: Vec<i64>,
    width: usize,
    pub rows: Vec<Vec<usize>>,
}

impl<'a> Share<'a> {
    pub fn new(spec: &'a ArraySpec, name: String, array: &NdArray, layer: &Layer) -> Result<Self, String> {
        let (values, structures) = (array.integers(&name)?, layer.len());
        let all = layer.elements_of(0..structures);
        let structure_of = |position: usize| layer.offsets.partition_point(|&offset| offset <= position) - 1;
        let (row_count, width) = match spec.role {
            ArrayRole::Shared => (array.rows(), array.width()),
            ArrayRole::PerExample(width) => (structures, width),
            ArrayRole::PerElement(width) => (all.end, width),
            ArrayRole::Position => (structures, 1),
            ArrayRole::Pointer => (all.end, 1),
            ArrayRole::Links => (values.len() / 2, 2),
        };
        if values.len() != row_count * width || !values.is_empty() && array.rows() != row_count {
            let rows = if spec.role == ArrayRole::Links { "edges".into() } else { row_count.to_string() };
            return Err(format!("`{name}` has shape {:?}, but must have shape [{rows}, {width}]", array.shape));
        }
        let mut rows = vec![Vec::new(); structures];
        for row in 0..row_count {
            match spec.role {
                ArrayRole::Shared => {}
                ArrayRole::PerExample(_) | ArrayRole::Position => rows[row].push(row),
                ArrayRole::PerElement(_) | ArrayRole::Pointer => rows[structure_of(row)].push(row),
                ArrayRole::Links => {
                    let ends = &values[2 * row..2 * row + 2];
                    let Some(&end) = ends.iter().find(|&&end| all.contains(&(end as usize))) else {
                        return Err(format!(
                            "`{name}`, row {row}: {ends:?} is in no example; positions run from 0 up to {}",
                            all.end
                        ));
                    };
                    rows[structure_of(end as usize)].push(row);
                }
            }
        }
        Ok(Self { spec, name, values, width, rows })
    }

    /// One structure's share, with positions counted from its start.
    pub fn of(&self, structure: usize, span: &Range<usize>) -> Result<Vec<i64>, String> {
        if self.spec.role == ArrayRole::Shared {
            return Ok(self.values.clone());
        }
        let cells = self.rows[structure]
            .iter()
            .flat_map(|&row| self.values[row * self.width..][..self.width].iter().map(move |&value| (row, value)));
        let local = |(row, value): (usize, i64)| match self.spec.role {
            ArrayRole::PerExample(_) | ArrayRole::PerElement(_) => Ok(value),
            ArrayRole::Pointer if value == -1 => Ok(value),
            _ if span.contains(&(value as usize)) => Ok(value - span.start as i64),
            _ => Err(format!(
                "example {structure}, `{}` row {row}: position {value} is outside the example, which runs from {} up to {}; \
                 positions count from the start of the file",
                self.name, span.start, span.end
            )),
        };
        cells.map(local).collect()
    }
}
