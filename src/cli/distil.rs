//! `distil`.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, ensure};
use clap::Args;
use houdini::{
    Houdini, Options, Teacher,
    data::Task,
    experiments::Watcher,
    read::{Source, Trust},
};
use serde_json::json;

use super::{Global, print, progress::Progress};

#[derive(Args)]
pub struct Distil {
    /// A learned task, or any .onnx file
    #[arg(value_name = "NAME|MODEL.onnx")]
    teacher: String,
    /// A task file, or data: labelled for a learned task, and not for a model [default: the task file that NAME was learned from]
    data: Option<PathBuf>,
    /// The edges, if the data is a table of nodes
    #[arg(long, value_name = "FILE")]
    edges: Option<PathBuf>,
    /// The targets, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    targets: Option<PathBuf>,
    /// What to store the result as [default: NAME_distilled]
    #[arg(long)]
    name: Option<String>,
    /// Decides the validation split [default: the seed that NAME was learned with]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Distil {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let (start, mut houdini, model) = (Instant::now(), global.open()?, Path::new(&self.teacher));
        houdini.library().check_writable()?;
        let stored =
            if has_extension(model, "onnx") { None } else { Some(houdini.library().find(&self.teacher)?.0.clone()) };
        let own = stored
            .as_ref()
            .map_or(model.file_stem().unwrap_or_default().to_string_lossy(), |task| task.name.as_str().into());
        let name = self.name.clone().unwrap_or_else(|| format!("{own}_distilled"));
        Task::check_name(&name).map_err(|cause| anyhow::anyhow!("{cause}; choose one with --name"))?;
        ensure!(stored.is_none() || name != own, "the result may use parts of `{own}`, and so needs another name");
        let source = stored.as_ref().and_then(|task| task.source.as_ref().map(PathBuf::from));
        let data = self.data.clone().or(source.filter(|path| has_extension(path, "toml")));
        let data =
            data.with_context(|| format!("`{}` has no task file on record; name some data after it", self.teacher))?;
        let options =
            Options { seed: self.seed.or(stored.as_ref().map(|task| task.seed)).unwrap_or(0), ..Options::default() };

        let task = has_extension(&data, "toml").then(|| task_in(&mut houdini, &data, &own)).transpose()?;
        let (files, progress) =
            (Source { items: data, edges: self.edges, targets: self.targets }, Progress::new(false));
        let fitted = if stored.is_some() {
            let task = task.map_or_else(|| labelled(&houdini, &self.teacher, files), Ok)?.renamed(&name)?;
            Some(progress.watch(&name, |observer| houdini.distil(&self.teacher, &task, &options, observer))?)
                .filter(|fitted| fitted.learned.candidates > 1)
        } else {
            let teacher = Teacher::open(model)?;
            let given = task.map(|task| Ok((task.split(options.seed).train, task.schema)));
            let (examples, schema) = given.unwrap_or_else(|| teacher.read(files, &houdini))?;
            let task = teacher.task(&name, &examples, schema)?;
            Some(progress.watch(&name, |observer| houdini.explain(&task, &options, observer))?)
        };
        let learned = fitted.map(|fitted| houdini.keep(fitted)).transpose()?;
        let unchanged =
            || format!("no formula does as well as any module of `{}`, so nothing was stored", self.teacher);
        global.print(&json!({"seconds": start.elapsed().as_secs_f64(), "tasks": learned.as_slice()}), || {
            learned.as_ref().map_or_else(unchanged, print::learned)
        })
    }
}

/// A file's only task, or else the one with this name.
fn task_in(houdini: &mut Houdini, file: &Path, name: &str) -> anyhow::Result<Task> {
    let tasks = houdini.read_tasks(file, Trust::LoadedPlugins)?;
    let task = tasks.iter().find(|task| tasks.len() == 1 || task.name() == name);
    task.cloned().with_context(|| format!("{}: it has several tasks, and none is called `{name}`", file.display()))
}

fn labelled(houdini: &Houdini, name: &str, files: Source) -> anyhow::Result<Task> {
    let mut task = Task::new("distilled", houdini.read_data(name, files, true)?, None, None)?;
    task.schema = houdini.schema(name)?;
    Ok(task)
}
