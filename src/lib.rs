//! Neurosymbolic program synthesis: search typed functional programs over neural modules, train
//! them, keep what was learned, and export the winner to ONNX.
//!
//! ```
//! use houdini::{Houdini, data::{Arrays, Dataset, Expected, NdArray, Task}};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut houdini = Houdini::open(folder.path(), Default::default())?;
//!
//! // Four lists, each labelled with its sum.
//! let arrays = Arrays::default()
//!     .with("items", NdArray::vector(vec![1.5f32, 2.0, 4.0, 0.5, 1.0, 3.0, 7.0, 2.5]))
//!     .with("offsets", NdArray::vector(vec![0i64, 2, 3, 6, 8]))
//!     .with("target", NdArray::vector(vec![3.5f32, 4.0, 4.5, 9.5]));
//! let lists = Dataset::from_arrays("lists", arrays, Expected::LABELLED, houdini.registry())?;
//! let task = Task::new("total", lists.into(), None, None)?;
//!
//! let learned = houdini.learn(&task, &Default::default(), &|_| ())?;
//! assert_eq!(learned.program, "fold(add, zeros(1))");
//! houdini.export("total", &folder.path().join("total.onnx"), &Default::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod conformance;
mod error;
pub mod experiments;
mod export;
mod facade;
mod import;
mod inspect;
mod learn;
mod scaffold;

pub use error::Error;
pub use export::{ExportOptions, Exported, FixedSizes};
pub use facade::Houdini;
pub use houdini_card as card;
pub use houdini_data as data;
pub use houdini_lang as lang;
pub use houdini_library as library;
pub use houdini_onnx as onnx;
pub use houdini_paper as paper;
pub use houdini_run as run;
pub use houdini_search::{self as search, Event, Observer, Options};
pub use houdini_torch::{self as torch, Device, Settings};
pub use inspect::{Level, enumerate};
pub use learn::{Fitted, Learned};
pub use scaffold::{PluginKind, new_plugin};
// `inventory` drops the registrations of a crate that nothing refers to.
use {houdini_adts as _, houdini_plugins as _};
