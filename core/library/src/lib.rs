//! The library: what earlier tasks learned, frozen, in a directory.
//!
//! `library.toml` lists tasks and modules. `objects/` has a safetensors file for each module, named
//! by its hash, with the module's IR beside its weights. Files are written whole and then renamed,
//! under a lock, and the manifest goes last, so a reader never sees half a task.

mod add;
mod audit;
mod error;
mod files;
mod manifest;
mod merge;
mod object;
mod references;
mod remove;
mod searches;
mod store;

pub use add::Contents;
pub use audit::Audit;
pub use error::LibraryError;
pub use files::write_atomically;
pub use manifest::{FORMAT, ModuleRecord, TaskRecord};
pub use merge::Merged;
pub use searches::SearchFolder;
pub use store::Library;
