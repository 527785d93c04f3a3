//! Errors in using a library.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

/// Why a library could not be read or changed.
#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    /// A file could not be read or written, or is not what it should be.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Nothing has this name.
    #[error("the library {} has nothing named `{name}`; it has [{}]", library.display(), known.join(", "))]
    Unknown {
        /// The library's directory.
        library: PathBuf,
        /// The name asked for.
        name: String,
        /// The tasks that it has.
        known: Vec<String>,
    },
    /// Other programs use a task that was to be removed.
    #[error("`{name}` is used by [{}]; remove those with it, or keep it", users.join(", "))]
    InUse {
        /// The task.
        name: String,
        /// The tasks that use it.
        users: Vec<String>,
    },
}

/// Turns any error into one about `path`.
pub(crate) fn at<E: Display>(path: &Path) -> impl Fn(E) -> LibraryError {
    move |cause| LibraryError::File { path: path.into(), cause: cause.to_string() }
}
