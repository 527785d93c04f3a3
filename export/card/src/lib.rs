//! What an exported model says of itself, in its metadata. The writer and the runtimes share it.

mod inputs;

use houdini_data::Schema;
use houdini_lang::{Type, limits};
pub use inputs::{Fixed, Input, Source};
use prost::Message;
use serde::{Deserialize, Serialize};

/// The version of the exported format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 2;
/// The metadata key that the card is under.
pub const KEY: &str = "houdini";

/// Of an ONNX file, only the metadata. Decoding skips the weights.
#[derive(Message)]
struct Metadata {
    #[prost(message, repeated, tag = "14")]
    entries: Vec<Entry>,
}

#[derive(Message)]
struct Entry {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(string, tag = "2")]
    value: String,
}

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
    /// The type of the second output, `elements`, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub elements: Option<Type>,
    /// The names of its features and classes, if it was trained on files that have names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<Schema>,
    /// The structure that is built in, if it was exported with fixed sizes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixed: Option<Fixed>,
}

impl Card {
    /// Reads the card of an ONNX file.
    pub fn read(file: &[u8]) -> Result<Self, ModelError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let model = Metadata::decode(file).map_err(|error| ModelError::Damaged(error.to_string()))?;
        let json = &model.entries.iter().find(|entry| entry.key == KEY).ok_or(ModelError::Foreign)?.value;
        let damaged = |error: serde_json::Error| ModelError::Damaged(error.to_string());
        match serde_json::from_str(json).map_err(damaged)? {
            Header { format } if format > FORMAT => Err(ModelError::Newer(format)),
            _ => match serde_json::from_str::<Self>(json).map_err(damaged)? {
                Self { fixed: Some(fixed), .. } if fixed.examples.max(fixed.items) > limits::TENSOR => {
                    Err(ModelError::Damaged("its fixed sizes are over the limit of 2^28".into()))
                }
                card if card.ty.inputs().len() == 1
                    && card.ty.output().fields().len() == 1
                    && card.ty.output().width() > 0 =>
                {
                    Ok(card)
                }
                card => Err(ModelError::Damaged(format!("no program has the type {}", card.ty))),
            },
        }
    }
}
