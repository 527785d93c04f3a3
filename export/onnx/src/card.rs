//! What a model says of itself, in its metadata.

use houdini_lang::{Type, ir::Table};
use prost::Message;
use serde::{Deserialize, Serialize};
use tract_onnx::pb::ModelProto;

/// The version of the exported format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
pub(crate) const KEY: &str = "houdini";

/// Why a file is not a model that houdini can run.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// It does not decode.
    #[error("this is not a whole ONNX file ({0})")]
    Damaged(String),
    /// It has no card.
    #[error("this model was not exported by houdini, or is cut short: it has no `{KEY}` metadata")]
    Foreign,
    /// A later release wrote it.
    #[error("this model has format {0}, and this houdini reads up to {FORMAT}; upgrade houdini")]
    Newer(u32),
}

/// The JSON under the metadata key `houdini`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    /// The version of the format.
    pub format: u32,
    /// The task or module that it was exported from.
    pub name: String,
    /// The program's text.
    pub program: String,
    /// The program's type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// The model's inputs, in order.
    pub inputs: Vec<Input>,
}

/// One input of a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// Its name in the ONNX graph.
    pub name: String,
    /// What it holds.
    pub source: Source,
}

/// What an input holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// The item at each position of each example, as floats.
    Items,
    /// An index table.
    Table {
        /// Which layer of structure it describes, where 0 is the outermost.
        layer: usize,
        /// Which table it is.
        table: Table,
    },
}

impl Card {
    /// Reads the card of an ONNX file.
    pub fn read(file: &[u8]) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let model = ModelProto::decode(file).map_err(|error| ModelError::Damaged(error.to_string()))?;
        let json = &model.metadata_props.iter().find(|entry| entry.key == KEY).ok_or(ModelError::Foreign)?.value;
        let damaged = |error: serde_json::Error| ModelError::Damaged(error.to_string());
        match serde_json::from_str(json).map_err(damaged)? {
            Header { format } if format > FORMAT => Err(ModelError::Newer(format)),
            _ => serde_json::from_str(json).map_err(damaged),
        }
    }
}
