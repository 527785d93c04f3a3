//! The runtimes, behind one trait.

use std::fmt;

use houdini_data::NdArray;

use crate::{RunError, error::failed};

/// What runs an ONNX file. The default is tract, if it is built in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Runtime {
    /// ONNX Runtime, loaded from its shared library.
    #[cfg(feature = "ort")]
    #[cfg_attr(not(feature = "tract"), default)]
    Ort,
    /// tract, which is built in.
    #[cfg(feature = "tract")]
    #[default]
    Tract,
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// A runtime with one ONNX file loaded.
pub trait Engine: Send + Sync {
    /// The numbers of each output, for the inputs in order.
    fn run(&self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<Vec<f32>>, String>;

    /// Like [`run`](Self::run), for a caller that keeps the other cores busy itself.
    fn run_on_one_core(&self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<Vec<f32>>, String> {
        self.run(inputs)
    }
}

impl Runtime {
    /// Loads any ONNX file whose outputs are floats. Errors call it `origin`.
    pub fn load(self, origin: &str, file: &[u8]) -> Result<Box<dyn Engine>, RunError> {
        Ok(match self {
            #[cfg(feature = "ort")]
            Self::Ort => Box::new(crate::ort_engine::Ort::load(file)?.map_err(failed(origin))?),
            #[cfg(feature = "tract")]
            Self::Tract => Box::new(crate::tract_engine::Tract::load(file).map_err(failed(origin))?),
        })
    }
}
