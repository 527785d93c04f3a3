//! The library: what earlier tasks learned, frozen, in a directory.
//!
//! `library.toml` lists tasks and modules. `objects/` has a safetensors file for each module, named
//! by its hash, with the module's IR beside its weights. Files are written whole and then renamed,
//! under a lock, and the manifest goes last, so a reader never sees half a task.

mod error;
mod files;
mod manifest;
mod object;
mod references;
mod store;

pub use error::LibraryError;
pub use files::write_atomically;
pub use manifest::{FORMAT, ModuleRecord, TaskRecord};
pub use store::{Contents, Library};
