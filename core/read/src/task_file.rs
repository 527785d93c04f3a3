//! Task files.

use std::path::{Path, PathBuf};

use houdini_data::{Columns, Constraints, DataError, Expected, Metric, Missing, Task};
use houdini_lang::{Choices, Registry, Type};
use serde::{Deserialize, Deserializer, de::Error};
use toml::Value;

use crate::{
    Images, Reading, Source,
    formats::{extension, text_of},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    #[serde(default, deserialize_with = "in_any_case")]
    input: Option<Type>,
    #[serde(default, deserialize_with = "in_any_case")]
    output: Option<Type>,
    #[serde(default)]
    metric: Metric,
    train: Data,
    validation: Option<Data>,
    test: Option<Data>,
    #[serde(default)]
    columns: Columns,
    #[serde(default)]
    images: Images,
    #[serde(default)]
    missing: Missing,
    #[serde(default)]
    plugins: Vec<PathBuf>,
    #[serde(default)]
    settings: Choices,
    #[serde(default)]
    constraints: Constraints,
}

/// What `train`, `validation` or `test` says.
enum Data {
    Files(Source),
    /// This share of `train` is set aside.
    Share(f64),
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        match Value::deserialize(value)? {
            Value::String(path) => Ok(Self::Files(path.into())),
            Value::Float(share) if share > 0.0 && share <= 0.5 => Ok(Self::Share(share)),
            files @ Value::Table(_) => {
                files.try_into().map(Self::Files).map_err(|error| D::Error::custom(error.message()))
            }
            _ => Err(D::Error::custom(
                "give a path, files as { items = .., targets = .. }, or a share of `train` up to 0.5",
            )),
        }
    }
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

fn in_any_case<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Type>, D::Error> {
    String::deserialize(text)?.to_lowercase().parse().map(Some).map_err(D::Error::custom)
}

fn folder_of(task_file: &Path) -> &Path {
    task_file.parent().unwrap_or(task_file)
}

fn entries(path: &Path) -> Result<Vec<Entry>, DataError> {
    let text = text_of(path)?;
    let entries = text.parse::<toml::Table>().and_then(|table| {
        if table.contains_key("task") {
            toml::from_str(&text).map(|Sequence { task }| task)
        } else {
            toml::from_str(&text).map(|entry| vec![entry])
        }
    });
    let entries = entries.map_err(|error| DataError::at(path, error.to_string().trim_end()))?;
    if entries.is_empty() { Err(DataError::at(path, "it lists no tasks")) } else { Ok(entries) }
}

/// Reads a file of one task, or of several `[[task]]` tables, with all the data that it names.
pub fn read_tasks(path: &Path, registry: &mut Registry, trust: Trust) -> Result<Vec<Task>, DataError> {
    let entries = entries(path)?;
    for plugin in entries.iter().flat_map(|entry| &entry.plugins).map(|plugin| folder_of(path).join(plugin)) {
        if trust != Trust::ListedPlugins && plugin.exists() && !registry.has_loaded(&plugin) {
            let cause =
                "which would run with your rights; if you trust it, add --trust-plugins or name it with --plugin";
            return Err(DataError::at(path, format!("it lists the plugin {}, {cause}", plugin.display())));
        }
        registry.load(&plugin).map_err(|error| DataError::at(path, error))?;
    }
    entries.into_iter().map(|entry| entry.load(path, registry)).collect()
}

/// The test files of a file of one task, or its training files if it names none. Those are no data to score a share on.
pub(crate) fn data_of(path: &Path, is_to_score: bool) -> Result<Source, DataError> {
    let source = match &entries(path)?[..] {
        [Entry { test: Some(Data::Files(source)), .. }] => source.clone(),
        [Entry { test: Some(_), .. }] if is_to_score => {
            return Err(DataError::at(
                path,
                "its test data is a share of `train`, which `learn` has scored; give other files",
            ));
        }
        [Entry { train: Data::Files(source), .. }] => source.clone(),
        _ => return Err(DataError::at(path, "it has several tasks; give the files of one")),
    };
    if extension(&source.items) == "toml" {
        Err(DataError::at(path, "it names a task file as its data"))
    } else {
        Ok(source.under(folder_of(path)))
    }
}

impl Entry {
    fn load(self, task_file: &Path, registry: &Registry) -> Result<Task, DataError> {
        Task::check_name(&self.name)
            .and_then(|()| self.images.check())
            .map_err(|cause| DataError::at(task_file, cause))?;
        let registry = &registry.configured(&self.settings).map_err(|error| DataError::at(task_file, error))?;
        let (Data::Files(train), folder) = (&self.train, folder_of(task_file)) else {
            return Err(DataError::at(task_file, "`train` must name files"));
        };
        let reading = Reading { columns: self.columns, images: self.images, missing: self.missing };
        let expected = Expected { input: self.input.as_ref(), output: self.output.as_ref(), labelled: true };
        let (train, schema) = train.under(folder).read_training(&reading, expected, registry)?;
        let ty = Type::function(train.data().input(), train.targets().ty().clone());
        self.constraints.check(&ty, registry).map_err(|cause| DataError::at(task_file, cause))?;
        let read = |data: &Option<Data>| match data {
            Some(Data::Files(source)) => {
                source.under(folder).read(schema.as_ref(), Expected::labelled_for(&ty), registry).map(Some)
            }
            _ => Ok(None),
        };
        let share = |data: &Option<Data>| if let Some(Data::Share(share)) = data { Some(*share) } else { None };
        let mut task = Task::new(&self.name, train, read(&self.validation)?, read(&self.test)?)?
            .with_choices(self.settings)
            .judged_by(self.metric)?;
        (task.validation_share, task.test_share) = (share(&self.validation), share(&self.test));
        (task.source, task.schema) = (std::path::absolute(task_file).ok(), schema);
        task.constraints = self.constraints;
        Ok(task)
    }
}
