//! `demo`, `reproduce` and `download`.

use std::{path::PathBuf, sync::atomic::Ordering, time::Instant};

use anyhow::{Context, ensure};
use clap::Args;
use houdini::{
    experiments::{Method, Plan, Reproduced, demo, reproduce, table1},
    paper::{Sizes, Source, download},
};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{
    Global,
    print::{self, table},
    progress::Progress,
    search::Search,
};

#[derive(Args)]
pub struct Demo {
    /// Save the task files, their data and the exported model in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        houdini::run::say(&format!("using a built-in sample of MNIST ({})", Source::Mnist.credit()));
        let demo = global.with_scratch(|houdini| demo(houdini, self.out.as_deref(), &Progress::new(false)))?;
        global.print(&demo, || {
            let rows = demo.long_lists.iter().map(|list| {
                [
                    list.length.to_string(),
                    list.truth.to_string(),
                    format!("{:.3}", list.torch),
                    format!("{:.3}", list.ort),
                    format!("{:.3}", list.tract),
                ]
            });
            let saved =
                self.out.as_ref().map(|folder| format!("\nThe task files and the model are in {}.", folder.display()));
            format!(
                "\n{}\n{} was trained on lists of 2 to 5 images. Exported to ONNX, on longer lists:\n{}{}",
                print::all_learned(&demo.tasks),
                demo.exported,
                table(["images", "true count", "libtorch", "ort", "tract"], rows),
                saved.unwrap_or_default()
            )
        })
    }
}

#[derive(Args)]
pub struct Reproduce {
    /// A task sequence, or the paper's table of program counts
    #[arg(ignore_case = true, value_parser = ["cs1", "cs2", "cs3", "ss", "gs1", "gs2", "ls", "sum15", "table1"])]
    experiment: String,
    /// The folder that holds mnist, smallnorb and gtsrb, as `houdini download` leaves them
    #[arg(long, default_value = "data", value_name = "DIR")]
    data: PathBuf,
    /// Also run these baselines: a network alone, and one that starts from the last task's [alone: both]
    #[arg(long, value_name = "NAME,..", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    #[arg(default_missing_value = "standalone,transfer", value_parser = ["standalone", "transfer"])]
    baselines: Vec<String>,
    /// Also run each task on these percentages of its data [alone: 5,10,50]
    #[arg(long, value_name = "P,..", num_args = 0..=1, require_equals = true, value_delimiter = ',', default_missing_value = "5,10,50", value_parser = clap::value_parser!(u8).range(1..=100))]
    fractions: Vec<u8>,
    /// Also turn each winner's small modules into formulas, once the sequence has ended
    #[arg(long)]
    distil: bool,
    /// Draw each task's learning curves as an SVG file in this folder
    #[arg(long, value_name = "DIR")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
}

impl Reproduce {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let start = Instant::now();
        let Ok(sequence) = self.experiment.parse() else {
            let rows = global.with_scratch(|houdini| table1(houdini.registry()))?;
            let cells = rows.iter().map(|row| {
                [row.task as u128, row.size as u128, row.untyped, row.typed, row.tried as u128]
                    .map(|count| count.to_string())
            });
            return global.print(&json!({"rows": rows}), || {
                table(["task", "size", "without types", "well typed", "tried by a search"], cells)
            });
        };
        if let Some(folder) = &self.plot {
            std::fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
        }
        let method = |name: &String| if name == "standalone" { Method::Standalone } else { Method::LowLevelTransfer };
        let baselines = self.baselines.iter().map(method).collect();
        let fractions = (1..100).filter(|percent| self.fractions.contains(percent)).map(usize::from).collect();
        let (plan, options) = (
            Plan { sequence, data: self.data, sizes: Sizes::PAPER, baselines, fractions, distils: self.distil },
            self.search.options()?,
        );
        let scratch = tempfile::tempdir()?;
        let mut houdini = self.search.open(global, scratch.path())?;
        self.search.catch_interrupts(options.interrupt.clone())?;
        let tasks = reproduce(&mut houdini, &plan, &options, &self.search.progress())?;
        ensure!(!options.interrupt.load(Ordering::Relaxed), "interrupted");
        let seconds = start.elapsed().as_secs_f64();
        global.print(&json!({"seconds": seconds, "tasks": tasks}), || {
            tasks.iter().map(describe).collect::<String>() + &format!("{sequence} took {seconds:.1} s")
        })?;
        for (folder, task) in self.plot.iter().flat_map(|folder| tasks.iter().map(move |task| (folder, task))) {
            task.plot(&folder.join(format!("{sequence}_{}.svg", task.learned.name)))?;
        }
        Ok(())
    }
}

fn describe(task: &Reproduced) -> String {
    let rows = task.points.iter().map(|point| {
        [point.method.to_string(), format!("{}%", point.percent), point.test.to_string(), point.program.clone()]
    });
    let comparison =
        if task.points.len() > 1 { table(["method", "data", "test", "program"], rows) } else { String::new() };
    format!("{}{comparison}\n", print::all_learned([&task.learned].into_iter().chain(&task.distilled)))
}

#[derive(Args)]
pub struct Download {
    /// mnist (12 MB), smallnorb (263 MB) or gtsrb
    #[arg(required = true, value_name = "DATA_SET")]
    sources: Vec<Source>,
    /// The folder to put it in
    #[arg(long, default_value = "data", value_name = "DIR")]
    data: PathBuf,
    /// Fetch the files from this folder on a server, in place of the publisher's
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
}

impl Download {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let mut folders = Vec::new();
        for source in self.sources {
            let (address, folder) =
                (self.mirror.as_deref().unwrap_or(source.address()), self.data.join(source.to_string()));
            houdini::run::say(&format!("fetching {source} ({}) from {address}", source.credit()));
            for file in source.files() {
                let bar = ProgressBar::no_length()
                    .with_style(ProgressStyle::with_template("{msg} {bytes}")?)
                    .with_message(file.name);
                download(address, file, &folder, &|bytes| bar.inc(bytes))?;
                bar.finish();
            }
            folders.push(folder.display().to_string());
        }
        global.print(&json!({"folders": folders}), || format!("every checksum is right in {}", folders.join(", ")))
    }
}
