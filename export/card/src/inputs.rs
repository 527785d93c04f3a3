//! A model's inputs, and how each is made from a batch.

use houdini_data::{Batch, NdArray};
use houdini_lang::{Atom, Grouping, ir::Table};
use serde::{Deserialize, Serialize};

/// One input of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Its name in the ONNX graph.
    pub name: String,
    /// Its element type and shape, and how to build it, for people.
    #[serde(default)]
    pub holds: String,
    /// The same, for programs.
    pub source: Source,
}

/// What an input holds. A `layer` of structure counts from 0, which is the outermost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Source {
    /// The item at each position of each example, or its first field: floats, or whole numbers for tokens.
    Items,
    /// A later field of those items.
    Field(usize),
    /// An index table, or edge features.
    Table { layer: usize, table: Table },
    /// A view, as a row `[element, group]` for each entry.
    Pairs { layer: usize, view: String, grouping: Grouping },
    /// The first element of each structure's group in a view, or -1.
    Firsts { layer: usize, view: String },
    /// One of the data file's arrays.
    Array { layer: usize, name: String },
}

impl Source {
    /// Its value for a batch.
    pub fn of(&self, batch: &Batch<'_>) -> Result<NdArray, String> {
        match self {
            Self::Items => items(batch, 0),
            Self::Field(field) => items(batch, *field),
            Self::Table { layer, table } => batch.table(*layer, table),
            Self::Pairs { layer, view, grouping } => batch.pairs(*layer, view, *grouping),
            Self::Firsts { layer, view } => batch.firsts(*layer, view),
            Self::Array { layer, name } => batch.array(*layer, name),
        }
    }
}

fn items(batch: &Batch<'_>, field: usize) -> Result<NdArray, String> {
    let pool = batch.data().pool();
    let (atom, _) = *pool.ty().tensors().get(field).ok_or("the model reads a field that its items do not have")?;
    let (shape, values) = pool.gather(field, &batch.items());
    Ok(if atom == Atom::Token {
        NdArray::vector(values.into_iter().map(|token| token as i64).collect())
    } else {
        NdArray::new(&shape, values)
    })
}

/// The structure that is built into a model with fixed sizes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed {
    /// How many examples it takes at once.
    pub examples: usize,
    /// How many items they have in all.
    pub items: usize,
    /// The tables that are built in.
    pub tables: Vec<Source>,
    /// The BLAKE3 hash of those tables, to tell whether data has the same structure.
    pub hash: String,
}

impl Fixed {
    /// The structure of a batch, as far as these tables show it.
    pub fn of(batch: &Batch<'_>, tables: Vec<Source>) -> Result<Self, String> {
        let mut hasher = blake3::Hasher::new();
        for table in &tables {
            let table = table.of(batch)?;
            for number in table.shape().iter().map(|&size| size as i64).chain(table.integers("a table")?) {
                hasher.update(&number.to_le_bytes());
            }
        }
        Ok(Self { examples: batch.len(), items: batch.items().len(), tables, hash: hasher.finalize().to_string() })
    }
}
