//! `learn`.

use std::{path::PathBuf, sync::atomic::Ordering, time::Instant};

use anyhow::{Context, ensure};
use clap::Args;
use houdini::{Comparisons, Learned, library::write_atomically};
use serde_json::json;

use super::{Global, LIBRARY, print, search::Search, tasks::TaskFiles};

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

impl Learn {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let (start, options) = (Instant::now(), self.search.options()?);
        let mut houdini = self.search.open(global, LIBRARY.as_ref())?;
        let tasks = self.files.read(&mut houdini)?;
        if let Some(path) = &self.report {
            ensure!(
                path.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it == "htm"),
                "{}: the name must end in .html",
                path.display()
            );
            tempfile::tempfile_in(std::path::absolute(path)?.with_file_name(""))
                .with_context(|| path.display().to_string())?;
        }
        self.search.catch_interrupts(options.interrupt.clone())?;
        let comparisons = Comparisons { baseline: !self.no_baseline, folds: self.folds.map(usize::from) };
        let reports = houdini.learn_all(&tasks, &options, comparisons, &self.search.progress())?;
        let text = |report: &Learned| {
            print::learned(report) + &report.cross_validation.iter().map(print::folds).collect::<String>()
        };
        global.print(&json!({"seconds": start.elapsed().as_secs_f64(), "tasks": reports}), || {
            reports.iter().map(text).collect::<Vec<_>>().join("\n")
        })?;
        if let Some(path) = &self.report {
            let learned: Vec<_> = tasks.iter().zip(&reports).collect();
            write_atomically(path, houdini.report(&learned, options.seed)?.as_bytes())
                .with_context(|| path.display().to_string())?;
        }
        ensure!(
            !options.interrupt.load(Ordering::Relaxed),
            "interrupted; {} of {} task(s) are in the library, and the same command resumes the search",
            reports.len(),
            tasks.len()
        );
        Ok(())
    }
}
