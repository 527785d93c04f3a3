//! `houdini-run`: an exported model's predictions, with no libtorch.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use houdini_run::{Data, Model, Output, Runtime, exit_code};

/// Runs a model that `houdini export` wrote
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The .onnx file
    model: PathBuf,
    #[command(flatten)]
    data: Data,
    /// What runs the model
    #[arg(long, value_enum, default_value_t)]
    runtime: Runtime,
    #[command(flatten)]
    output: Output,
    /// Load a shared library that defines the model's ADT. It may be given several times
    #[arg(long, value_name = "FILE")]
    plugin: Vec<PathBuf>,
    /// Print JSON in place of CSV
    #[arg(long)]
    json: bool,
}

fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let mut model = Model::open(&arguments.model, arguments.runtime)?;
    for file in &arguments.plugin {
        model.registry_mut().load(file)?;
    }
    arguments.output.run(&model, &arguments.data, arguments.json)
}

fn main() -> ExitCode {
    exit_code(run(&Arguments::parse()))
}
