//! Runs exported models in ONNX Runtime or in tract. It links no libtorch.
//!
//! Each runtime is a feature. With `tract` alone, a program needs no shared library.
//!
//! ```no_run
//! use houdini_run::{Instance, Model, Runtime};
//!
//! let model = Model::open("count.onnx", Runtime::default())?;
//! let answers = model.run(&[Instance::list([[0.1, 0.2], [0.9, 0.9]])])?;
//! println!("{:?}", answers.values);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(not(any(feature = "ort", feature = "tract")))]
compile_error!("houdini-run needs the feature `ort`, the feature `tract`, or both");

mod engine;
mod error;
mod model;
#[cfg(feature = "ort")]
mod ort_engine;
mod output;
#[cfg(feature = "tract")]
mod tract_engine;

pub use engine::{Engine, Runtime};
pub use error::RunError;
use houdini_adts as _;
pub use houdini_card::Card;
pub use houdini_data::{Instance, Predictions};
pub use houdini_lang::Registry;
pub use houdini_read::Source;
pub use model::Model;
#[cfg(feature = "ort")]
pub use ort_engine::ort_library;
pub use output::{Data, Output, exit_code, say};
