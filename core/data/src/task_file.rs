//! Task files.

use std::path::{Path, PathBuf};

use houdini_lang::{Registry, Type};
use serde::Deserialize;

use crate::{DataError, Dataset, Examples, Expected, Task};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    #[serde(default, deserialize_with = "in_any_case")]
    input: Option<Type>,
    #[serde(default, deserialize_with = "in_any_case")]
    output: Option<Type>,
    train: PathBuf,
    validation: Option<PathBuf>,
    test: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sequence {
    task: Vec<Entry>,
}

fn in_any_case<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Option<Type>, D::Error> {
    String::deserialize(text)?.to_lowercase().parse().map(Some).map_err(serde::de::Error::custom)
}

/// Reads a file of one task, or of several `[[task]]` tables, with all the data that it names.
pub fn read_tasks(path: &Path, registry: &Registry) -> Result<Vec<Task>, DataError> {
    let text = std::fs::read_to_string(path).map_err(|error| DataError::at(path, error))?;
    let entries = text.parse::<toml::Table>().and_then(|table| {
        if table.contains_key("task") {
            toml::from_str(&text).map(|Sequence { task }| task)
        } else {
            toml::from_str(&text).map(|entry| vec![entry])
        }
    });
    let entries = entries.map_err(|error| DataError::at(path, error.to_string().trim_end()))?;
    if entries.is_empty() {
        return Err(DataError::at(path, "it lists no tasks"));
    }
    entries.iter().map(|entry| entry.load(path, registry)).collect()
}

impl Entry {
    fn load(&self, task_file: &Path, registry: &Registry) -> Result<Task, DataError> {
        Task::check_name(&self.name).map_err(|cause| DataError::at(task_file, cause))?;
        let read = |file: &PathBuf, expected| {
            Dataset::read(&task_file.parent().unwrap_or(task_file).join(file), expected, registry).map(Examples::from)
        };
        let train =
            read(&self.train, Expected { input: self.input.as_ref(), output: self.output.as_ref(), labelled: true })?;
        let ty = Type::function(train.data().input(), train.targets().ty().clone());
        let read_other =
            |file: &Option<PathBuf>| file.as_ref().map(|file| read(file, Expected::labelled_for(&ty))).transpose();
        Task::new(&self.name, train, read_other(&self.validation)?, read_other(&self.test)?)
    }
}
