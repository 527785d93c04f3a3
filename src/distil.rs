//! Turning a stored program, or anyone's ONNX model, into formulas.

use std::{path::Path, sync::Arc, time::Instant};

use houdini_card::Card;
use houdini_data::{DataError, Examples, Expected, NdArray, Schema, Task};
use houdini_lang::{Atom, Program, Scope, Type, check, limits};
use houdini_onnx::{Preparation, import};
use houdini_read::{Reading, Source};
use houdini_run::{Model, Runtime};
use houdini_search::{Observer, Options, Problem, Rules, distil};

use crate::{Error, Fitted, Houdini, learn::names_of};

/// How many items go to a teacher at once.
const BATCH: usize = 4_096;

/// An ONNX model whose answers are to be explained.
pub struct Teacher(Kind);

enum Kind {
    /// One that `houdini export` wrote.
    Exported(Box<Model>),
    /// Any other from vectors to vectors, with the type of its items.
    Foreign(Box<dyn houdini_run::Engine>, Type),
}

impl Teacher {
    /// Loads a model that houdini exported, or any with one input of vectors and an output of floats.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let (origin, file) = (
            path.display().to_string(),
            limits::read(path, limits::MODEL_BYTES).map_err(|error| DataError::at(path, error))?,
        );
        if Card::read(&file).is_ok() {
            return Ok(Self(Kind::Exported(Model::from_bytes(&origin, &file, Runtime::Ort)?.into())));
        }
        let imported = import(path, &Preparation::default()).map_err(|cause| DataError::at(path, cause))?;
        let [width] = imported.takes[..] else {
            return Err(DataError::at(path, "it takes images, and a formula can only be over features").into());
        };
        Ok(Self(Kind::Foreign(Runtime::Ort.load(&origin, &imported.model)?, Type::real(width))))
    }

    /// Reads unlabelled files for it, with the names of their columns.
    pub fn read(&self, source: Source, houdini: &Houdini) -> Result<(Examples, Option<Schema>), Error> {
        Ok(match &self.0 {
            Kind::Exported(model) => (model.read(source)?, model.card().schema.clone()),
            Kind::Foreign(_, item) => {
                let expected = Expected { input: Some(item), output: None, labelled: false };
                source.read_training(&Reading::default(), expected, houdini.registry())?
            }
        })
    }

    /// The task of giving its answers on all of a data set. A probability becomes a decision, and a class one real a class.
    pub fn task(&self, name: &str, examples: &Examples, schema: Option<Schema>) -> Result<Task, Error> {
        let (data, all) = (examples.data(), Examples::from(examples.data().clone()));
        let (output, mut answers) = match &self.0 {
            Kind::Exported(model) => (model.card().ty.output().clone(), model.predict(&all)?.values),
            Kind::Foreign(engine, item) => {
                all.check_input(&Type::function(item.clone(), Type::UNIT))?;
                let mut answers = Vec::new();
                for rows in all.items().collect::<Vec<_>>().chunks(BATCH) {
                    let (shape, items) = data.pool().gather(0, rows);
                    let outputs = engine.run(vec![("items", NdArray::new(&shape, items))]);
                    answers.extend(outputs.map_err(|cause| DataError::new(data.origin(), cause))?.concat());
                }
                (Type::real(answers.len() / all.len().max(1)), answers)
            }
        };
        let (width, decides) = (output.width(), output.tensors()[0].0 == Atom::Bool);
        answers.iter_mut().filter(|_| decides).for_each(|chance| *chance = chance.round());
        let output = if decides { output } else { output.around(usize::MAX, Type::real(width)) };
        let labelled =
            data.clone().with_targets(&NdArray::new(&[answers.len() / width.max(1), width], answers), Some(&output))?;
        let mut task = Task::new(name, labelled.into(), None, None)?;
        task.schema = schema.map(|schema| if decides { schema } else { Schema { classes: Vec::new(), ..schema } });
        Ok(task)
    }
}

impl Houdini {
    /// The stored program `name`, with a formula for each small module that `task`'s validation data is then no worse for.
    ///
    /// The result has the task's name, and is not in the library yet. If no module could be replaced, it has one candidate.
    pub fn distil(
        &mut self,
        name: &str,
        task: &Task,
        options: &Options,
        observer: &Observer<'_>,
    ) -> Result<Fitted, Error> {
        let (start, (stored, module)) = (Instant::now(), self.library.find(name)?);
        let is_whole = module.name == stored.name;
        let program: Program =
            if is_whole { stored.frozen.parse()? } else { format!("lib.{}", module.name).parse()? };
        let modules = self.modules_for(Some(&program), task.name(), Some(&task.ty()))?;
        let (registry, names) = (self.registry.configured(task.choices())?, names_of(task));
        let (scope, splits) =
            (Scope { registry: &registry, modules: &modules, names: &names }, task.checked_split(options.seed)?);
        let term = Arc::new(check(&program, Some(&task.ty()), &scope)?);
        let (train, validation) = (&splits.train, &splits.validation);
        let problem = Problem { scope, winners: &[], constraints: task.constraints, train, validation };
        let outcome = distil(problem, term, options, &mut self.executor, observer);
        let outcome = self.checked(name, outcome)?;
        self.fitted(task, outcome, splits, scope, options.seed, start)
    }

    /// The best program of formulas alone for a task, such as [`Teacher::task`] gives.
    pub fn explain(&mut self, task: &Task, options: &Options, observer: &Observer<'_>) -> Result<Fitted, Error> {
        self.fit(task, &Options { rules: Rules::Only, ..options.clone() }, observer)
    }
}
