//! `library list` and `library show`.

use std::collections::BTreeMap;

use clap::Subcommand;
use houdini::{data::Metrics, library::TaskRecord};

use super::{Global, print::table};

#[derive(Subcommand)]
pub enum Library {
    /// List the tasks that have been learned
    List,
    /// Show a task's program, scores and modules
    Show {
        /// A task or one of its modules. NAME@1 is the first version of a name that was learned again
        name: String,
    },
}

impl Library {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let houdini = global.open()?;
        let library = houdini.library();
        match self {
            Self::List => global.print(&library.history(), || list(library)),
            Self::Show { name } => {
                let (task, _) = library.find(&name)?;
                global.print(task, || show(task))
            }
        }
    }
}

fn list(library: &houdini::library::Library) -> String {
    if library.history().is_empty() {
        let state = if library.directory().exists() { "is empty" } else { "does not exist yet" };
        return format!("the library {} {state}", library.directory().display());
    }
    let row = |task: &TaskRecord| {
        let name = if library.tasks().any(|newest| newest == task) {
            task.name.clone()
        } else {
            format!("{}@{}", task.name, task.version)
        };
        let score = ["rmse", "error"]
            .into_iter()
            .find_map(|name| task.validation.get(name).map(|value| format!("{name} {}", Metrics::figure(*value))));
        [name, task.modules[0].ty.to_string(), score.unwrap_or_default(), task.program.clone()]
    };
    table(["name", "type", "validation", "program"], library.history().iter().map(row))
}

fn show(task: &TaskRecord) -> String {
    let metrics = |metrics: &BTreeMap<String, f64>| {
        metrics.iter().map(|(name, value)| format!("{name} {}", Metrics::figure(*value))).collect::<Vec<_>>().join(", ")
    };
    let facts = [
        ("program", task.program.clone()),
        ("stored as", task.frozen.clone()),
        ("reuses", task.reused.join(", ")),
        ("validation", metrics(&task.validation)),
        ("test", metrics(&task.test)),
        ("seed", task.seed.to_string()),
    ];
    let facts: String = facts
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!(" {name:11} {value}\n"))
        .collect();
    let modules = task
        .modules
        .iter()
        .map(|module| [format!("lib.{}", module.name), module.ty.to_string(), module.weights.to_string()]);
    format!("{}, version {}\n{facts}\n{}", task.name, task.version, table(["module", "type", "weights"], modules))
}
