//! Errors in adding and choosing plugins.

use std::path::PathBuf;

use crate::Origin;

/// Why a plugin was refused.
#[derive(Debug, thiserror::Error)]
pub enum PluginError {
    /// The name is taken.
    #[error("two plugins are named `{0}`, from {1} and from {2}; rename one")]
    Duplicate(String, Origin, Origin),
    /// What it says of itself makes no sense.
    #[error("plugin `{0}`, from {1}, is malformed: {2}")]
    Malformed(String, Origin, String),
    /// A shared library cannot be used.
    #[error("{path}: {1}", path = .0.display())]
    File(PathBuf, String),
    /// A crate's plugins could not be made.
    #[error("a plugin from {0} failed as it registered: {1}")]
    Registration(Origin, String),
    /// A task names a plugin or a setting that there is not, or gives a value that does not fit.
    #[error("{0}")]
    Choice(String),
}
