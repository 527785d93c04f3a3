//! CSV and TSV, as people and spreadsheets save them.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use houdini_data::DataError;

use super::error_at;
use crate::{cell::number, table::Table};

/// A comma comes last, since it may also be a decimal comma.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// How many rows show the separator and the header.
const SAMPLE: usize = 50;

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !cell.trim().is_empty()).count()
}

fn sample(text: &str, separator: u8) -> Vec<StringRecord> {
    reader(text, separator)
        .into_records()
        .map_while(Result::ok)
        .filter(|record| filled(record) > 0)
        .take(SAMPLE)
        .collect()
}

/// How many of the rows have the most usual number of cells, if that is more than one.
fn regularity(rows: &[StringRecord]) -> usize {
    let alike = |row: &StringRecord| rows.iter().filter(|other| other.len() == row.len()).count();
    rows.iter()
        .filter(|row| row.len() > 1)
        .map(alike)
        .max()
        .filter(|&most| 2 * most >= rows.len().min(SAMPLE / 5))
        .unwrap_or(0)
}

pub(super) fn read(path: &Path, text: &str) -> Result<Table, DataError> {
    let separator =
        SEPARATORS.into_iter().rev().max_by_key(|&separator| regularity(&sample(text, separator))).unwrap_or(b',');
    let separator = if regularity(&sample(text, separator)) == 0 { b',' } else { separator };
    let rows = sample(text, separator);
    let widest = rows.iter().map(filled).max().ok_or_else(|| DataError::at(path, "it is empty"))?;
    let is_title = |row: &StringRecord| {
        let first = row.get(0).unwrap_or_default().trim_start();
        2 * filled(row) <= widest && !(first.is_empty() && row.len() == 2)
            || first.starts_with("sep=")
            || first.starts_with("# ") && filled(row) < widest
    };
    let titles = rows.iter().take_while(|row| is_title(row)).count();

    let (mut reader, mut record) = (reader(text, separator), StringRecord::new());
    let (mut table, mut seen, mut counted) = (None::<Table>, 0, (0, 1));
    while reader.read_record(&mut record).map_err(|error| DataError::at(path, error))? {
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let line = line_of(text, &record, &mut counted);
        seen += 1;
        match &mut table {
            _ if seen <= titles => {}
            None if is_data(&record) => {
                return Err(error_at(path, line, "this looks like data, but the first row must name the columns"));
            }
            None => {
                // NumPy writes its header as a comment.
                let names = record.iter().map(|name| name.trim_start_matches("# "));
                table = Some(Table { has_decimal_commas: separator == b';', ..Table::new(path, names) });
            }
            // Files that were joined end to end repeat their header.
            Some(table)
                if table.columns.len() > 1
                    && record.iter().map(str::trim).eq(table.columns.iter().map(|column| &column.name)) => {}
            Some(table)
                if record.as_slice().contains('\n')
                    && record.iter().any(|cell| swallows_rows(cell, separator, table.columns.len())) =>
            {
                return Err(error_at(
                    path,
                    line,
                    "a quote opens here and runs on over other rows; close it, or double it to keep it as text",
                ));
            }
            Some(table) => {
                let named = table.columns.iter().rposition(|column| !column.name.is_empty()).map_or(0, |last| last + 1);
                if record.len() < named || record.iter().skip(named).any(|cell| !cell.trim().is_empty()) {
                    return Err(error_at(
                        path,
                        line,
                        format!("this row has {} cells, but the header has {named}", record.len()),
                    ));
                }
                table.push(line, &record);
                if table.len() == SAMPLE {
                    table.reserve(text.len() + text.len() / 8);
                }
            }
        }
    }
    table.ok_or_else(|| DataError::at(path, "it has no header"))
}

/// Whether a quoted cell holds what looks like a whole row, and not merely a line break.
fn swallows_rows(cell: &str, separator: u8, columns: usize) -> bool {
    cell.lines().skip(1).any(|line| line.split(char::from(separator)).count() == columns)
}

/// Numbers are no names, unless they count the columns off, as pandas does.
fn is_data(header: &StringRecord) -> bool {
    let cells = || header.iter().map(str::trim).filter(|cell| !cell.is_empty());
    cells().all(|cell| number(cell).is_some()) && !cells().zip(0..).all(|(cell, count)| cell.parse() == Ok(count))
}

/// The line that a record starts on. The reader's own count is off after blank lines and with CRLF.
fn line_of(text: &str, record: &StringRecord, (counted_to, line): &mut (usize, usize)) -> usize {
    let bytes = text.as_bytes();
    let start = record.position().map_or(0, |position| position.byte() as usize);
    let start = start + bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
    let count = |end: u8| bytes[*counted_to..start].iter().filter(|&&byte| byte == end).count();
    *line += count(b'\n').max(count(b'\r'));
    *counted_to = start;
    *line
}
