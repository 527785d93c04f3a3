//! `learn`, and the options that `reproduce` shares with it.

use std::{
    num::NonZeroUsize,
    path::PathBuf,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use anyhow::{Context, bail, ensure};
use clap::{
    Args,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use houdini::{
    CrossValidation, Device, Houdini, Learned, Options, Rules, Settings, Strategy, data::Task, experiments::Watcher,
    lang::Language, library::write_atomically,
};
use serde::Serialize;
use serde_json::json;

use super::{Global, print, progress::Progress, tasks::TaskFiles};

#[derive(Args)]
pub struct Learn {
    #[command(flatten)]
    files: TaskFiles,
    /// Write a self-contained page on what was learned
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// First judge the search by cross-validation over this many folds of the training data
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..))]
    folds: Option<u16>,
    /// Do not train a plain neural network to compare the winner with
    #[arg(long)]
    no_baseline: bool,
    #[command(flatten)]
    search: Search,
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    learned: Learned,
    #[serde(skip_serializing_if = "Option::is_none")]
    cross_validation: Option<CrossValidation>,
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
    /// How to look for programs
    #[arg(long, default_value_t, value_parser = strategy())]
    strategy: Strategy,
    /// Do not take the patterns that the library's programs share as one step
    #[arg(long)]
    no_abstractions: bool,
    /// Do not let the library's solved tasks reorder the programs
    #[arg(long)]
    no_guide: bool,
    /// Look for no formulas, and keep the winner's modules as they are
    #[arg(long)]
    no_formulas: bool,
    /// Try only programs that fill in the holes of this one, such as "map(?) |> fold(add, ?)"
    #[arg(long, value_name = "PROGRAM")]
    sketch: Option<String>,
    /// Train each candidate for at most this many steps [default: chosen from the data]
    #[arg(long, value_name = "N")]
    steps: Option<NonZeroUsize>,
    /// Train at most this many programs
    #[arg(long, value_name = "N")]
    candidates: Option<NonZeroUsize>,
    /// Train every candidate to the end
    #[arg(long)]
    no_racing: bool,
    /// How many megabytes may hold the results of frozen modules, and on a GPU the items
    #[arg(long, value_name = "MB", default_value_t = (Settings::default().cache_bytes >> 20) as u32)]
    cache: u32,
    /// Stop once the validation RMSE, or share of errors, is at most this
    #[arg(long, value_name = "X", value_parser = error_level)]
    target_error: Option<f64>,
    /// Print each candidate's score as it comes in
    #[arg(long, short)]
    verbose: bool,
}

fn strategy() -> impl TypedValueParser<Value = Strategy> {
    let values = Strategy::all().into_iter().map(|strategy| PossibleValue::new(strategy.name).help(strategy.summary));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Strategy>())
}

fn error_level(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|level| *level >= 0.0).ok_or("it must be a number, 0 or more")
}

impl Search {
    pub fn options(&self) -> anyhow::Result<Options> {
        Ok(Options {
            seed: self.seed,
            language: self.language,
            strategy: self.strategy,
            ignores_abstractions: self.no_abstractions,
            ignores_guide: self.no_guide,
            rules: if self.no_formulas { Rules::Never } else { Rules::Compete },
            time: self.time,
            sketch: self.sketch.as_deref().map(str::parse).transpose()?,
            steps: self.steps.map(NonZeroUsize::get),
            candidates: self.candidates.map(NonZeroUsize::get),
            trains_all: self.no_racing,
            target_error: self.target_error,
            ..Options::default()
        })
    }

    pub fn settings(&self) -> Settings {
        let default = Settings::default();
        Settings {
            device: self.device,
            jobs: self.jobs.unwrap_or(default.jobs),
            cache_bytes: (self.cache as usize) << 20,
            ..default
        }
    }

    pub fn progress(&self) -> Progress {
        Progress::new(self.verbose)
    }
}

impl Learn {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let (start, options) = (Instant::now(), self.search.options()?);
        let mut houdini = global.open_with(self.search.settings())?;
        // Every file is read and checked first, so that a fault in the last does not come after an hour's training.
        let tasks = self.files.read(&mut houdini)?;
        tasks.iter().try_for_each(|task| task.checked_split(options.seed).map(drop))?;
        houdini.library().check_writable()?;
        if let Some(path) = &self.report {
            ensure!(
                path.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it == "htm"),
                "{}: the name must end in .html",
                path.display()
            );
            tempfile::tempfile_in(std::path::absolute(path)?.with_file_name(""))
                .with_context(|| path.display().to_string())?;
        }
        let interrupt = options.interrupt.clone();
        ctrlc::set_handler(move || {
            if interrupt.swap(true, Ordering::Relaxed) {
                std::process::exit(130);
            }
            eprintln!("\nkeeping the best program so far; press Ctrl-C again to quit at once");
        })?;

        let (progress, mut outcomes) = (self.search.progress(), Vec::<Outcome>::new());
        for task in tasks.iter().take_while(|_| !options.interrupt.load(Ordering::Relaxed)) {
            match (self.learn(&mut houdini, task, &options, &progress), outcomes.last()) {
                (Err(error), Some(last)) => {
                    bail!("{error}\n  the tasks up to `{}` are in the library", last.learned.name)
                }
                (outcome, _) => outcomes.push(outcome?),
            }
        }
        let text = |outcome: &Outcome| {
            print::learned(&outcome.learned) + &outcome.cross_validation.iter().map(print::folds).collect::<String>()
        };
        global.print(&json!({"seconds": start.elapsed().as_secs_f64(), "tasks": outcomes}), || {
            outcomes.iter().map(text).collect::<Vec<_>>().join("\n")
        })?;
        if let Some(path) = &self.report {
            let learned: Vec<_> = tasks.iter().zip(outcomes.iter().map(|outcome| &outcome.learned)).collect();
            write_atomically(path, houdini.report(&learned, options.seed)?.as_bytes())
                .with_context(|| path.display().to_string())?;
        }
        ensure!(
            !options.interrupt.load(Ordering::Relaxed),
            "interrupted; {} of {} task(s) are in the library",
            outcomes.len(),
            tasks.len()
        );
        Ok(())
    }

    fn learn(
        &self,
        houdini: &mut Houdini,
        task: &Task,
        options: &Options,
        progress: &Progress,
    ) -> Result<Outcome, houdini::Error> {
        let validate = |folds: u16| {
            progress.begin(&format!("{} on each of {folds} folds", task.name()));
            houdini.cross_validate(task, folds.into(), options, &|event| progress.event(event))
        };
        let cross_validation = self.folds.map(validate).transpose()?;
        let fit = if self.no_baseline { Houdini::fit } else { Houdini::fit_beside_baseline };
        let fitted = progress.watch(task.name(), |observer| fit(houdini, task, options, observer))?;
        Ok(Outcome { learned: houdini.keep(fitted)?, cross_validation })
    }
}
