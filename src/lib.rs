//! Neurosymbolic program synthesis: search typed functional programs over neural modules, train
//! them, keep what was learned, and export the winner to ONNX.
//!
//! ```
//! use houdini::{Houdini, Instance};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut houdini = Houdini::open(folder.path(), Default::default())?;
//!
//! let lists = [&[1.5, 2.0][..], &[4.0], &[0.5, 1.0, 3.0], &[7.0, 2.5]];
//! let lists = lists.map(|list| Instance::list(list.chunks(1)).labelled([list.iter().sum()]));
//!
//! let learned = houdini.task("total", &lists).learn()?;
//! assert_eq!(learned.program, "fold(add, zeros(1))");
//! houdini.export("total", &folder.path().join("total.onnx"), &Default::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod builder;
pub mod conformance;
mod course;
mod distil;
mod error;
pub mod experiments;
mod export;
mod facade;
mod import;
mod inspect;
mod learn;
mod readable;
mod report;
mod scaffold;
mod summary;

pub use baseline::{Baseline, CrossValidation};
pub use builder::TaskBuilder;
pub use course::Comparisons;
pub use distil::Teacher;
pub use error::Error;
pub use export::{ExportOptions, Exported, FixedSizes};
pub use facade::Houdini;
pub use houdini_card as card;
pub use houdini_data::{self as data, Instance};
pub use houdini_executor::{self as executor, Slurm};
pub use houdini_lang as lang;
pub use houdini_library as library;
pub use houdini_onnx as onnx;
pub use houdini_paper as paper;
pub use houdini_read as read;
pub use houdini_run as run;
pub use houdini_search::{self as search, Event, Observer, Options, Rules, Strategy};
pub use houdini_torch::{self as torch, Device, Settings};
pub use inspect::{Level, Pattern, enumerate};
pub use learn::{Fitted, Learned};
pub use scaffold::{PluginKind, new_plugin};
pub use summary::{Split, Summary};
// `inventory` drops the registrations of a crate that nothing refers to.
use {houdini_adts as _, houdini_plugins as _};
