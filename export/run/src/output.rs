//! What `houdini predict` and `houdini-run` have in common.

use std::{io, path::PathBuf, process::ExitCode};

use houdini_data::Predictions;

/// Where predictions go.
#[derive(Debug, clap::Args)]
pub struct Output {
    /// Write to a .csv or .npy file, in place of a table on standard output
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

impl Output {
    /// Writes the file if one was named, and otherwise prints CSV or JSON.
    pub fn emit(&self, predictions: &Predictions, json: bool) -> anyhow::Result<()> {
        match &self.out {
            Some(path) => predictions.write(path)?,
            None if json => serde_json::to_writer(io::stdout().lock(), predictions).map_err(io::Error::from)?,
            None => predictions.write_csv(io::stdout().lock())?,
        }
        Ok(())
    }
}

/// Prints a command's error, if it has one. A reader that stops early, such as `head`, is not an error.
pub fn exit_code(result: anyhow::Result<()>) -> ExitCode {
    match result {
        Err(error)
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) =>
        {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
