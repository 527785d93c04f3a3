//! `eval` and `predict`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use houdini::{
    data::{Expected, Metrics},
    run::{self, Model, Output},
};

use super::Global;

#[derive(Args)]
pub struct Eval {
    /// A learned task
    name: String,
    /// An .npz file of examples with targets
    data: PathBuf,
}

impl Eval {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let mut houdini = global.open()?;
        let program = houdini.program(&self.name)?;
        let examples = houdini.read_data(&self.data, Expected::labelled_for(&program.ty))?;
        let metrics = houdini.eval(&program, &examples)?;
        global.print(&metrics, || {
            metrics.by_name().iter().map(|(name, value)| format!("{name:5} {}\n", Metrics::figure(*value))).collect()
        })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Runtime {
    Torch,
    Ort,
    Tract,
}

#[derive(Args)]
pub struct Predict {
    /// A learned task, or an exported .onnx file
    #[arg(value_name = "NAME|MODEL.onnx")]
    name: String,
    /// An .npz file of examples
    data: PathBuf,
    /// What runs the program [default: torch for a task, tract for a file]
    #[arg(long, value_enum)]
    runtime: Option<Runtime>,
    #[command(flatten)]
    output: Output,
}

impl Predict {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let mut houdini = global.open()?;
        let is_file = self.name.to_lowercase().ends_with(".onnx") || self.name.contains(std::path::is_separator);
        let runtime = self.runtime.unwrap_or(if is_file { Runtime::Tract } else { Runtime::Torch });
        let predictions = if runtime == Runtime::Torch {
            ensure!(
                !is_file,
                "{}: an exported model runs in ort or tract; to use torch, give the task's name",
                self.name
            );
            let program = houdini.program(&self.name)?;
            let examples = houdini.read_data(&self.data, Expected::input_of(&program.ty))?;
            houdini.predict(&program, &examples)?
        } else {
            let runtime = if runtime == Runtime::Ort { run::Runtime::Ort } else { run::Runtime::Tract };
            let model = if is_file {
                Model::open(&self.name, runtime)?
            } else {
                Model::from_bytes(&self.name, &houdini.unchecked_onnx(&self.name, false)?, runtime)?
            };
            model.predict(&houdini.read_data(&self.data, Expected::input_of(&model.card().ty))?)?
        };
        self.output.emit(&predictions, global.json)
    }
}
