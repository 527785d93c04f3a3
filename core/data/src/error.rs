//! Errors in users' data.

use std::{fmt::Display, path::Path};

/// What is wrong with some data, and where.
#[derive(Debug, thiserror::Error)]
#[error("{origin}: {cause}")]
pub struct DataError {
    /// The file, or the name given to data in memory.
    pub origin: String,
    /// The place in it and the cause.
    pub cause: String,
}

impl DataError {
    /// An error in the data called `origin`.
    pub fn new(origin: &str, cause: impl Display) -> Self {
        Self { origin: origin.into(), cause: cause.to_string() }
    }

    /// An error in a file.
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::new(&path.display().to_string(), cause)
    }
}
