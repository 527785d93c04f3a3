//! The `.ts` files of the UEA and UCR time series archives.

use std::path::Path;

use houdini_data::DataError;

use super::{Tables, error_at, lines, text_of};
use crate::table::Table;

pub(super) fn read(path: &Path) -> Result<Tables, DataError> {
    let text = text_of(path)?;
    let mut lines = lines(&text).filter(|(_, line)| !line.starts_with(['#', '%']));
    let header: Vec<String> =
        lines.by_ref().map(|(_, line)| line.to_lowercase()).take_while(|line| line != "@data").collect();
    let says = |key: &str| header.iter().any(|line| line.split_whitespace().take(2).eq([key, "true"]));
    if says("@timestamps") {
        return Err(DataError::at(
            path,
            "series with time stamps cannot be read; save them as a table with an `order` column",
        ));
    }
    let (is_labelled, mut items) = (says("@classlabel") || says("@targetlabel"), None::<Table>);
    let mut targets = Table::new(path, &["@example", "@target"][..1 + usize::from(is_labelled)]);
    targets.columns.iter_mut().for_each(|column| column.is_categorical = says("@classlabel"));
    for (number, (line, series)) in lines.enumerate() {
        let mut channels: Vec<Vec<&str>> = series.split(':').map(|channel| channel.split(',').collect()).collect();
        let (id, label) = (
            number.to_string(),
            if is_labelled { channels.pop().unwrap_or_default().join(",") } else { String::new() },
        );
        let names =
            std::iter::once("@example".into()).chain((0..channels.len()).map(|channel| format!("dim_{channel}")));
        let items = items.get_or_insert_with(|| Table { is_numbered: true, ..Table::new::<String>(path, names) });
        if channels.is_empty()
            || channels.len() + 1 != items.columns.len()
            || channels.iter().any(|channel| channel.len() != channels[0].len())
        {
            let lengths: Vec<usize> = channels.iter().map(Vec::len).collect();
            return Err(error_at(
                path,
                line,
                format!(
                    "this series has dimensions of lengths {lengths:?}, but needs {} of one length",
                    items.columns.len() - 1
                ),
            ));
        }
        (0..channels[0].len()).for_each(|step| {
            items.push(line, std::iter::once(id.as_str()).chain(channels.iter().map(|channel| channel[step])))
        });
        targets.push(line, [id, label]);
    }
    let items = items.ok_or_else(|| DataError::at(path, "it has no series after a line that says @data"))?;
    Ok(Tables { targets: Some(targets), is_structured: Some(true), ..items.into() })
}
