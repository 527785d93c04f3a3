//! A library, the plugins and a back end, used together.

use std::path::{Path, PathBuf};

use houdini_data::{DataError, Examples, Expected, Metrics, Predictions, Schema, Score, Task};
use houdini_executor::{Cluster, Executor, Slurm};
use houdini_lang::{Module, Registry, Type};
use houdini_library::Library;
use houdini_read::{Source, Trust, read_tasks};
use houdini_search::Trainer;
use houdini_torch::{Settings, Torch};

use crate::Error;

/// The entry point. Frozen work is shared between the tasks that one of these learns.
pub struct Houdini {
    pub(crate) registry: Registry,
    pub(crate) library: Library,
    pub(crate) executor: Executor<Torch>,
}

impl Houdini {
    /// Opens the library in a folder, with every plugin that is linked in. Nothing is written until a task is learned.
    pub fn open(library: impl Into<PathBuf>, settings: Settings) -> Result<Self, Error> {
        let executor = Executor::new(Torch::new(settings)?);
        Ok(Self { registry: Registry::linked()?, library: Library::open(library)?, executor })
    }

    /// Has candidates train on Slurm from now on. They are still scored here.
    pub fn use_slurm(&mut self, slurm: Slurm) -> Result<(), Error> {
        self.executor.cluster = Some(Cluster::new(slurm)?);
        Ok(())
    }

    /// The plugins.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The plugins, to add or load more.
    pub fn registry_mut(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// The library.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// The library, to remove tasks from it or merge another into it.
    pub fn library_mut(&mut self) -> &mut Library {
        &mut self.library
    }

    /// Reads a task file and its data, and loads the plugins that it lists.
    pub fn read_tasks(&mut self, path: &Path, trust: Trust) -> Result<Vec<Task>, Error> {
        Ok(read_tasks(path, &mut self.registry, trust)?)
    }

    /// Reads files for the stored program `name`, in the way that its training data was read. `labelled` reads the targets too.
    pub fn read_data(&self, name: &str, source: impl Into<Source>, labelled: bool) -> Result<Examples, Error> {
        let ty = self.library.find(name)?.1.ty.clone();
        let expected = if labelled { Expected::labelled_for(&ty) } else { Expected::input_of(&ty) };
        Ok(source.into().read(self.schema(name)?.as_ref(), expected, &self.registry)?)
    }

    /// A stored program, or a stored module that can stand alone as one.
    pub fn program(&self, name: &str) -> Result<Module, Error> {
        let module = Module { name: name.into(), ..self.library.load(self.library.find(name)?.1)? };
        match (module.ty.inputs(), module.ty.output().payload()) {
            ([_], Type::Tensor(..)) => Ok(module),
            _ => Err(Error::Module(
                name.into(),
                format!("it is a step of type {}, which only runs inside a program", module.ty),
            )),
        }
    }

    /// The part of a task's program that gives a value for each element: the last before they are combined.
    pub fn elements(&self, name: &str) -> Result<Module, Error> {
        let (task, record) = self.library.find(name)?;
        let none =
            || Error::Module(name.into(), "no part of it gives a value for each element that it then combines".into());
        Ok(self.library.load(task.elements.as_ref().filter(|_| record.name == task.name).ok_or_else(none)?)?)
    }

    /// How the columns of a task's data are read, if it has any.
    pub fn schema(&self, name: &str) -> Result<Option<Schema>, Error> {
        let (task, record) = self.library.find(name)?;
        let is_whole = record.ty.output() == task.modules[0].ty.output();
        let schema: Option<Schema> = self.library.schema(task)?;
        Ok(schema.map(|schema| if is_whole { schema } else { Schema { classes: Vec::new(), ..schema } }))
    }

    /// A program's answers, from libtorch.
    pub fn predict(&mut self, program: &Module, examples: &Examples) -> Result<Predictions, Error> {
        examples.check_input(&program.ty)?;
        let values = self.executor.predict(&[&program.graph], examples).remove(0);
        let values = values.map_err(|failure| Error::Module(program.name.clone(), failure.0))?;
        Ok(Predictions::new(program.ty.output(), values, examples))
    }

    /// A program's metrics on examples with targets.
    pub fn eval(&mut self, program: &Module, examples: &Examples) -> Result<Metrics, Error> {
        if !examples.data().targets().is_some_and(|targets| program.ty.output().stands_for(targets.ty())) {
            return Err(DataError::new(
                examples.data().origin(),
                format!("it has no targets of type {}", program.ty.output()),
            )
            .into());
        }
        Ok(Score::new(&self.predict(program, examples)?.values, examples).metrics)
    }
}
