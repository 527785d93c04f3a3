//! Which column plays which part, where the task leaves it unsaid.

use houdini_data::{Columns, DataError};

use crate::{
    formats::Tables,
    table::{Column, GIVEN, Table},
};

/// The usual names of an edge's two ends.
pub(crate) const ENDS: [[&str; 2]; 4] = [["from", "to"], ["source", "target"], ["src", "dst"], ["start", "end"]];

pub(crate) fn ends_of(edges: &Table) -> Option<[&'static str; 2]> {
    ENDS.into_iter().find(|ends| ends.iter().all(|end| edges.find(end).is_some()))
}

/// The table that has the targets, and their columns.
pub(crate) fn target_columns<'a>(
    tables: &'a Tables,
    columns: &Columns,
) -> Result<(&'a Table, Vec<&'a Column>), DataError> {
    let either = || tables.targets.iter().chain([&tables.items]);
    let given = |table: &'a Table| {
        table.columns.iter().filter(|column| column.name.starts_with(&format!("{GIVEN}target"))).collect::<Vec<_>>()
    };
    if let Some(table) = either().find(|table| !given(table).is_empty() && columns.target.len() < 2) {
        return Ok((table, given(table)));
    }
    let first = tables.targets.as_ref().unwrap_or(&tables.items);
    let name = columns
        .target
        .first()
        .ok_or_else(|| first.error("it has no targets; name their column as `target` under [columns]"))?;
    let table = either().find(|table| table.find(name).is_some()).unwrap_or(first);
    Ok((table, columns.target.iter().map(|name| table.column(name)).collect::<Result<_, _>>()?))
}

/// The columns of a table that play none of the parts that are named.
fn unclaimed(table: &Table, named: &[&Option<String>], more: &[&[String]]) -> Vec<String> {
    let claimed: Vec<&String> = named.iter().copied().flatten().chain(more.iter().copied().flatten()).collect();
    table
        .own_columns()
        .filter(|column| !claimed.iter().any(|name| column.is_called(name)))
        .map(|column| column.name.clone())
        .collect()
}

/// A note on the columns beside the targets that play no part, since one might have been meant as a feature.
pub(crate) fn unused(tables: &Tables, columns: &Columns) -> Option<String> {
    let (targets, Columns { example, order, group, node, target, ignore, .. }) = (tables.targets.as_ref()?, columns);
    let unused = unclaimed(targets, &[example, order, group, node], &[target, ignore]);
    (!unused.is_empty())
        .then(|| format!("{}: [{}] is not used; features go with the items", targets.origin, unused.join(", ")))
}

/// Where columns are only numbered, one more than training had means data of another kind.
pub(crate) fn refuse_extra(tables: &Tables, columns: &Columns) -> Result<(), DataError> {
    let known = columns.features.as_deref().unwrap_or_default();
    let (items, extra) = (&tables.items, unclaimed(&tables.items, &[], &[known, &columns.ignore]).len());
    if items.is_numbered && extra > 0 {
        return Err(items
            .error(format!("its items have {extra} more number(s) than the {} of the training data's", known.len())));
    }
    Ok(())
}

/// The task's columns, with every default filled in from the training data.
pub(crate) fn resolve(mut columns: Columns, tables: &Tables) -> Result<Columns, DataError> {
    let items = &tables.items;
    let all = || [Some(items), tables.targets.as_ref(), tables.edges.as_ref()].into_iter().flatten();
    // A misspelled name would otherwise leave its column among the features.
    for name in columns.ignore.iter().chain(&columns.categorical).chain(&columns.group).chain(&columns.root) {
        all().find(|table| table.find(name).is_some()).map_or_else(|| items.column(name).map(drop), |_| Ok(()))?;
    }
    if columns.example.is_none() {
        columns.example = usual_example(&columns, tables)?;
    }
    if let Ok((_, given @ [_, _, ..])) =
        target_columns(tables, &Columns::default()).as_ref().map(|(table, given)| (table, &given[..]))
    {
        columns.target = given.iter().map(|column| column.name.clone()).collect();
    }
    let Columns { example, order, group, node, parent, root, image, ignore, .. } = &columns.clone();
    let parts = [example, order, group, node, parent, root, image];
    if columns.target.is_empty() {
        let left = unclaimed(tables.targets.as_ref().unwrap_or(items), &parts, &[ignore]);
        let is_given = all().any(|table| table.find("@target").is_some());
        let is_it = |name: &String| {
            left.len() == 1 && tables.targets.is_some() && !is_given
                || ["target", "label"].contains(&name.to_lowercase().as_str())
        };
        columns.target = left.iter().find(|name| is_it(name)).cloned().into_iter().collect();
    }
    // A folder's images, or a named column of them, are enough. Other columns are features only on request.
    let features = if image.is_some() { Vec::new() } else { unclaimed(items, &parts, &[ignore, &columns.target]) };
    if let Some(leak) = columns
        .features
        .iter()
        .flatten()
        .find(|name| columns.target.iter().any(|target| target.eq_ignore_ascii_case(name)))
    {
        return Err(items.error(format!("`{leak}` is both a feature and the target")));
    }
    let chosen = columns.features.get_or_insert_with(|| features.clone());
    columns.ignore.extend(
        features
            .into_iter()
            .filter(|name| items.is_numbered && !chosen.iter().any(|other| other.eq_ignore_ascii_case(name))),
    );
    if let Some(edges) = &tables.edges {
        if let (None, None, None) = (&columns.from, &columns.to, edges.find("@from")) {
            let ends = ends_of(edges)
                .ok_or_else(|| edges.error("name the columns of an edge's ends as `from` and `to` under [columns]"))?;
            [columns.from, columns.to] = ends.map(|end| Some(end.into()));
        }
        let features =
            unclaimed(edges, &[&columns.example, &columns.from, &columns.to, &columns.group], &[&columns.ignore]);
        columns.edge_features.get_or_insert(features);
    }
    Ok(columns)
}

/// The column that names examples, if the task does not: the one that joins the tables, or a lone table's `id`.
fn usual_example(columns: &Columns, tables: &Tables) -> Result<Option<String>, DataError> {
    let (items, is_given) = (&tables.items, |table: &Table| table.find("@example").is_some());
    let Some(targets) = &tables.targets else {
        let is_claimed =
            |id: &Column| columns.ignore.iter().chain(columns.features.iter().flatten()).any(|name| id.is_called(name));
        let id = items.find("id").filter(|id| !is_claimed(id) && !is_given(items) && columns.node.is_none());
        return Ok(id.map(|id| id.name.clone()));
    };
    let mut keys =
        unclaimed(targets, &[&columns.order, &columns.node, &columns.group], &[&columns.target, &columns.ignore]);
    match (is_given(items), is_given(targets)) {
        (_, true) => keys.clear(),
        (true, false) => keys.truncate(1),
        (false, false) => keys.retain(|key| items.find(key).is_some()),
    }
    if keys.len() > 1 {
        return Err(targets.error(format!(
            "any of [{}] could join it to {}; name one as `example` under [columns]",
            keys.join(", "),
            items.origin
        )));
    }
    Ok(keys.pop())
}
