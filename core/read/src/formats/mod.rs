//! Each file format, as tables.

mod brackets;
mod delimited;
mod folder;
mod json_lines;
mod parquet;
mod tu;
mod uea;

use std::{fs, path::Path};

pub(crate) use folder::{entries, is_image};
use houdini_data::DataError;
use houdini_lang::limits;
pub(crate) use tu::is_tu_folder;

use crate::table::Table;

/// What a source holds.
pub(crate) struct Tables {
    /// A row for each element.
    pub items: Table,
    /// A row for each example or for each element, unless `items` has the targets.
    pub targets: Option<Table>,
    pub edges: Option<Table>,
    /// Whether examples are structures, if the format says.
    pub is_structured: Option<bool>,
    /// The ids of examples with no elements, which have no row to show them.
    pub empty: Vec<String>,
}

/// What the task or the program says of the data, which a format may need in order to be read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints {
    pub is_structured: Option<bool>,
    pub is_per_element: Option<bool>,
    /// Whether the targets are in a file of their own.
    pub has_targets: bool,
}

impl From<Table> for Tables {
    fn from(items: Table) -> Self {
        Self { items, targets: None, edges: None, is_structured: None, empty: Vec::new() }
    }
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A file's text: UTF-8, unless a byte order mark says otherwise.
pub(crate) fn text_of(path: &Path) -> Result<String, DataError> {
    let limit = if extension(path) == "toml" { limits::TOML_BYTES } else { limits::DATA_BYTES };
    let bytes = limits::read(path, limit).map_err(|error| DataError::at(path, error))?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    match text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).filter(|_| is_damaged) {
        Some(line) => Err(error_at(path, line + 1, "this is not UTF-8 text; save it as UTF-8")),
        None => Ok(text.into_owned()),
    }
}

fn error_at(path: &Path, line: usize, cause: impl std::fmt::Display) -> DataError {
    DataError::new(&format!("{}, row {line}", path.display()), cause)
}

/// The lines that are not blank, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// Reads a file or folder in whichever format its name says.
pub(crate) fn read(path: &Path, hints: Hints) -> Result<Tables, DataError> {
    match extension(path).as_str() {
        _ if is_tu_folder(path) => tu::read(path),
        _ if path.is_dir() || is_image(path) => folder::read(path, hints),
        "parquet" | "pq" => parquet::read(path).map(Tables::from),
        "jsonl" | "ndjson" | "json" => json_lines::read(path, hints),
        "ts" => uea::read(path),
        "csv" | "tsv" | "tab" | "txt" | "trees" | "mrg" => {
            let text = text_of(path)?;
            if text.trim_start().starts_with('(') {
                brackets::read(path, &text, hints)
            } else {
                delimited::read(path, &text).map(Tables::from)
            }
        }
        _ => {
            fs::metadata(path).map_err(|error| DataError::at(path, error))?;
            Err(DataError::at(
                path,
                "houdini reads .csv, .tsv, .txt, .parquet, .jsonl, .ts, .npz and .npy files, images, and folders",
            ))
        }
    }
}
