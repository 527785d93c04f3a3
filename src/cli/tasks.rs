//! `init` and `inspect`, and the task files that `learn` takes too.

use std::{fs::File, io::Write, path::PathBuf, time::Instant};

use anyhow::Context;
use clap::Args;
use houdini::{
    Houdini, Split, Summary,
    data::Task,
    read::{Trust, draft_task},
};
use serde_json::json;

use super::{Global, print::table};

/// How many features or classes are listed before the rest are only counted.
const LISTED: usize = 24;

#[derive(Args)]
pub struct TaskFiles {
    /// Task files, which are taken in order
    #[arg(required = true, value_name = "TASK.toml")]
    tasks: Vec<PathBuf>,
    /// Load the plugins that the task files list. They run with your rights
    #[arg(long)]
    trust_plugins: bool,
}

impl TaskFiles {
    pub fn read(&self, houdini: &mut Houdini) -> Result<Vec<Task>, houdini::Error> {
        let trust = if self.trust_plugins { Trust::ListedPlugins } else { Trust::LoadedPlugins };
        Ok(self.tasks.iter().map(|path| houdini.read_tasks(path, trust)).collect::<Result<Vec<_>, _>>()?.concat())
    }
}

#[derive(Args)]
pub struct Init {
    /// A data file, or a folder of them
    path: PathBuf,
    /// The task file to write, which must not exist [default: NAME.toml, after the data]
    #[arg(long, value_name = "TASK.toml")]
    out: Option<PathBuf>,
}

impl Init {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let whole = self.path.canonicalize().with_context(|| self.path.display().to_string())?;
        let stem = self.out.as_ref().unwrap_or(&whole).file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|it: char| !it.is_alphanumeric() && it != '-', "_");
        let out = self.out.unwrap_or_else(|| format!("{name}.toml").into());
        // Paths in a task file start from its own folder.
        let folder =
            std::path::absolute(&out)?.with_file_name("").canonicalize().with_context(|| out.display().to_string())?;
        let text = draft_task(&whole, &name, &folder)?;
        File::create_new(&out)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| out.display().to_string())?;
        let out = out.display().to_string();
        global.print(&json!({"file": out, "text": text}), || {
            format!("{text}\n# wrote {out}; correct the guesses, then run: houdini inspect {out}")
        })
    }
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    files: TaskFiles,
    /// Decides the splits, as it does for learn
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

impl Inspect {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let start = Instant::now();
        let (tasks, seconds) = (self.files.read(&mut global.open()?)?, start.elapsed().as_secs_f64());
        let summaries: Vec<Summary> = tasks.iter().map(|task| Summary::of(task, self.seed)).collect();
        let text = || summaries.iter().map(describe).collect::<String>() + &format!("read in {seconds:.2} s");
        global.print(&json!({"seconds": seconds, "tasks": summaries}), text)
    }
}

fn listed(names: Vec<String>) -> String {
    let rest = names.len().checked_sub(LISTED + 1).map(|more| format!("and {} more", more + 1));
    names.into_iter().take(LISTED).chain(rest).collect::<Vec<_>>().join(", ")
}

fn describe(summary: &Summary) -> String {
    let row = |split: &Split| {
        let [least, median, most] = split.sizes;
        let classes = || listed(split.classes.iter().map(|(class, count)| format!("{class}: {count}")).collect());
        let shared = split
            .overlap
            .iter()
            .filter(|(_, count)| **count > 0)
            .map(|(what, count)| format!("{count} {what}"))
            .collect::<Vec<_>>();
        [
            split.name.into(),
            split.examples.to_string(),
            if split.groups == 0 { String::new() } else { split.groups.to_string() },
            if least == most { most.to_string() } else { format!("{least} to {most}, median {median}") },
            if shared.is_empty() && split.name != "train" { "nothing".into() } else { shared.join(", ") },
            split.targets.map_or_else(classes, |[least, median, most]| format!("{least} to {most}, median {median}")),
        ]
    };
    let features = if summary.features.is_empty() {
        String::new()
    } else {
        format!("  inputs: {}\n", listed(summary.features.clone()))
    };
    let splits = table(["", "examples", "groups", "size", "also in train", "targets"], summary.splits.iter().map(row));
    let notes: String = summary.notes.iter().map(|note| format!("  note: {note}\n")).collect();
    format!("{} : {}\n{features}{splits}{notes}", summary.name, summary.ty)
}
