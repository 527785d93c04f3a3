//! Errors in running a model.

use std::path::PathBuf;

/// Why a model gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The model cannot be read or run.
    #[error("{origin}: {cause}")]
    Model {
        /// The model's file or name.
        origin: String,
        /// What went wrong.
        cause: String,
    },
    /// The data does not fit the model.
    #[error(transparent)]
    Data(#[from] houdini_data::DataError),
    /// ONNX Runtime's library did not load.
    #[error("ONNX Runtime could not be loaded from {}: {cause}\n  run `make native`, set ORT_DYLIB_PATH to libonnxruntime, or use --runtime tract", path.display())]
    NoOrt {
        /// Where it was looked for.
        path: PathBuf,
        /// What the loader said.
        cause: String,
    },
}

pub(crate) fn failed<E: std::fmt::Display>(origin: &str) -> impl Fn(E) -> RunError {
    move |cause| RunError::Model { origin: origin.into(), cause: cause.to_string() }
}
