//! Exporting a program, and holding the file to what libtorch answers.

use std::path::Path;

use houdini_card::Card;
use houdini_data::{Arrays, DataError, Dataset, Examples, Expected, Metrics, NdArray, Predictions, Score};
use houdini_lang::{Module, limits};
use houdini_library::write_atomically;
use houdini_onnx::{Export, with_int8_weights};
use houdini_read::{Trust, read_tasks};
use houdini_run::{Model, Runtime};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::{Error, Houdini, conformance::Sample};

/// The sizes of the examples in each generated batch that a file is checked on. They take each of its branches.
const SIZES: [&[usize]; 4] = [&[1], &[3, 0, 7, 2], &[40], &[1, 1, 30, 1, 1, 1]];
/// How many real examples it is checked on.
const REAL_EXAMPLES: usize = 64;

/// How a program is exported. The default leaves every size open.
#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    /// Adds the output `elements`: the value at each element, before they are combined.
    pub elements: bool,
    /// Stores large weights in a byte each. It needs labelled data, to say what that costs.
    pub int8: bool,
    /// Builds a structure in, so that the model has fixed sizes and no `Scan`.
    pub fixed: Option<FixedSizes>,
    /// Examples to check the file on, besides generated ones. The default is the validation data of the task's file.
    pub data: Option<Examples>,
}

/// The structure that is built into a model.
#[derive(Clone, Debug)]
pub enum FixedSizes {
    /// This many examples at once, each a list of this length. A program on single items ignores the length.
    Lists {
        /// The batch size.
        examples: usize,
        /// The length of each.
        length: usize,
    },
    /// This many examples at once, each with the structure of the first of these.
    Like(usize, Examples),
}

/// A checked ONNX file.
#[derive(Debug, Serialize)]
pub struct Exported {
    /// Its contents.
    #[serde(skip)]
    pub file: Vec<u8>,
    /// What it says of itself.
    pub card: Card,
    /// How many examples ort and tract were seen to agree with libtorch on.
    pub checked: usize,
    /// With int8 weights: the metrics before, and after.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub int8: Option<[Metrics; 2]>,
}

impl Houdini {
    /// Writes a stored program as an ONNX file. Nothing is written unless ort and tract agree with libtorch.
    pub fn export(&mut self, name: &str, path: &Path, options: &ExportOptions) -> Result<Exported, Error> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
            return Err(DataError::at(path, "the name must end in .onnx").into());
        }
        let exported = self.to_onnx(name, options)?;
        write_atomically(path, &exported.file).map_err(|error| DataError::at(path, error))?;
        Ok(exported)
    }

    /// A stored program as an ONNX file in memory, checked as [`export`](Self::export) checks it.
    pub fn to_onnx(&mut self, name: &str, options: &ExportOptions) -> Result<Exported, Error> {
        let failed = |cause: String| Error::Module(name.into(), cause);
        let (program, elements) = (self.program(name)?, options.elements.then(|| self.elements(name)).transpose()?);
        let real = options.data.clone().or_else(|| self.validation_data(name, &program));
        let fixed = options.fixed.as_ref().map(|sizes| self.structure(sizes, &program)).transpose()?;
        let file = self.unchecked(name, elements.as_ref(), fixed.as_ref())?;
        let sets = match fixed {
            Some(fixed) => vec![fixed],
            None => self.check_data(&program, real.as_ref()).map_err(failed)?,
        };
        let parts: Vec<&Module> = std::iter::once(&program).chain(&elements).collect();
        for runtime in [Runtime::Ort, Runtime::Tract] {
            let model = Model::from_bytes(name, &file, runtime)?;
            for (examples, (output, part)) in
                sets.iter().flat_map(|set| std::iter::repeat(set).zip(parts.iter().enumerate()))
            {
                let found = if output == 0 { model.predict(examples)? } else { model.elements(examples)? };
                if let Some(difference) = self.difference(part, examples, &found)? {
                    return Err(failed(format!(
                        "{runtime} does not agree with libtorch ({difference}), so nothing was written"
                    )));
                }
            }
        }
        let (card, checked) =
            (Card::read(&file).map_err(|error| failed(error.to_string()))?, sets.iter().map(Examples::len).sum());
        let exported = Exported { file, card, checked, int8: None };
        if options.int8 { self.shrink(exported, &program, real, &sets) } else { Ok(exported) }
    }

    /// A stored program as an ONNX file, for a run that needs no check.
    pub fn unchecked_onnx(&self, name: &str, elements: bool) -> Result<Vec<u8>, Error> {
        self.unchecked(name, elements.then(|| self.elements(name)).transpose()?.as_ref(), None)
    }

    fn unchecked(&self, name: &str, elements: Option<&Module>, fixed: Option<&Examples>) -> Result<Vec<u8>, Error> {
        let (task, record) = self.library.find(name)?;
        let text = if record.name == task.name { task.program.clone() } else { format!("lib.{}", record.name) };
        let (program, schema, batch) = (self.program(name)?, self.schema(name)?, fixed.map(Examples::batch));
        let export = Export {
            schema: schema.as_ref(),
            elements,
            fixed: batch.as_ref(),
            ..Export::new(&program, &text, &self.registry)
        };
        export.write().map_err(|cause| Error::Module(name.into(), cause))
    }

    /// How `found` differs from libtorch's answers, beyond what rounding alone does to those.
    fn difference(
        &mut self,
        program: &Module,
        examples: &Examples,
        found: &Predictions,
    ) -> Result<Option<String>, Error> {
        let expected = self.predict(program, examples)?;
        if found.disagreement(&expected).is_none() {
            return Ok(None);
        }
        let exact = self
            .executor
            .local
            .predict_exactly(&program.graph, examples)
            .map_err(|failure| Error::Module(program.name.clone(), failure.0))?;
        let rounding =
            exact.iter().zip(&expected.values).map(|(exact, rounded)| (exact - rounded).abs()).fold(0.0, f32::max);
        Ok(found.disagreement_beyond(10.0 * rounding, &expected))
    }

    /// The validation examples of the task's file, if that is still there and still fits the program.
    fn validation_data(&self, name: &str, program: &Module) -> Option<Examples> {
        let (record, _) = self.library.find(name).ok()?;
        let source = record.source.as_ref()?;
        let tasks = read_tasks(source.as_ref(), &mut self.registry.clone(), Trust::LoadedPlugins).ok()?;
        let task = tasks.iter().find(|task| task.name() == record.name && task.ty().inputs() == program.ty.inputs())?;
        Some(task.split(record.seed).validation)
    }

    /// Generated structures of several sizes, and some real examples.
    fn check_data(&self, program: &Module, real: Option<&Examples>) -> Result<Vec<Examples>, String> {
        let (input, mut random) = (&program.ty.inputs()[0], ChaCha8Rng::seed_from_u64(0));
        let mut generate = |sizes: &[usize]| {
            let sample = Sample::new(input, sizes, &self.registry, &mut random)?;
            let sample = real.map_or(sample.clone(), |real| sample.with_items_of(real.data().pool(), &mut random));
            sample.read(None, &self.registry).map_err(|error| error.to_string())
        };
        let some_real = real.map(|real| real.select(&real.rows()[..real.len().min(REAL_EXAMPLES)]));
        match (SIZES.into_iter().map(&mut generate).collect::<Result<Vec<_>, _>>(), some_real) {
            (Err(cause), None) => Err(format!("it cannot be checked: {cause}")),
            (generated, real) => Ok(generated.unwrap_or_default().into_iter().chain(real).collect()),
        }
    }

    /// A batch with the structure that is to be built in.
    fn structure(&self, sizes: &FixedSizes, program: &Module) -> Result<Examples, Error> {
        let (input, failed) =
            (&program.ty.inputs()[0], |cause: &str| Error::Module(program.name.clone(), cause.into()));
        let (examples, length) = match sizes {
            FixedSizes::Like(examples, like) => (*examples, like.data().items_of(like.rows()[0] as usize).len()),
            FixedSizes::Lists { examples, length } => (*examples, if input.is_flat() { 1 } else { *length }),
        };
        limits::tensor_size([examples, length, input.width()])
            .ok_or_else(|| failed("those sizes are over the limit of 2^28 numbers"))?;
        if let FixedSizes::Like(_, like) = sizes {
            return Ok(like.select(&vec![like.rows()[0]; examples]));
        }
        let needs_arrays =
            |name: &&str| self.registry.adt(name).is_none_or(|adt| adt.arrays.iter().any(|array| array.required));
        if input.layers().len() > 1 || input.layers().iter().any(needs_arrays) {
            return Err(failed(&format!(
                "a size does not say what a {input} is like; give an example with --fixed-like"
            )));
        }
        let items = vec![1; examples * length];
        let sample = Sample::new(input.payload(), &items, &self.registry, &mut ChaCha8Rng::seed_from_u64(0));
        let pool = sample.map_err(|cause| failed(&cause))?.read(None, &self.registry)?.data().pool().clone();
        let offsets = NdArray::vector((0..=examples).map(|example| (example * length) as i64).collect());
        let arrays = if input.is_flat() { Arrays::default() } else { Arrays::default().with("offsets", offsets) };
        Ok(Dataset::over_pool("the fixed sizes", pool, &arrays, Expected::input_of(&program.ty), &self.registry)?
            .into())
    }

    /// The file with int8 weights, and what they cost. Its reference is now ort, since libtorch has the full weights.
    fn shrink(
        &mut self,
        exported: Exported,
        program: &Module,
        real: Option<Examples>,
        sets: &[Examples],
    ) -> Result<Exported, Error> {
        let failed = |cause: String| Error::Module(program.name.clone(), cause);
        let real = real.filter(|real| real.data().targets().is_some());
        let real = real.ok_or_else(|| {
            failed(
                "its validation data is not to hand, and int8 must be scored; give labelled examples with --data"
                    .into(),
            )
        })?;
        let file = with_int8_weights(&exported.file).map_err(failed)?;
        let [ort, tract] =
            [Runtime::Ort, Runtime::Tract].map(|runtime| Model::from_bytes(&program.name, &file, runtime));
        let (ort, tract) = (ort?, tract?);
        for examples in sets {
            let (expected, found) = (ort.predict(examples)?, tract.predict(examples)?);
            let largest = expected.values.iter().fold(0.0, |most: f32, value| most.max(value.abs()));
            if let Some(difference) = found.disagreement_beyond(1e-4 * largest, &expected) {
                return Err(failed(format!(
                    "with int8 weights, tract does not agree with ort ({difference}), so nothing was written"
                )));
            }
        }
        let open = with_int8_weights(&self.unchecked_onnx(&program.name, false)?).map_err(failed)?;
        let after =
            Score::new(&Model::from_bytes(&program.name, &open, Runtime::Ort)?.predict(&real)?.values, &real).metrics;
        Ok(Exported { file, int8: Some([self.eval(program, &real)?, after]), ..exported })
    }
}
