//! A loaded model.

use std::{fmt, path::Path};

use houdini_data::{Batch, DataError, Dataset, Examples, Expected, NdArray, Predictions};
use houdini_lang::Registry;
use houdini_onnx::{Card, Source};

use crate::{RunError, ort_engine::Ort, tract_engine::Tract};

/// How many numbers go into one call of the runtime.
const NUMBERS_A_BATCH: usize = 128 * 1024;

/// What runs an ONNX file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Runtime {
    /// ONNX Runtime, loaded from its shared library.
    Ort,
    /// tract, which is built in.
    #[default]
    Tract,
}

impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Ort { "ort" } else { "tract" })
    }
}

/// A runtime with one model loaded.
pub(crate) trait Engine: Send {
    /// The model's output for its inputs, which come in order.
    fn run(&mut self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<f32>, String>;
}

/// An exported model, ready to run.
pub struct Model {
    origin: String,
    card: Card,
    engine: Box<dyn Engine>,
}

fn failed<E: fmt::Display>(origin: &str) -> impl Fn(E) -> RunError {
    move |cause| RunError::Model { origin: origin.into(), cause: cause.to_string() }
}

impl Model {
    /// Loads a file that `houdini export` wrote.
    pub fn open(path: &Path, runtime: Runtime) -> Result<Self, RunError> {
        let origin = path.display().to_string();
        Self::from_bytes(&origin, &std::fs::read(path).map_err(failed(&origin))?, runtime)
    }

    /// Loads the contents of such a file. Errors call it `origin`.
    pub fn from_bytes(origin: &str, file: &[u8], runtime: Runtime) -> Result<Self, RunError> {
        let card = Card::read(file).map_err(failed(origin))?;
        let engine: Box<dyn Engine> = match runtime {
            Runtime::Ort => Box::new(Ort::load(file)?.map_err(failed(origin))?),
            Runtime::Tract => Box::new(Tract::load(file).map_err(failed(origin))?),
        };
        Ok(Self { origin: origin.into(), card, engine })
    }

    /// What the model says of itself.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Reads a data file, and checks that it has the model's input type.
    pub fn read(&self, data: &Path, registry: &Registry) -> Result<Examples, DataError> {
        Dataset::read(data, Expected::input_of(&self.card.ty), registry).map(Examples::from)
    }

    /// The model's answers.
    pub fn predict(&mut self, examples: &Examples) -> Result<Predictions, RunError> {
        examples.check_input(&self.card.ty)?;
        let mut values = Vec::new();
        for batch in examples.batches(NUMBERS_A_BATCH / examples.data().pool().ty().width()) {
            let inputs = self.card.inputs.iter().map(|input| Ok((input.name.as_str(), tensor(&batch, &input.source)?)));
            let inputs = inputs.collect::<Result<_, String>>().map_err(failed(&self.origin))?;
            values.extend(self.engine.run(inputs).map_err(failed(&self.origin))?);
        }
        Ok(Predictions::new(self.card.ty.output(), values, examples))
    }
}

fn tensor(batch: &Batch<'_>, source: &Source) -> Result<NdArray, String> {
    match source {
        Source::Table { layer, table } => batch.table(*layer, table),
        Source::Items => {
            let (shape, values) = batch.data().pool().gather(&batch.items());
            Ok(NdArray::new(&shape, values))
        }
    }
}
