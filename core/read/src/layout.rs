//! Rows into examples: grouping, sorting, and joining other tables by id.

use std::{borrow::Cow, collections::HashMap};

use houdini_data::{Columns, DataError};

use crate::{
    cell::{is_missing, level_key, natural, number},
    formats::Tables,
    table::{Column, Table},
};

/// Which row of the items stands where. Examples are in order of their ids, so the order of rows does not matter.
pub(crate) struct Layout<'a> {
    items: &'a Table,
    columns: &'a Columns,
    pub ids: Vec<String>,
    /// The row at each position.
    pub rows: Vec<usize>,
    /// Where each example's positions start, and where the last ends.
    pub offsets: Vec<usize>,
    pub is_structured: bool,
    /// Whether a column names the examples.
    has_ids: bool,
}

impl<'a> Layout<'a> {
    pub fn new(tables: &'a Tables, columns: &'a Columns, is_structured: Option<bool>) -> Result<Self, DataError> {
        let items = &tables.items;
        let (example, order) =
            (items.role("example", columns.example.as_ref())?, items.role("order", columns.order.as_ref())?);
        let is_linked = tables.edges.is_some() || items.role("parent", columns.parent.as_ref())?.is_some();
        let is_structured = tables.is_structured.or(is_structured).or(is_linked.then_some(true));
        let (ids, owners) = match example {
            Some(example) => identify(items, example, &tables.empty)?,
            None if is_structured == Some(true) => (vec!["0".into()], vec![0; items.len()]),
            None => ((0..items.len()).map(|row| row.to_string()).collect(), (0..items.len()).collect()),
        };
        let is_structured = is_structured.unwrap_or(ids.len() < items.len() || example.is_some() && order.is_some());
        let ranks = order.filter(|_| is_structured).map(|order| ranks(items, order)).transpose()?;
        let key = |&row: &usize| (owners[row], ranks.as_ref().map_or(0, |ranks| ranks[row]));
        let mut rows: Vec<usize> = (0..items.len()).collect();
        rows.sort_by_key(key);
        if let Some(pair) =
            rows.windows(2).find(|pair| (ranks.is_some() || !is_structured) && key(&pair[0]) == key(&pair[1]))
        {
            let place = order
                .filter(|_| is_structured)
                .map(|order| format!(" at `{}` {}", order.name, order.text(pair[1])))
                .unwrap_or_default();
            return Err(items.error_at(
                pair[1],
                format!("{:?}{place} is also in row {}", ids[owners[pair[1]]], items.lines[pair[0]]),
            ));
        }
        let mut offsets = vec![0; ids.len() + 1];
        owners.iter().for_each(|&owner| offsets[owner + 1] += 1);
        (1..offsets.len()).for_each(|example| offsets[example] += offsets[example - 1]);
        Ok(Self { items, columns, ids, rows, offsets, is_structured, has_ids: example.is_some() })
    }

    /// The example of each position.
    pub fn owners(&self) -> impl Iterator<Item = usize> {
        self.offsets.windows(2).enumerate().flat_map(|(example, span)| std::iter::repeat_n(example, span[1] - span[0]))
    }

    /// The example that each row of another table is about.
    pub fn examples_of(&self, table: &Table) -> Result<Vec<usize>, DataError> {
        let Some(column) = table.role("example", self.columns.example.as_ref())?.filter(|_| self.has_ids) else {
            return match table.len() {
                rows if self.is_structured && !self.has_ids => Ok(vec![0; rows]),
                rows if rows == self.ids.len() && !self.has_ids && self.has_no_key(table) => Ok((0..rows).collect()),
                rows => Err(table.error(format!(
                    "nothing joins its {rows} rows to {}; give both a column of ids under one name, or list other columns in `ignore`",
                    self.items.origin
                ))),
            };
        };
        let mut known: HashMap<&str, usize> = HashMap::with_capacity(self.ids.len());
        // An image may be named with or without its extension.
        let stems = self
            .ids
            .iter()
            .zip(0..)
            .filter(|_| self.items.find("@image").is_some())
            .filter_map(|(id, at)| Some((id.rsplit_once('.')?.0, at)));
        known.extend(stems.chain(self.ids.iter().map(String::as_str).zip(0..)));
        let found: Vec<Option<usize>> = (0..table.len()).map(|row| known.get(&*column.text(row)).copied()).collect();
        match found.iter().position(Option::is_none) {
            Some(row) => Err(self.unmatched(table, row, &column.text(row), &others(&found))),
            None => Ok(found.into_iter().flatten().collect()),
        }
    }

    /// Whether rows can be matched by their position, because the table has nothing that might be an id in another order.
    fn has_no_key(&self, table: &Table) -> bool {
        let named = || self.columns.target.iter().chain(&self.columns.ignore).chain(&self.columns.group);
        let runs_alike = |column: &Column| {
            self.items
                .find(&column.name)
                .is_some_and(|own| (0..table.len()).all(|row| own.text(row) == column.text(row)))
        };
        table.columns.iter().all(|column| named().any(|name| column.is_called(name)) || runs_alike(column))
    }

    fn unmatched(&self, table: &Table, row: usize, id: &str, others: &str) -> DataError {
        let outline = |id: &str| id.to_lowercase().replace(['0', ' ', '_', '-', '.'], "");
        let similar = self.ids.iter().find(|other| outline(other) == outline(id));
        let hint = similar.map(|other| format!("\n  that has {other:?}; ids must match exactly")).unwrap_or_default();
        table.error_at(row, format!("{id:?} is not in {}{others}{hint}", self.items.origin))
    }

    /// A way to find elements by the `key` column of the items, or else by their rank in their example.
    pub fn elements(&self, key: Option<&'a Column>) -> Result<Elements<'_>, DataError> {
        let mut positions = HashMap::new();
        for (position, (owner, &row)) in self.owners().zip(&self.rows).enumerate() {
            let Some(key) = key else { break };
            if let Some(earlier) = positions.insert((owner, key.text(row)), position) {
                let cause = format!(
                    "`{}` {:?} is also in row {}",
                    key.name,
                    key.text(row),
                    self.items.lines[self.rows[earlier]]
                );
                return Err(self.items.error_at(row, cause));
            }
        }
        Ok(Elements { layout: self, positions: key.map(|_| positions) })
    }

    /// Each edge's two positions.
    pub fn edges(&self, edges: &Table) -> Result<Vec<i64>, DataError> {
        let nodes = self.elements(self.items.role("node", self.columns.node.as_ref())?)?;
        let end = |role, name| {
            edges.role(role, name)?.ok_or_else(|| edges.error(format!("name its `{role}` column under [columns]")))
        };
        let ends = [end("from", self.columns.from.as_ref())?, end("to", self.columns.to.as_ref())?];
        let rows = self.examples_of(edges)?.into_iter().enumerate();
        rows.flat_map(|(row, example)| {
            ends.map(|end| nodes.find(example, edges, end, row).map(|position| position as i64))
        })
        .collect()
    }

    /// Each position's parent, or -1.
    pub fn parents(&self, parent: &Column) -> Result<Vec<i64>, DataError> {
        let nodes = self.elements(self.items.role("node", self.columns.node.as_ref())?)?;
        let find = |(example, &row): (usize, &usize)| match nodes.find(example, self.items, parent, row) {
            Err(_) if is_missing(&parent.text(row)) || number(&parent.text(row)) == Some(-1.0) => Ok(-1),
            found => found.map(|position| position as i64),
        };
        self.owners().zip(&self.rows).map(find).collect()
    }

    /// The position of each example's one root.
    pub fn roots(&self, root: &Column) -> Result<Vec<i64>, DataError> {
        let marks = self.items.numbers(root)?;
        let find = |(span, id): (&[usize], &String)| match (span[0]..span[1])
            .filter(|&at| marks[self.rows[at]] > 0.0)
            .collect::<Vec<_>>()[..]
        {
            [only] => Ok(only as i64),
            ref other => {
                Err(self.items.error(format!("{id:?} has {} roots in `{}`, and needs one", other.len(), root.name)))
            }
        };
        self.offsets.windows(2).zip(&self.ids).map(find).collect()
    }
}

pub(crate) struct Elements<'a> {
    layout: &'a Layout<'a>,
    positions: Option<HashMap<(usize, Cow<'a, str>), usize>>,
}

impl Elements<'_> {
    /// The position of the element of `example` that a cell names.
    pub fn find(&self, example: usize, table: &Table, column: &Column, row: usize) -> Result<usize, DataError> {
        let (text, Layout { offsets, ids, items, .. }) = (column.text(row), self.layout);
        let found = match &self.positions {
            Some(positions) => {
                [text.clone(), level_key(&text)].into_iter().find_map(|key| positions.get(&(example, key)).copied())
            }
            None => level_key(&text).parse().ok().and_then(|rank| (offsets[example]..offsets[example + 1]).nth(rank)),
        };
        found.ok_or_else(|| {
            let hint = if self.positions.is_some() { "" } else { "; with no `node` column, elements count from 0" };
            table.error_at(row, format!("{:?} has no element {text:?} in {}{hint}", ids[example], items.origin))
        })
    }
}

/// What an error about the first id with no match adds about the rest.
pub(crate) fn others(matches: &[Option<usize>]) -> String {
    match matches.iter().filter(|found| found.is_none()).count() {
        0 | 1 => String::new(),
        count => format!(", nor are {} more", count - 1),
    }
}

/// The ids in natural order, and each row's place among them.
fn identify(items: &Table, column: &Column, empty: &[String]) -> Result<(Vec<String>, Vec<usize>), DataError> {
    let mut runs: Vec<(Cow<'_, str>, std::ops::Range<usize>)> = empty.iter().map(|id| (id.into(), 0..0)).collect();
    for row in 0..items.len() {
        match (column.text(row), runs.last_mut()) {
            (id, _) if id.is_empty() => return Err(items.error_at(row, format!("`{}` is empty", column.name))),
            (id, Some((last, rows))) if id == *last && rows.end == row => rows.end += 1,
            (id, _) => runs.push((id, row..row + 1)),
        }
    }
    let mut distinct: HashMap<&str, usize> = runs.iter().map(|(id, _)| (&**id, 0)).collect();
    let mut ids: Vec<&str> = runs.iter().map(|(id, _)| &**id).filter(|id| distinct.insert(id, 1) == Some(0)).collect();
    ids.sort_by(|a, b| natural(a, b));
    distinct.extend(ids.iter().copied().zip(0..));
    let owners = runs.iter().flat_map(|(id, rows)| std::iter::repeat_n(distinct[&**id], rows.len())).collect();
    Ok((ids.into_iter().map(String::from).collect(), owners))
}

/// For each row, a number that sorts as its cell does: by value, or else as people sort names.
fn ranks(items: &Table, order: &Column) -> Result<Vec<i64>, DataError> {
    if let Some(row) = (0..items.len()).find(|&row| is_missing(&order.text(row))) {
        return Err(items.error_at(row, format!("`{}` is missing, so this row has no place", order.name)));
    }
    // Time stamps can have more digits than a float keeps.
    if let Ok(whole) = (0..items.len()).map(|row| order.text(row).parse()).collect() {
        return Ok(whole);
    }
    let mut rows: Vec<usize> = (0..items.len()).collect();
    match items.numbers(order) {
        Ok(numbers) => rows.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b])),
        Err(error) if rows.iter().any(|&row| number(&order.text(row)).is_some()) => return Err(error),
        Err(_) => {
            if let Some(row) = rows.iter().copied().find(|&row| !sorts_as_text(&order.text(row), &order.text(0))) {
                let cause = "has no sure place in the order; use numbers, or times such as 2024-01-31 13:00";
                return Err(items.error_at(row, format!("{:?} {cause}", order.text(row))));
            }
            rows.sort_by(|&a, &b| {
                let (a, b) = (order.text(a), order.text(b));
                natural(seconds_and_fraction(&a).0, seconds_and_fraction(&b).0)
                    .then(seconds_and_fraction(&a).1.cmp(seconds_and_fraction(&b).1))
            });
        }
    }
    let mut ranks = vec![0; items.len()];
    rows.windows(2)
        .for_each(|pair| ranks[pair[1]] = ranks[pair[0]] + i64::from(order.text(pair[0]) != order.text(pair[1])));
    Ok(ranks)
}

/// A time cut before any fraction of a second, whose digits do not sort by their value.
fn seconds_and_fraction(text: &str) -> (&str, &str) {
    text.rsplit_once('.').filter(|(before, _)| before.contains(':')).unwrap_or((text, ""))
}

/// Whether a cell differs from the first only in its digits, with the larger units first. Month names and AM do not.
fn sorts_as_text(text: &str, first: &str) -> bool {
    let outline = |text: &str| seconds_and_fraction(text).0.replace(|it: char| it.is_ascii_digit(), "").to_lowercase();
    let starts_with_the_day = text.find(['/', '.', '-']).is_some_and(|at| (1..=2).contains(&at))
        && text.matches(['/', '.', '-']).count() >= 2;
    outline(text) == outline(first) && !starts_with_the_day && !(text.contains(':') && outline(text).ends_with('m'))
}
