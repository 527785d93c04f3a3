//! `eval` and `predict`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use houdini::{
    data::Metrics,
    run::{self, Data, Model, Output},
};

use super::Global;

#[derive(Args)]
pub struct Eval {
    /// A learned task
    name: String,
    #[command(flatten)]
    data: Data,
    /// The targets, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    targets: Option<PathBuf>,
}

impl Eval {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let mut houdini = global.open()?;
        let program = houdini.program(&self.name)?;
        let examples = houdini.read_data(&self.name, self.data.source(self.targets), true)?;
        examples.data().notes().iter().for_each(|note| houdini::run::say(&format!("note: {note}")));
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
    #[command(flatten)]
    data: Data,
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
        if runtime == Runtime::Torch {
            ensure!(
                !is_file,
                "{}: an exported model runs in ort or tract; to use torch, give the task's name",
                self.name
            );
            self.output.check(&self.data)?;
            let program =
                if self.output.elements { houdini.elements(&self.name)? } else { houdini.program(&self.name)? };
            let examples = houdini.read_data(&self.name, self.data.source(None), false)?;
            let schema = houdini.schema(&self.name)?.filter(|_| !self.output.elements).unwrap_or_default();
            return self.output.emit(&examples, &houdini.predict(&program, &examples)?.named(&schema), global.json);
        }
        let runtime = if runtime == Runtime::Ort { run::Runtime::Ort } else { run::Runtime::Tract };
        let mut model = if is_file {
            Model::open(&self.name, runtime)?
        } else {
            Model::from_bytes(&self.name, &houdini.unchecked_onnx(&self.name, self.output.elements)?, runtime)?
        };
        model.registry_mut().clone_from(houdini.registry());
        self.output.run(&model, &self.data, global.json)
    }
}
