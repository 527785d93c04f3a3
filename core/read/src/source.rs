//! Where examples come from.

use std::path::{Path, PathBuf};

use houdini_data::{Arrays, DataError, Dataset, Examples, Expected, NdArray, Schema};
use houdini_lang::{Registry, Type};
use serde::Deserialize;

use crate::{
    Reading,
    assemble::Assembly,
    formats::{self, Hints, Tables, extension},
};

/// A file or folder of examples, and the files beside it that it needs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The elements, in any format. Some formats hold the targets and edges too.
    pub items: PathBuf,
    /// A table or an `.npy` file of targets.
    pub targets: Option<PathBuf>,
    /// A table of edges, which makes graphs.
    pub edges: Option<PathBuf>,
}

impl<P: Into<PathBuf>> From<P> for Source {
    fn from(items: P) -> Self {
        Self { items: items.into(), ..Self::default() }
    }
}

impl Source {
    /// Reads training data, and returns how it did so if it has named columns or image files.
    pub fn read_training(
        &self,
        reading: &Reading,
        expected: Expected<'_>,
        registry: &Registry,
    ) -> Result<(Examples, Option<Schema>), DataError> {
        if self.is_numpy() {
            return Ok((self.arrays(expected, registry)?.into(), None));
        }
        let tables = self.tables(expected, reading.images.tiles.is_some())?;
        let (data, schema) = Assembly { tables: &tables, expected, registry }.fit(reading)?;
        Ok((data.into(), Some(schema)))
    }

    /// Reads other data in the way that the training data was read. If it is a task file, that is its test data, or else its training data.
    pub fn read(
        &self,
        schema: Option<&Schema>,
        expected: Expected<'_>,
        registry: &Registry,
    ) -> Result<Examples, DataError> {
        if extension(&self.items) == "toml" {
            return crate::task_file::data_of(&self.items, expected.labelled)?.read(schema, expected, registry);
        }
        let Some(schema) = schema.filter(|_| !self.is_numpy()) else {
            return Ok(self.arrays(expected, registry)?.into());
        };
        let tables = self.tables(expected, schema.image.is_some_and(|picture| picture.tiles.is_some()))?;
        Ok(Assembly { tables: &tables, expected, registry }.apply(schema)?.into())
    }

    /// The same files, where a path that is relative starts from `folder`.
    pub(crate) fn under(&self, folder: &Path) -> Self {
        let [targets, edges] = [&self.targets, &self.edges].map(|path| path.as_ref().map(|path| folder.join(path)));
        Self { items: folder.join(&self.items), targets, edges }
    }

    fn is_numpy(&self) -> bool {
        ["npz", "npy"].contains(&extension(&self.items).as_str())
    }

    fn tables(&self, expected: Expected<'_>, is_tiled: bool) -> Result<Tables, DataError> {
        let hints = Hints {
            is_structured: expected.input.filter(|_| !is_tiled).map(|input| !input.is_flat()),
            is_per_element: expected.output.map(|output| !output.is_flat()),
            has_targets: self.targets.is_some() || is_tiled && !expected.labelled,
        };
        let beside = |path: &Option<PathBuf>| {
            path.as_ref().map(|path| formats::read(path, Hints::default()).map(|tables| tables.items)).transpose()
        };
        let tables = formats::read(&self.items, hints)?;
        Ok(Tables {
            targets: beside(&self.targets)?.or(tables.targets),
            edges: beside(&self.edges)?.or(tables.edges),
            ..tables
        })
    }

    fn arrays(&self, expected: Expected<'_>, registry: &Registry) -> Result<Dataset, DataError> {
        let npy = |path: &Path| {
            let array = NdArray::read(path);
            array.map_err(|error| {
                DataError::at(
                    path,
                    if extension(path) == "npy" {
                        error.to_string()
                    } else {
                        "beside NumPy items, this must be an .npy file".into()
                    },
                )
            })
        };
        let mut arrays = match extension(&self.items).as_str() {
            "npy" => Arrays::default().with("items", npy(&self.items)?),
            "npz" => Arrays::read(&self.items)?,
            _ => {
                std::fs::metadata(&self.items).map_err(|error| DataError::at(&self.items, error))?;
                return Err(DataError::at(
                    &self.items,
                    "the program was trained on NumPy arrays, which have no names, so give an .npz or .npy file",
                ));
            }
        };
        for (name, path) in [("target", &self.targets), ("edges", &self.edges)] {
            arrays = path.iter().try_fold(arrays, |arrays, path| npy(path).map(|array| arrays.with(name, array)))?;
        }
        Dataset::from_arrays(&self.items.display().to_string(), unstacked(arrays, expected), expected, registry)
    }
}

/// Lists of one length may come as one array `[lists, length, ..]`, with no `offsets`, if the input type says so.
fn unstacked(mut arrays: Arrays, expected: Expected<'_>) -> Arrays {
    let shape = arrays.get("items").ok().flatten().map(|items| items.shape().to_vec()).unwrap_or_default();
    let (Some(Type::Adt { element, .. }), [lists, length, item @ ..]) = (expected.input, &shape[..]) else {
        return arrays;
    };
    if arrays.has("offsets") || !element.is_flat() || item.iter().product::<usize>() != element.width() {
        return arrays;
    }
    let is_per_element = expected.output.is_some_and(|output| !output.is_flat());
    for name in ["items", "target"].into_iter().take(1 + usize::from(is_per_element)) {
        if let Ok(array) = arrays.take(name) {
            arrays = arrays.with(name, array.merging_first_axes());
        }
    }
    arrays.with("offsets", NdArray::vector((0..=*lists).map(|list| (list * length) as i64).collect()))
}
