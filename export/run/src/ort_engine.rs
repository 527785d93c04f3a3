//! ONNX Runtime.

use std::{
    path::PathBuf,
    sync::{Mutex, OnceLock, PoisonError},
};

use houdini_data::{NdArray, Numbers};
use ort::{
    environment::Environment,
    logging::LogLevel,
    session::{Session, builder::SessionBuilder},
    value::{DynValue, Tensor},
};

use crate::{Engine, RunError};

const FILE: &str = "libonnxruntime.so";

/// Loads ONNX Runtime, and says from where: `ORT_DYLIB_PATH`, or else the archive that this program came in, or else
/// `ORT_DYLIB_PATH` as it was when this was built.
pub fn ort_library() -> Result<PathBuf, RunError> {
    environment().map(|_| library_path())
}

fn library_path() -> PathBuf {
    let named = std::env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()).map(PathBuf::from);
    let bundled = || Some(std::env::current_exe().ok()?.parent()?.with_file_name("lib/houdini").join(FILE));
    named
        .or_else(|| bundled().filter(|path| path.exists()))
        .unwrap_or_else(|| option_env!("ORT_DYLIB_PATH").unwrap_or(FILE).into())
}

/// A process may have only one.
fn environment() -> Result<&'static Environment, RunError> {
    static ENVIRONMENT: OnceLock<Result<Environment, String>> = OnceLock::new();
    let start = || {
        std::fs::metadata(library_path())
            .map(drop)
            .or_else(|error| if library_path().is_absolute() { Err(error.to_string()) } else { Ok(()) })?;
        ort::init_from(library_path())
            .map_err(|error| error.to_string())?
            .with_telemetry(false)
            .build()
            .map_err(|error| error.to_string())
    };
    ENVIRONMENT
        .get_or_init(start)
        .as_ref()
        .map_err(|cause| RunError::NoOrt { path: library_path(), cause: cause.clone() })
}

/// Callers take turns, and each run uses every core.
pub(crate) struct Ort(Mutex<Session>);

impl Ort {
    /// The outer error is about the runtime, and the inner about the model.
    pub fn load(file: &[u8]) -> Result<ort::Result<Self>, RunError> {
        // Its errors come back to us, so it need not print them too.
        let load = |builder: SessionBuilder| builder.with_log_level(LogLevel::Fatal)?.commit_from_memory(file);
        Ok(Session::builder(environment()?).and_then(load).map(|session| Self(session.into())))
    }

    fn try_run(&self, inputs: Vec<(&str, NdArray)>) -> ort::Result<Vec<Vec<f32>>> {
        let convert = |(name, array): (&str, NdArray)| {
            let value: DynValue = match array.into_parts() {
                (shape, Numbers::Integers(values)) => Tensor::from_array((shape, values))?.into(),
                (shape, Numbers::Floats(values)) => Tensor::from_array((shape, values))?.into(),
                _ => unreachable!("an input holds indices or floats"),
            };
            Ok((name.to_owned(), value))
        };
        let inputs = inputs.into_iter().map(convert).collect::<ort::Result<Vec<_>>>()?;
        let mut session = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        session.run(inputs)?.values().map(|output| Ok(output.try_extract_tensor::<f32>()?.1.to_vec())).collect()
    }
}

impl Engine for Ort {
    fn run(&self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<Vec<f32>>, String> {
        self.try_run(inputs).map_err(|error| error.to_string())
    }
}
