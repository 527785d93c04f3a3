//! A loaded model.

use std::path::Path;

use houdini_card::{Card, Fixed};
use houdini_data::{Batch, Examples, Expected, Instance, Predictions};
use houdini_lang::{Registry, Type, limits};
use rayon::prelude::{IntoParallelIterator, ParallelIterator};

use crate::{Engine, RunError, Runtime, Source, error::failed};

/// How many numbers go into one call of the runtime.
const NUMBERS_A_BATCH: usize = 128 * 1024;
/// And how many items, so that what is computed for each stays in the processor's cache.
const ITEMS_A_BATCH: usize = 4_096;
/// Fewer items than this are not worth waking another core for.
const ITEMS_A_CORE: usize = 512;

/// An exported model, ready to run. It may be shared between threads.
pub struct Model {
    origin: String,
    card: Card,
    engine: Box<dyn Engine>,
    registry: Registry,
}

impl Model {
    /// Loads a file that `houdini export` wrote.
    pub fn open(path: impl AsRef<Path>, runtime: Runtime) -> Result<Self, RunError> {
        let origin = path.as_ref().display().to_string();
        Self::from_bytes(&origin, &limits::read(path.as_ref(), limits::MODEL_BYTES).map_err(failed(&origin))?, runtime)
    }

    /// Loads the contents of such a file. Errors call it `origin`.
    pub fn from_bytes(origin: &str, file: &[u8], runtime: Runtime) -> Result<Self, RunError> {
        let (card, registry) = (Card::read(file).map_err(failed(origin))?, Registry::linked().map_err(failed(origin))?);
        Ok(Self { origin: origin.into(), card, engine: runtime.load(origin, file)?, registry })
    }

    /// What the model says of itself.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The ADTs that examples may have. One that is not linked in can be [loaded](Registry::load).
    pub fn registry_mut(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// Reads files in the way that the model's training data was read.
    pub fn read(&self, source: impl Into<Source>) -> Result<Examples, RunError> {
        Ok(source.into().read(self.card.schema.as_ref(), Expected::input_of(&self.card.ty), &self.registry)?)
    }

    /// The model's answers for lists, graphs, trees or single items.
    pub fn run(&self, instances: &[Instance]) -> Result<Predictions, RunError> {
        self.predict(&Examples::of(instances, Expected::input_of(&self.card.ty), &self.registry)?)
    }

    /// The model's answers for examples that have been read.
    pub fn predict(&self, examples: &Examples) -> Result<Predictions, RunError> {
        let predictions = self.output(0, self.card.ty.output(), examples)?;
        Ok(self.card.schema.iter().fold(predictions, Predictions::named))
    }

    /// The value at each element, of a model that was exported with `--elements`.
    pub fn elements(&self, examples: &Examples) -> Result<Predictions, RunError> {
        let ty = self.card.elements.as_ref().ok_or("it has no output for each element; export it with --elements");
        self.output(1, ty.map_err(failed(&self.origin))?, examples)
    }

    fn output(&self, position: usize, ty: &Type, examples: &Examples) -> Result<Predictions, RunError> {
        examples.check_input(&self.card.ty)?;
        let (data, cores, mut values) = (examples.data(), rayon::current_num_threads(), Vec::new());
        let batches = match &self.card.fixed {
            None => {
                let items: usize = examples.rows().iter().map(|&row| data.items_of(row as usize).len()).sum();
                let share = items.div_ceil(cores).clamp(ITEMS_A_CORE, ITEMS_A_BATCH);
                examples.batches(share.min(NUMBERS_A_BATCH / data.pool().ty().width()))
            }
            Some(fixed) => {
                // The last example fills the last batch up.
                let full =
                    |rows: &[u32]| [rows, &vec![rows[rows.len() - 1]; fixed.examples.max(1) - rows.len()]].concat();
                examples.rows().chunks(fixed.examples.max(1)).map(|rows| Batch::new(data, &full(rows))).collect()
            }
        };
        let fills_cores = batches.len() >= cores;
        let run = |batch: Batch<'_>| self.run_batch(&batch, position, ty, fills_cores);
        for answers in batches.into_par_iter().map(run).collect::<Vec<_>>() {
            values.extend(answers.map_err(failed(&self.origin))?);
        }
        let mut predictions = Predictions::new(ty, values, examples);
        predictions.values.truncate(predictions.each().map(<[f32]>::len).sum());
        Ok(predictions)
    }

    fn run_batch(&self, batch: &Batch<'_>, position: usize, ty: &Type, on_one_core: bool) -> Result<Vec<f32>, String> {
        if let Some(fixed) = &self.card.fixed
            && Fixed::of(batch, fixed.tables.clone())? != *fixed
        {
            let (origin, each) = (batch.data().origin(), fixed.items / fixed.examples.max(1));
            return Err(format!("it was exported for one structure of {each} elements, and {origin} has another"));
        }
        let inputs = self.card.inputs.iter().map(|input| Ok((input.name.as_str(), input.source.of(batch)?)));
        let inputs = inputs.collect::<Result<_, String>>()?;
        let outputs = if on_one_core { self.engine.run_on_one_core(inputs) } else { self.engine.run(inputs) };
        let values = outputs?.into_iter().nth(position);
        let wanted = batch.rows_at(ty.layers().len().min(batch.data().depth())) * ty.width();
        values
            .filter(|values| values.len() == wanted)
            .ok_or_else(|| format!("its output is not the {ty} that its metadata says"))
    }
}
