//! What `houdini predict` and `houdini-run` have in common.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use houdini_data::{Examples, Predictions};
use houdini_read::Source;

use crate::Model;

/// Where examples come from.
#[derive(Debug, clap::Args)]
pub struct Data {
    /// Examples, in the form of the training data: a file, a folder, or a task file that names them
    data: PathBuf,
    /// A table of edges, for graphs whose nodes are in a table
    #[arg(long, value_name = "FILE")]
    edges: Option<PathBuf>,
}

impl Data {
    /// The files, with targets in another if one is given.
    pub fn source(&self, targets: Option<PathBuf>) -> Source {
        Source { items: self.data.clone(), targets, edges: self.edges.clone() }
    }
}

/// Where predictions go.
#[derive(Debug, clap::Args)]
pub struct Output {
    /// Write to a .csv or .npy file, in place of a table on standard output
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Give the value at each element, before they are combined, in place of the answers
    #[arg(long)]
    pub elements: bool,
}

impl Output {
    /// Fails if the predictions would replace the data.
    pub fn check(&self, data: &Data) -> anyhow::Result<()> {
        let Some(out) = self.out.as_ref().and_then(|out| out.canonicalize().ok()) else { return Ok(()) };
        let is_input = std::iter::once(&data.data)
            .chain(&data.edges)
            .any(|file| file.canonicalize().is_ok_and(|file| file == out));
        anyhow::ensure!(!is_input, "{}: this is the data; write the predictions to another file", out.display());
        Ok(())
    }

    /// Runs a model on some data, and emits what was asked for.
    pub fn run(&self, model: &Model, data: &Data, json: bool) -> anyhow::Result<()> {
        self.check(data)?;
        let examples = model.read(data.source(None))?;
        self.emit(&examples, &if self.elements { model.elements(&examples)? } else { model.predict(&examples)? }, json)
    }

    /// Writes the file if one was named, and otherwise prints CSV or JSON. Notes on the data go to standard error.
    pub fn emit(&self, examples: &Examples, predictions: &Predictions, json: bool) -> anyhow::Result<()> {
        examples.data().notes().iter().for_each(|note| say(&format!("note: {note}")));
        match &self.out {
            Some(path) => predictions.write(path)?,
            None if json => serde_json::to_writer(io::stdout().lock(), predictions).map_err(io::Error::from)?,
            None => predictions.write_csv(io::stdout().lock())?,
        }
        Ok(())
    }
}

/// Prints a line on standard error. A log that cannot be written, as on a full disk, must not end the work.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Prints a command's error, if it has one. A reader that stops early, such as `head`, is not an error.
pub fn exit_code(result: anyhow::Result<()>) -> ExitCode {
    match result {
        Err(error)
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            say(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
