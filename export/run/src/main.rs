//! `houdini-run`: an exported model's predictions, with no libtorch.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use houdini_run::{Model, Output, Runtime, exit_code};

/// Runs a model that `houdini export` wrote
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The .onnx file
    model: PathBuf,
    /// An .npz file of examples
    data: PathBuf,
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
    let ty = model.card().ty.clone();
    let examples =
        houdini_data::Dataset::read(&arguments.data, houdini_data::Expected::input_of(&ty), model.registry_mut())?
            .into();
    arguments.output.emit(&model.predict(&examples)?, arguments.json)
}

fn main() -> ExitCode {
    exit_code(run(&Arguments::parse()))
}
