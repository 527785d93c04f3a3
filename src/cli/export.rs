//! `export`.

use std::{num::NonZeroUsize, path::PathBuf};

use clap::Args;
use houdini::{ExportOptions, Exported, FixedSizes};
use serde_json::json;

use super::Global;

#[derive(Args)]
#[command(group = clap::ArgGroup::new("fixed").args(["fixed_size", "fixed_like"]))]
pub struct Export {
    /// A learned task
    name: String,
    /// The file to write
    #[arg(long, value_name = "MODEL.onnx")]
    out: PathBuf,
    /// Add a second output: the value at each element, before they are combined
    #[arg(long)]
    elements: bool,
    /// Store large weights in a byte each, and report the change in validation error
    #[arg(long)]
    int8: bool,
    /// Take only lists of this length, with fixed shapes and no Scan
    #[arg(long, value_name = "N")]
    fixed_size: Option<NonZeroUsize>,
    /// Take only the structure of this data's first example, with fixed shapes and no Scan
    #[arg(long, value_name = "DATA")]
    fixed_like: Option<PathBuf>,
    /// With fixed sizes, how many examples the model takes at once
    #[arg(long, value_name = "N", default_value = "1", requires = "fixed")]
    batch: NonZeroUsize,
    /// Labelled examples, or a task file that names them, to check the model on [default: the validation data of the task's file]
    #[arg(long, value_name = "DATA")]
    data: Option<PathBuf>,
}

impl Export {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        let mut houdini = global.open()?;
        let examples = self.batch.get();
        let read = |path: &Option<PathBuf>, labelled| {
            path.as_ref().map(|path| houdini.read_data(&self.name, path, labelled)).transpose()
        };
        let like = read(&self.fixed_like, false)?.map(|like| FixedSizes::Like(examples, like));
        let fixed = like.or(self.fixed_size.map(|length| FixedSizes::Lists { examples, length: length.get() }));
        let options = ExportOptions { elements: self.elements, int8: self.int8, fixed, data: read(&self.data, true)? };
        let exported = houdini.export(&self.name, &self.out, &options)?;
        let Exported { file, card, checked, int8 } = &exported;
        let report = json!({"file": self.out.display().to_string(), "bytes": file.len(), "card": card, "checked": checked, "int8": int8});
        global.print(&report, || {
            let inputs: String =
                card.inputs.iter().map(|input| format!("  {}: {}\n", input.name, input.holds)).collect();
            let cost = int8
                .map(|[before, after]| format!("int8 weights take it from {before} to {after}"))
                .unwrap_or_default();
            format!(
                "wrote {} ({} kB): {}\n{inputs}ort and tract agree with libtorch on {checked} example(s)\n{cost}",
                self.out.display(),
                file.len().div_ceil(1_000),
                card.program
            )
        })
    }
}
