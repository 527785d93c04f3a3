//! The commands. Each reads its arguments, calls the public API, and prints.

mod cluster;
mod distil;
mod doctor;
mod experiments;
mod export;
mod language;
mod learn;
mod library;
mod models;
mod plugins;
mod print;
mod progress;
mod search;
mod tasks;

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use clap::{Args, CommandFactory, Parser, Subcommand};
use houdini::{Houdini, Settings};

const LIBRARY: &str = "houdini-library";

/// Finds small, readable programs over neural modules, keeps what they learn, and exports them to ONNX
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Args)]
struct Global {
    /// The library's folder [default: houdini-library; for demo and reproduce, a temporary one]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Common options")]
    library: Option<PathBuf>,
    /// Load a shared library of plugins. It may be given several times
    #[arg(long, global = true, value_name = "FILE", help_heading = "Common options")]
    plugin: Vec<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Common options")]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Learn to recognise and count digits, export a program, and run it
    Demo(experiments::Demo),
    /// Draft a task file from a data file or folder
    Init(tasks::Init),
    /// Show what a task file's data was read as, before any training
    Inspect(tasks::Inspect),
    /// Search for a program for each task, and add it to the library
    Learn(learn::Learn),
    /// Turn a learned program's small modules, or any ONNX model, into formulas
    #[command(alias = "distill")]
    Distil(distil::Distil),
    /// Score a learned program on labelled data
    Eval(models::Eval),
    /// Run a learned program or an exported model
    Predict(models::Predict),
    /// Write a learned program as an ONNX file
    Export(export::Export),
    /// Look at, verify, prune or merge what has been learned, or add a pretrained encoder
    #[command(subcommand)]
    Library(library::Library),
    /// Infer a program's type
    Check(language::Check),
    /// List the programs of a type
    Enumerate(language::Enumerate),
    /// List the structures, combinators, module families and primitives, or start or check one of your own
    Plugins(plugins::Plugins),
    /// Check that the native libraries and the library work
    Doctor,
    /// Run an experiment of the HOUDINI paper
    Reproduce(experiments::Reproduce),
    /// Fetch one of the paper's data sets from its publisher
    Download(experiments::Download),
    /// Train what a search on Slurm asks for. The search starts these itself
    #[command(hide = true)]
    Worker(cluster::Worker),
    /// Print a script that completes commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub fn run(self) -> anyhow::Result<()> {
        let global = &self.global;
        match self.command {
            Command::Demo(command) => command.run(global),
            Command::Init(command) => command.run(global),
            Command::Inspect(command) => command.run(global),
            Command::Learn(command) => command.run(global),
            Command::Distil(command) => command.run(global),
            Command::Eval(command) => command.run(global),
            Command::Predict(command) => command.run(global),
            Command::Export(command) => command.run(global),
            Command::Library(command) => command.run(global),
            Command::Check(command) => command.run(global),
            Command::Enumerate(command) => command.run(global),
            Command::Plugins(command) => command.run(global),
            Command::Doctor => doctor::run(global),
            Command::Reproduce(command) => command.run(global),
            Command::Download(command) => command.run(global),
            Command::Worker(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "houdini", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}

impl Global {
    fn open(&self) -> Result<Houdini, houdini::Error> {
        self.open_or(LIBRARY.as_ref(), Settings::default())
    }

    fn open_or(&self, library: &Path, settings: Settings) -> Result<Houdini, houdini::Error> {
        let mut houdini = Houdini::open(self.library.as_deref().unwrap_or(library), settings)?;
        for file in &self.plugin {
            houdini.registry_mut().load(file)?;
        }
        Ok(houdini)
    }

    /// Runs `work` on the named library, or else on an empty one that is then removed.
    fn with_scratch<T>(&self, work: impl FnOnce(&mut Houdini) -> Result<T, houdini::Error>) -> anyhow::Result<T> {
        let scratch = tempfile::tempdir()?;
        Ok(work(&mut self.open_or(scratch.path(), Settings::default())?)?)
    }

    /// Prints a result as JSON, or else as `text`.
    fn print(&self, result: &impl serde::Serialize, text: impl FnOnce() -> String) -> anyhow::Result<()> {
        let text = if self.json { serde_json::to_string(result)? } else { text() };
        Ok(writeln!(std::io::stdout(), "{}", text.trim_end())?)
    }
}
