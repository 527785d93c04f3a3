//! Task files.

use std::path::{Path, PathBuf};

use houdini_lang::{Choices, Registry, Type};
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
    #[serde(default)]
    plugins: Vec<PathBuf>,
    #[serde(default)]
    settings: Choices,
}

/// Whether the shared libraries that a task file lists may be loaded. They run with the user's rights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// Only those that are loaded already may be listed.
    #[default]
    LoadedPlugins,
    /// Any may be.
    ListedPlugins,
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
pub fn read_tasks(path: &Path, registry: &mut Registry, trust: Trust) -> Result<Vec<Task>, DataError> {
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
    for plugin in entries.iter().flat_map(|entry| &entry.plugins).map(|plugin| beside(path, plugin)) {
        if trust != Trust::ListedPlugins && plugin.exists() && !registry.has_loaded(&plugin) {
            let cause =
                "which would run with your rights; if you trust it, add --trust-plugins or name it with --plugin";
            return Err(DataError::at(path, format!("it lists the plugin {}, {cause}", plugin.display())));
        }
        registry.load(&plugin).map_err(|error| DataError::at(path, error))?;
    }
    entries.iter().map(|entry| entry.load(path, registry)).collect()
}

fn beside(task_file: &Path, file: &Path) -> PathBuf {
    task_file.parent().unwrap_or(task_file).join(file)
}

impl Entry {
    fn load(&self, task_file: &Path, registry: &Registry) -> Result<Task, DataError> {
        Task::check_name(&self.name).map_err(|cause| DataError::at(task_file, cause))?;
        let registry = &registry.configured(&self.settings).map_err(|error| DataError::at(task_file, error))?;
        let read =
            |file: &PathBuf, expected| Dataset::read(&beside(task_file, file), expected, registry).map(Examples::from);
        let train =
            read(&self.train, Expected { input: self.input.as_ref(), output: self.output.as_ref(), labelled: true })?;
        let ty = Type::function(train.data().input(), train.targets().ty().clone());
        let read_other =
            |file: &Option<PathBuf>| file.as_ref().map(|file| read(file, Expected::labelled_for(&ty))).transpose();
        let mut task = Task::new(&self.name, train, read_other(&self.validation)?, read_other(&self.test)?)?
            .with_choices(self.settings.clone());
        task.source = std::path::absolute(task_file).ok();
        Ok(task)
    }
}
