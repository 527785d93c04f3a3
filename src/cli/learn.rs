//! `learn`, and the options that `reproduce` shares with it.

use std::{
    num::NonZeroUsize,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::Args;
use houdini::{Device, Learned, Options, Settings, data::Trust, experiments::Watcher, lang::Language};
use serde_json::json;

use super::{Global, print, progress::Progress};

#[derive(Args)]
pub struct Learn {
    /// Task files, which are learned in order
    #[arg(required = true, value_name = "TASK.toml")]
    tasks: Vec<PathBuf>,
    /// Load the plugins that the task files list. They run with your rights
    #[arg(long)]
    trust_plugins: bool,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
pub struct Search {
    /// Decides splits, weights and batches. Without --time, a run repeats exactly for the same seed and jobs
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: u64,
    /// How long to search for each task, such as 90s or 10m [default: until gains level off]
    #[arg(long, value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Where to train: cpu or cuda
    #[arg(long, default_value_t)]
    device: Device,
    /// Which operators to use: full or paper
    #[arg(long, default_value_t)]
    language: Language,
    /// Try only programs that fill in the holes of this one, such as "map(?) |> fold(add, ?)"
    #[arg(long, value_name = "PROGRAM")]
    sketch: Option<String>,
    /// Train each candidate for at most this many steps [default: chosen from the data]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroUsize>,
    /// Stop once the validation RMSE, or share of errors, is at most this
    #[arg(long, value_name = "X", value_parser = error_level)]
    target_error: Option<f64>,
    /// Print each candidate's score as it comes in
    #[arg(long, short)]
    verbose: bool,
}

fn error_level(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|level| *level >= 0.0).ok_or("it must be a number, 0 or more")
}

impl Search {
    pub fn options(&self) -> anyhow::Result<Options> {
        Ok(Options {
            seed: self.seed,
            language: self.language,
            time: self.time,
            sketch: self.sketch.as_deref().map(str::parse).transpose()?,
            steps: self.steps.map(NonZeroUsize::get),
            target_error: self.target_error,
            ..Options::default()
        })
    }

    pub fn settings(&self) -> Settings {
        let default = Settings::default();
        Settings { device: self.device, jobs: self.jobs.unwrap_or(default.jobs), ..default }
    }

    pub fn progress(&self) -> Progress {
        Progress::new(self.verbose)
    }
}

impl Learn {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let (start, options) = (Instant::now(), self.search.options()?);
        let mut houdini = global.open_with(self.search.settings())?;
        // Every file is read first, so that a fault in the last does not come after an hour's training.
        let trust = if self.trust_plugins { Trust::ListedPlugins } else { Trust::LoadedPlugins };
        let tasks =
            self.tasks.iter().map(|path| houdini.read_tasks(path, trust)).collect::<Result<Vec<_>, _>>()?.concat();
        let progress = self.search.progress();
        let mut learned: Vec<Learned> = Vec::new();
        for task in tasks {
            let result = progress.watch(task.name(), |observer| houdini.learn(&task, &options, observer));
            learned.push(match (result, learned.last()) {
                (Err(error), Some(last)) => {
                    anyhow::bail!("{error}\n  the tasks up to `{}` are in the library", last.name)
                }
                (result, _) => result?,
            });
        }
        global.print(&json!({"seconds": start.elapsed().as_secs_f64(), "tasks": learned}), || {
            print::all_learned(&learned)
        })
    }
}
