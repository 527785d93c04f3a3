//! The graph folders of the TU Dortmund collection: `NAME_A.txt` and the files beside it.

use std::path::{Path, PathBuf};

use houdini_data::DataError;

use super::{Tables, entries, lines, text_of};
use crate::table::Table;

const EDGES: &str = "_A.txt";

fn edge_file(folder: &Path) -> Option<PathBuf> {
    entries(folder).ok()?.into_iter().find(|file| file.to_string_lossy().ends_with(EDGES))
}

pub(crate) fn is_tu_folder(path: &Path) -> bool {
    edge_file(path).is_some()
}

/// A file of comma-separated numbers with no header. `name` is given each column's position, and how many there are.
fn part(path: &Path, name: impl Fn(usize, usize) -> String) -> Result<Table, DataError> {
    let text = text_of(path)?;
    let width = lines(&text).next().map_or(1, |(_, line)| line.split(',').count());
    let mut table = Table::new(path, (0..width).map(|column| name(column, width)));
    for (line, cells) in lines(&text) {
        table.push(line, cells.split(','));
        if cells.split(',').count() != width {
            return Err(
                table.error_at(table.len() - 1, format!("this row does not have the {width} numbers of the first"))
            );
        }
    }
    Ok(table)
}

pub(super) fn read(folder: &Path) -> Result<Tables, DataError> {
    let stem = edge_file(folder).unwrap_or_default().to_string_lossy().trim_end_matches(EDGES).to_owned();
    let file = |kind: &str| PathBuf::from(format!("{stem}_{kind}.txt"));
    let widen = |table: &mut Table, kind: &str, name: &str| {
        let mut more =
            part(&file(kind), |column, width| if width == 1 { name.into() } else { format!("{name}_{column}") })?;
        if more.len() != table.len() {
            return Err(more.error(format!("it has {} rows, but {} has {}", more.len(), table.origin, table.len())));
        }
        more.columns.iter_mut().for_each(|column| column.is_categorical = kind.ends_with("labels"));
        table.columns.append(&mut more.columns);
        Ok(())
    };
    let mut nodes = part(&file("graph_indicator"), |_, _| "@example".into())?;
    let mut edges = part(&file("A"), |column, _| ["@from", "@to"][column.min(1)].into())?;
    let [mut numbers, mut owners] = ["@node", "@example"].map(|name| Table::new(folder, [name]));
    (1..=nodes.len()).for_each(|node| numbers.push(0, [node.to_string()]));
    for row in 0..edges.len() {
        let node = edges.columns[0].text(row).parse().ok().filter(|node| (1..=nodes.len()).contains(node));
        let node: usize =
            node.ok_or_else(|| edges.error_at(row, format!("nodes are numbered from 1 to {}", nodes.len())))?;
        owners.push(0, [nodes.columns[0].text(node - 1)]);
    }
    nodes.columns.append(&mut numbers.columns);
    edges.columns.append(&mut owners.columns);
    for (table, thing) in [(&mut nodes, "node"), (&mut edges, "edge")] {
        for kind in ["label", "attribute"].into_iter().filter(|kind| file(&format!("{thing}_{kind}s")).exists()) {
            widen(table, &format!("{thing}_{kind}s"), &format!("{thing}_{kind}"))?;
        }
    }
    let mut targets = None;
    if let Some(kind) = ["graph_labels", "graph_attributes"].into_iter().find(|kind| file(kind).exists()) {
        let mut graphs = Table::new(&file(kind), ["@example"]);
        lines(&text_of(&file(kind))?)
            .zip(1..)
            .for_each(|((line, _), graph): (_, usize)| graphs.push(line, [graph.to_string()]));
        widen(&mut graphs, kind, "@target")?;
        targets = Some(graphs);
    }
    Ok(Tables { targets, edges: Some(edges), is_structured: Some(true), ..nodes.into() })
}
