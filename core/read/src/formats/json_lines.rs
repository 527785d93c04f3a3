//! JSON Lines: an example on each line if it has `items`, and otherwise a row of a table.

use std::{collections::HashMap, path::Path};

use houdini_data::DataError;
use serde_json::{Map, Value};

use super::{Hints, Tables, error_at, lines, text_of};
use crate::table::Table;

/// The keys of an example that have a meaning. The rest are columns beside its target.
const KEYS: [&str; 8] = ["id", "items", "target", "group", "edges", "edge_features", "parents", "root"];

type Row = Vec<(String, String)>;

pub(super) fn read(path: &Path, hints: Hints) -> Result<Tables, DataError> {
    let table = || Table::new(path, [""; 0]);
    let (mut tables, mut edges, mut targets) = (Tables::from(table()), table(), table());
    let mut seen = HashMap::new();
    for (line, text) in lines(&text_of(path)?) {
        let object: Map<String, Value> = serde_json::from_str(text).map_err(|error| {
            let cause = error.to_string();
            error_at(
                path,
                line,
                format!("each line must be one JSON object: {}", cause.replace("line 1 ", ""))
                    + if text.contains("NaN") { "; write null for NaN" } else { "" },
            )
        })?;
        let field = |name: &str| object.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let list = |name: &str| {
            field(name)
                .map(|value| value.as_array().ok_or_else(|| error_at(path, line, format!("`{name}` must be a list"))))
                .transpose()
        };
        let items = list("items")?;
        if *tables.is_structured.get_or_insert(items.is_some()) != items.is_some() {
            return Err(error_at(path, line, "either every line has `items` or none has"));
        }
        let Some(items) = items else {
            tables.items.push_named(line, &cells("", &Value::Object(object.clone())))?;
            continue;
        };
        let id = ("@example".to_owned(), field("id").map_or_else(|| seen.len().to_string(), text_of_value));
        if let Some(earlier) = seen.insert(id.1.clone(), line) {
            return Err(error_at(path, line, format!("this is a duplicate: row {earlier} has the id {:?} too", id.1)));
        }
        if tables.items.columns.is_empty() {
            tables.items = Table::new(path, ["@example"]);
        }
        tables.items.is_numbered |= items.iter().any(|item| !item.is_object());
        let beside = |name: &str, count: usize| match list(name)? {
            Some(values) if values.len() != count => {
                Err(error_at(path, line, format!("`{name}` has {} entries where {count} are needed", values.len())))
            }
            values => Ok(values),
        };
        let target = field("target").unwrap_or(&Value::Null);
        let is_per_element =
            hints.is_per_element.unwrap_or(target.as_array().is_some_and(|each| each.len() == items.len()));
        let each_target = if is_per_element && !target.is_null() { beside("target", items.len())? } else { None };
        let (parents, root) = (beside("parents", items.len())?, field("root").and_then(Value::as_u64));
        for (rank, item) in items.iter().enumerate() {
            let mut row = [vec![id.clone()], cells(if item.is_object() { "" } else { "x" }, item)].concat();
            if item.is_array() && tables.items.len() > 0 && tables.items.own_columns().count() != row.len() - 1 {
                return Err(error_at(
                    path,
                    line,
                    format!("item {rank} has {} numbers, unlike the items before it", row.len() - 1),
                ));
            }
            row.extend(parents.map(|parents| ("@parent".into(), text_of_value(&parents[rank]))));
            row.extend(root.map(|root| ("@root".into(), (root == rank as u64).to_string())));
            row.extend(each_target.iter().flat_map(|each| cells("@target", &each[rank])));
            tables.items.push_named(line, &row)?;
        }
        tables.empty.extend(items.is_empty().then(|| id.1.clone()));
        let links = list("edges")?;
        let features = beside("edge_features", links.map_or(0, Vec::len))?;
        for (rank, link) in links.into_iter().flatten().enumerate() {
            let Some([from, to]) = link.as_array().map(Vec::as_slice) else {
                return Err(error_at(path, line, "each edge must be [from, to]"));
            };
            let ends = [id.clone(), ("@from".into(), text_of_value(from)), ("@to".into(), text_of_value(to))];
            let features =
                features.iter().flat_map(|each| cells(if each[rank].is_object() { "" } else { "e" }, &each[rank]));
            edges.push_named(line, &ends.into_iter().chain(features).collect::<Row>())?;
        }
        if links.is_some() && tables.edges.is_none() {
            tables.edges = Some(Table::new(path, ["@example", "@from", "@to"]));
        }
        let whole = if is_per_element || field("target").is_none() { Vec::new() } else { cells("@target", target) };
        let others = object.iter().filter(|(key, _)| !KEYS.contains(&key.to_lowercase().as_str()));
        let others = others.map(|(key, value)| (key.clone(), text_of_value(value))).collect();
        targets.push_named(
            line,
            &[vec![id], whole, field("group").map(|group| cells("@group", group)).unwrap_or_default(), others].concat(),
        )?;
    }
    if tables.is_structured.ok_or_else(|| DataError::at(path, "it is empty"))? {
        (tables.targets, tables.edges) = (Some(targets), if edges.len() > 0 { Some(edges) } else { tables.edges });
    } else {
        tables.is_structured = None;
    }
    Ok(tables)
}

fn text_of_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A value as cells. The entries of a list or an object add their position or key to the name.
fn cells(name: &str, value: &Value) -> Row {
    let inner =
        |key: &dyn ToString| if name.is_empty() { key.to_string() } else { format!("{name}_{}", key.to_string()) };
    match value {
        Value::Array(values) => values.iter().enumerate().flat_map(|(at, value)| cells(&inner(&at), value)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(key, value)| cells(&inner(key), value)).collect(),
        plain => vec![(name.into(), text_of_value(plain))],
    }
}
