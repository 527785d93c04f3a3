//! `library.toml`.

use std::collections::{BTreeMap, BTreeSet};

use houdini_lang::Type;
use serde::{Deserialize, Serialize};

/// The version of the library format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 2;

/// A stored function: a task's whole program, a module trained in it, or a part of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModuleRecord {
    /// Its name after `lib.`.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: Type,
    /// How many numbers it holds.
    pub weights: usize,
    /// The BLAKE3 hash of its file.
    pub object: String,
}

/// A task that was learned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskRecord {
    /// The task's name.
    pub name: String,
    /// 1 the first time that the name is learned, then 2, and so on. The library sets it.
    pub version: usize,
    /// The winning program.
    pub program: String,
    /// The same program with each fresh module under its name in the library.
    pub frozen: String,
    /// The modules of earlier tasks that it uses.
    pub reused: Vec<String>,
    /// The seed of the search.
    pub seed: u64,
    /// Its metrics on validation data.
    pub validation: BTreeMap<String, f64>,
    /// Its metrics on test data, if the task had any.
    pub test: BTreeMap<String, f64>,
    /// The task file that it was learned from, or the ONNX file that it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The hash of a JSON file that says how its data's columns are read. The library sets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// What its data looked like, for the guide of later searches: a hash of what was measured, and the measurements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<(String, Vec<u8>)>,
    /// The part of the program that gives a value for each element. The library sets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub elements: Option<ModuleRecord>,
    /// The whole program, under the task's name, and then its new modules. The library sets them.
    #[serde(rename = "module")]
    pub modules: Vec<ModuleRecord>,
}

impl TaskRecord {
    /// Whether they hold the same functions, and read data alike.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let contents =
            |task: &Self| task.modules.iter().map(|it| (it.ty.clone(), it.object.clone())).collect::<Vec<_>>();
        contents(self) == contents(other) && self.schema == other.schema
    }

    /// Its modules, and the part that gives a value for each element.
    pub(crate) fn all_modules(&self) -> impl Iterator<Item = &ModuleRecord> {
        self.modules.iter().chain(&self.elements)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    #[serde(rename = "task", default)]
    pub tasks: Vec<TaskRecord>,
}

impl Default for Manifest {
    fn default() -> Self {
        Self { format: FORMAT, tasks: Vec::new() }
    }
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let Header { format } = toml::from_str(text).map_err(|error| error.to_string())?;
        if format > FORMAT {
            return Err(format!(
                "it has library format {format}, and this houdini reads up to {FORMAT}; upgrade houdini"
            ));
        }
        // Format 2 only adds to format 1, so the next write upgrades it.
        let manifest = Self { format: FORMAT, ..toml::from_str(text).map_err(|error| error.to_string())? };
        let mut keys = BTreeSet::new();
        for task in &manifest.tasks {
            if task.modules.first().is_none_or(|whole| whole.name != task.name) {
                return Err(format!("the task `{}` does not list its program as its first module", task.name));
            }
            if !(1..=u32::MAX as usize).contains(&task.version) || !keys.insert(task.key()) {
                return Err(format!("the task `{}` has a wrong or repeated version, {}", task.name, task.version));
            }
        }
        Ok(manifest)
    }
}
