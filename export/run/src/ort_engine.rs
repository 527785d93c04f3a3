//! ONNX Runtime.

use std::{
    iter::once,
    path::PathBuf,
    sync::{
        Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use houdini_data::{NdArray, Numbers};
use ort::{
    environment::Environment,
    logging::LogLevel,
    session::Session,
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

/// A larger file is loaded only once, and not once for each core.
const LARGEST_COPIED: usize = 8 << 20;
/// Below this many input numbers times bytes of the file, sharing a run out among cores costs more than it saves.
const LEAST_SHARED_OUT: usize = 1 << 30;

/// A session serves one caller at a time. It is started when it is first needed.
type Lane = Mutex<Option<Session>>;

pub(crate) struct Ort {
    /// Empty if no further session will be started.
    file: Vec<u8>,
    every_core: Lane,
    /// One for each core, unless the file is large.
    one_core: Vec<Lane>,
    turns: AtomicUsize,
}

impl Ort {
    /// The outer error is about the runtime, and the inner about the model.
    pub fn load(file: &[u8]) -> Result<ort::Result<Self>, RunError> {
        let is_small = file.len() <= LARGEST_COPIED;
        Ok(start(environment()?, file, is_small).map(|session| {
            let (first, turns) = (Lane::new(Some(session)), AtomicUsize::new(0));
            if !is_small {
                return Self { file: Vec::new(), every_core: first, one_core: Vec::new(), turns };
            }
            let one_core = once(first).chain((1..rayon::current_num_threads()).map(|_| Lane::default())).collect();
            Self { file: file.into(), every_core: Lane::default(), one_core, turns }
        }))
    }

    /// A free lane if there is one, and otherwise the next in turn.
    fn lane(&self, on_one_core: bool) -> MutexGuard<'_, Option<Session>> {
        let lanes = if on_one_core { &self.one_core[..] } else { std::slice::from_ref(&self.every_core) };
        lanes.iter().find_map(|lane| lane.try_lock().ok()).unwrap_or_else(|| {
            let turn = self.turns.fetch_add(1, Ordering::Relaxed);
            lanes[turn % lanes.len()].lock().unwrap_or_else(PoisonError::into_inner)
        })
    }

    fn try_run(&self, inputs: Vec<(&str, NdArray)>, on_one_core: bool) -> anyhow::Result<Vec<Vec<f32>>> {
        let convert = |(name, array): (&str, NdArray)| {
            let value: DynValue = match array.into_parts() {
                (shape, Numbers::Integers(values)) => Tensor::from_array((shape, values))?.into(),
                (shape, Numbers::Floats(values)) => Tensor::from_array((shape, values))?.into(),
                _ => unreachable!("an input holds indices or floats"),
            };
            Ok((name.to_owned(), value))
        };
        let inputs = inputs.into_iter().map(convert).collect::<ort::Result<Vec<_>>>()?;
        let on_one_core = on_one_core && !self.one_core.is_empty();
        let mut lane = self.lane(on_one_core);
        let session = match &mut *lane {
            Some(session) => session,
            None => lane.insert(start(environment()?, &self.file, on_one_core)?),
        };
        session.run(inputs)?.values().map(|output| Ok(output.try_extract_tensor::<f32>()?.1.to_vec())).collect()
    }
}

fn start(environment: &Environment, file: &[u8], on_one_core: bool) -> ort::Result<Session> {
    // Its errors come back to us, so it need not print them too. 0 threads means one for each core.
    let builder = Session::builder(environment)?.with_log_level(LogLevel::Fatal)?;
    builder.with_intra_threads(on_one_core.into())?.commit_from_memory(file)
}

impl Engine for Ort {
    fn run(&self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<Vec<f32>>, String> {
        let numbers: usize = inputs.iter().map(|(_, array)| array.shape().iter().product::<usize>()).sum();
        let is_light = numbers.saturating_mul(self.file.len()) < LEAST_SHARED_OUT;
        self.try_run(inputs, is_light).map_err(|error| error.to_string())
    }

    fn run_on_one_core(&self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<Vec<f32>>, String> {
        self.try_run(inputs, true).map_err(|error| error.to_string())
    }
}
