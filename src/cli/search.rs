//! The options of a search, which `learn` and `reproduce` share.

use std::{
    num::NonZeroUsize,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use clap::{
    Args,
    builder::{PossibleValue, PossibleValuesParser, TypedValueParser},
};
use houdini::{Device, Houdini, Options, Rules, Settings, Strategy, lang::Language};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    iterator::Signals,
};

use super::{Global, cluster::Cluster, progress::Progress};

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
    #[command(flatten)]
    cluster: Cluster,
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

    /// Opens the named library, or else `library`, with training where these options put it.
    pub fn open(&self, global: &Global, library: &Path) -> anyhow::Result<Houdini> {
        let (settings, slurm) = (self.settings(), self.cluster.slurm(self.settings())?);
        let device = if slurm.is_some() { Device::Cpu } else { settings.device };
        let mut houdini = global.open_or(library, Settings { device, ..settings })?;
        slurm.map(|slurm| houdini.use_slurm(slurm)).transpose()?;
        Ok(houdini)
    }

    /// From now on Ctrl-C ends the search in good order. So does a plain `kill`, if there are workers to cancel.
    pub fn catch_interrupts(&self, interrupt: Arc<AtomicBool>) -> anyhow::Result<()> {
        let has_workers = self.cluster.slurm(self.settings())?.is_some();
        let mut signals = Signals::new([SIGINT].into_iter().chain(has_workers.then_some(SIGTERM)))?;
        std::thread::spawn(move || {
            for signal in &mut signals {
                if interrupt.swap(true, Ordering::Relaxed) {
                    std::process::exit(128 + signal);
                }
                houdini::run::say("\nkeeping the best program so far; press Ctrl-C again to quit at once");
            }
        });
        Ok(())
    }

    fn settings(&self) -> Settings {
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
