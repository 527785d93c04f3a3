//! Runs exported models in ONNX Runtime or in tract. It links no libtorch.
//!
//! ```no_run
//! use houdini_run::{Model, Runtime};
//!
//! let mut model = Model::open("count.onnx".as_ref(), Runtime::Tract)?;
//! let lists = model.read("lists.npz".as_ref(), &houdini_lang::Registry::linked()?)?;
//! println!("{:?}", model.predict(&lists)?.values);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod model;
mod ort_engine;
mod output;
mod tract_engine;

pub use error::RunError;
use houdini_adts as _;
pub use model::{Model, Runtime};
pub use ort_engine::ort_library;
pub use output::{Output, exit_code};
