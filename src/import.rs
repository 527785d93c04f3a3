//! Adding a pretrained encoder to the library.

use std::path::Path;

use houdini_data::{DataError, NdArray, Task};
use houdini_lang::{
    Atom, Module, Type,
    ir::{Blob, Encoder},
};
use houdini_library::TaskRecord;
use houdini_onnx::{Preparation, import};
use houdini_run::{Engine, Runtime};

use crate::{Error, Houdini};

impl Houdini {
    /// Adds an ONNX model from images or vectors to vectors as the frozen module `lib.NAME`.
    ///
    /// Returns the module, and the preparation with its defaults filled in.
    pub fn import(
        &mut self,
        name: &str,
        path: &Path,
        preparation: &Preparation,
    ) -> Result<(Module, Preparation), Error> {
        let failed = |cause: String| DataError::at(path, cause);
        Task::check_name(name).map_err(|cause| failed(format!("{cause}; choose one with --name")))?;
        if self.library.tasks().any(|task| task.name == name && !task.validation.is_empty()) {
            return Err(failed(format!(
                "the library has a learned task called `{name}`; choose another name with --name"
            ))
            .into());
        }
        let imported = import(path, preparation).map_err(failed)?;
        let origin = path.display().to_string();
        let [ort, tract] = [Runtime::Ort, Runtime::Tract].map(|runtime| runtime.load(&origin, &imported.model));
        let gives = width_of(&*ort?, &*tract?, &imported.takes).map_err(failed)?;
        let model = Blob { hash: blake3::hash(&imported.model).to_string(), bytes: imported.model.into() };
        let item = Type::Tensor(Atom::Real, imported.takes.clone());
        let module = Module::of_encoder(name, Encoder { model, takes: imported.takes, gives }, &item)?;
        let (program, source) =
            (format!("lib.{name}"), std::path::absolute(path).ok().map(|path| path.display().to_string()));
        let record = TaskRecord { frozen: program.clone(), program, source, ..TaskRecord::default() };
        self.library.add(record, &module.clone().into())?;
        Ok((module, imported.preparation))
    }
}

/// The width of the model's output, once it has been seen to treat each row alone, and alike in both runtimes.
fn width_of(ort: &dyn Engine, tract: &dyn Engine, shape: &[usize]) -> Result<usize, String> {
    let size: usize = shape.iter().product();
    let run = |engine: &dyn Engine, rows: std::ops::Range<usize>| {
        let values: Vec<f32> = (rows.start * size..rows.end * size).map(|at| (at * at % 251) as f32).collect();
        let outputs = engine.run(vec![("items", NdArray::new(&[&[rows.len()], shape].concat(), values))]);
        outputs.map(|outputs| outputs.concat()).map_err(|cause| {
            format!("it does not run on {} item(s); its batch size must be open ({cause})", rows.len())
        })
    };
    let (alone, together) = ([run(ort, 0..1)?, run(ort, 1..2)?].concat(), run(ort, 0..2)?);
    let largest = alone.iter().fold(1.0, |most: f32, value| most.max(value.abs()));
    let agrees = |other: &[f32]| {
        other.len() == alone.len() && other.iter().zip(&alone).all(|(a, b)| (a - b).abs() <= 1e-3 * largest)
    };
    if alone.is_empty() || !agrees(&together) {
        return Err(
            "its answer for an item depends on the rest of the batch, or is not finite; export it in evaluation mode"
                .into(),
        );
    }
    if !agrees(&run(tract, 0..2)?) {
        return Err("ort and tract do not agree on it, so a program that used it could not be exported".into());
    }
    Ok(alone.len() / 2)
}
