//! The `library` commands.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::ensure;
use clap::{Args, Subcommand};
use houdini::{
    Pattern,
    data::Metrics,
    library::{Merged, TaskRecord},
    onnx::Preparation,
};
use serde_json::json;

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
    /// List the patterns that the programs share, which later searches take as one step
    Abstractions,
    /// Add a pretrained ONNX encoder, from images or vectors to vectors, as a frozen module
    Import(Import),
    /// Check the hash of every file, and each module's code and type
    Verify,
    /// Delete tasks that no other program uses
    Remove {
        /// The tasks, each as NAME or NAME@1
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// Delete every version of a name that was learned again
        #[arg(long)]
        all_versions: bool,
    },
    /// Add the tasks of another library. A different task of the same name becomes NAME_2
    Merge {
        /// The other library's folder. It is only read
        #[arg(value_name = "DIR")]
        other: PathBuf,
    },
    /// Delete files that no task needs, and the saved progress of searches that were stopped
    Clean,
}

#[derive(Args)]
pub struct Import {
    /// The model
    #[arg(value_name = "MODEL.onnx")]
    file: PathBuf,
    /// Its name after lib. [default: the file's]
    #[arg(long)]
    name: Option<String>,
    /// What images are resized to, as SIDE or HEIGHT,WIDTH [default: the model's own size]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..=4096))]
    size: Vec<u16>,
    /// What raw values are divided by first [default: 255 for images, 1 for vectors]
    #[arg(long, value_name = "X")]
    scale: Option<f32>,
    /// What is then taken off each channel [default: ImageNet's for colour images, or else 0]
    #[arg(long, value_name = "X,..", value_delimiter = ',', allow_hyphen_values = true)]
    mean: Option<Vec<f32>>,
    /// What each channel is then divided by [default: ImageNet's for colour images, or else 1]
    #[arg(long, value_name = "X,..", value_delimiter = ',')]
    std: Option<Vec<f32>>,
    /// Which of its outputs to take [default: the first]
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
}

impl Import {
    fn run(self, global: &Global) -> anyhow::Result<()> {
        let name = self
            .name
            .unwrap_or_else(|| self.file.file_stem().unwrap_or_default().to_string_lossy().replace(['.', ' '], "_"));
        let size = self.size.first().zip(self.size.last()).map(|(&height, &width)| [height.into(), width.into()]);
        let preparation = Preparation { size, scale: self.scale, mean: self.mean, std: self.std, output: self.output };
        let (module, Preparation { scale, mean, std, .. }) = global.open()?.import(&name, &self.file, &preparation)?;
        let (scale, mean, std) = (scale.unwrap_or(1.0), mean.unwrap_or_default(), std.unwrap_or_default());
        global.print(&json!({"name": name, "type": module.ty, "scale": scale, "mean": mean, "std": std}), || {
            format!("lib.{name} : {}\n  it is given (x / {scale} - {mean:?}) / {std:?}", module.ty)
        })
    }
}

impl Library {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let mut houdini = global.open()?;
        let library = houdini.library_mut();
        match self {
            Self::Verify => verify(library, global),
            Self::Remove { names, all_versions } => {
                let removed = library.remove(&names, all_versions)?;
                global.print(&json!({"removed": removed}), || format!("removed {}", removed.join(", ")))
            }
            Self::Merge { other } => {
                let merged = library.merge(&houdini::library::Library::open(other)?)?;
                let row =
                    |it: &Merged| [it.from.clone(), it.to.clone(), if it.is_new { "added" } else { "was here" }.into()];
                global.print(&merged, || table(["there", "here", ""], merged.iter().map(row)))
            }
            Self::Clean => {
                let deleted = library.clean()?;
                global
                    .print(&json!({"deleted": deleted}), || format!("deleted {} file(s) and folder(s)", deleted.len()))
            }
            Self::Import(import) => import.run(global),
            Self::List => global.print(&library.history(), || list(library)),
            Self::Abstractions => {
                let patterns = houdini.abstractions()?;
                let row = |it: &Pattern| [it.name.clone(), it.uses.to_string(), it.ty.clone(), it.body.clone()];
                global.print(&patterns, || table(["name", "uses", "type", "program"], patterns.iter().map(row)))
            }
            Self::Show { name } => {
                let (task, _) = library.find(&name)?;
                global.print(task, || show(task))
            }
        }
    }
}

fn verify(library: &houdini::library::Library, global: &Global) -> anyhow::Result<()> {
    let (audit, folder) = (library.verify()?, library.directory().display());
    let text = || {
        let mut lines = vec![format!("{folder}: {} task(s) and {} module(s), all intact", audit.tasks, audit.modules)];
        let stopped = |search: &PathBuf| format!("  {} has a search that has not ended", search.display());
        lines.extend(audit.unfinished_searches.iter().map(stopped));
        let unused = audit.unused.len();
        lines.extend(
            (unused > 0).then(|| format!("  {unused} file(s) are unused; `houdini library clean` deletes them")),
        );
        lines.join("\n")
    };
    if global.json || audit.damage.is_empty() {
        global.print(&audit, text)?;
    }
    ensure!(
        audit.damage.is_empty(),
        "{folder} is damaged\n  {}\n  merging a copy of the library repairs its files; or remove those tasks",
        audit.damage.join("\n  ")
    );
    Ok(())
}

fn list(library: &houdini::library::Library) -> String {
    if library.history().is_empty() {
        let state = if library.directory().exists() { "is empty" } else { "does not exist yet" };
        return format!("the library {} {state}", library.directory().display());
    }
    let row = |task: &TaskRecord| {
        let score = ["rmse", "error"]
            .into_iter()
            .find_map(|name| task.validation.get(name).map(|value| format!("{name} {}", Metrics::figure(*value))));
        [library.name_of(task), task.modules[0].ty.to_string(), score.unwrap_or_default(), task.program.clone()]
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
        ("source", task.source.clone().unwrap_or_default()),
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
