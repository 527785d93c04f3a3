//! Targets and groups: joining them to the examples, and turning them into numbers.

use houdini_data::{Columns, DataError, NdArray};
use houdini_lang::{Atom, Type};

use crate::{
    cell::{is_missing, level_key, number, truth},
    features::{FEW_LEVELS, Levels, is_a_category, levels_of},
    formats::Tables,
    layout::{Layout, others},
    roles::target_columns,
    table::{Column, Table},
};

/// The targets of some examples.
pub(crate) struct Labels<'a> {
    table: &'a Table,
    columns: Vec<&'a Column>,
    /// The row for each example, or for each element.
    rows: Vec<Option<usize>>,
    pub is_per_element: bool,
}

impl<'a> Labels<'a> {
    pub fn join(
        tables: &'a Tables,
        layout: &Layout<'a>,
        roles: &Columns,
        is_per_element: Option<bool>,
    ) -> Result<Self, DataError> {
        let ((table, columns), items) = (target_columns(tables, roles)?, &tables.items);
        let key = [&roles.node, &roles.order]
            .into_iter()
            .flatten()
            .find(|key| table.find(key).is_some() && layout.is_structured);
        let each_element = match key {
            _ if std::ptr::eq(table, items) => layout.rows.iter().copied().map(Some).collect(),
            None => {
                return Ok(Self {
                    table,
                    columns,
                    rows: row_of_each_example(table, items, layout)?,
                    is_per_element: false,
                });
            }
            Some(key) => {
                let (elements, column) = (layout.elements(Some(items.column(key)?))?, table.column(key)?);
                let examples = layout.examples_of(table)?.into_iter().enumerate();
                let positions = examples
                    .map(|(row, example)| elements.find(example, table, column, row))
                    .collect::<Result<Vec<_>, _>>()?;
                invert(table, &positions, layout.rows.len(), "element")?
            }
        };
        let each_example = per_example(table, &columns, &each_element, layout);
        if layout.is_structured && is_per_element.unwrap_or(each_example.is_err()) {
            return Ok(Self { table, columns, rows: each_element, is_per_element: true });
        }
        let hint = |error: DataError| DataError {
            cause: format!("{}; for a target on each element, write the output as in list<bool>", error.cause),
            ..error
        };
        Ok(Self { table, columns, rows: each_example.map_err(hint)?, is_per_element: false })
    }

    /// The type of one target, and the names of its classes: as `stated`, with the rest taken from the cells.
    pub fn choose_type(&self, stated: Option<&Type>) -> Result<(Type, Vec<String>), DataError> {
        let (first, width) = (self.columns[0], self.columns.len());
        let has_fractions =
            || self.table.numbers(first).is_ok_and(|all| all.iter().any(|number| number.fract().abs() > 0.0));
        // Reals come first, since sorting a million of them as levels would take seconds.
        if stated.map_or_else(
            || !first.is_categorical && has_fractions(),
            |ty| matches!(ty.payload(), Type::Tensor(Atom::Real, _)),
        ) {
            return Ok((Type::real(width), Vec::new()));
        }
        let mut levels = levels_of(self.table, first);
        let are_truths = levels.iter().all(|level| truth(level).is_some() || is_missing(level));
        // Among numbers, NA is a gap. Among words, it could be a class.
        let filled = || levels.iter().filter(|level| !is_missing(level));
        let are_numbers = 2 * filled().filter(|level| number(level).is_some()).count() > filled().count();
        levels.retain(|level| !(is_missing(level) && (are_numbers || !level.eq_ignore_ascii_case("none"))));
        let atom = match stated.map(Type::tensors).as_deref() {
            Some([(atom, _)]) => *atom,
            _ if are_truths => Atom::Bool,
            _ if first.is_categorical || !are_numbers && (levels.len() <= FEW_LEVELS || is_a_category(&levels, self.table.len())) => Atom::Class,
            _ => return self.table.numbers(first).and(Err(self.table.error("its targets are whole numbers, which could be counts or classes; set `output` to \"real\", \"class\" or \"bool\" in the task file"))),
        };
        match (atom, stated.map(Type::payload)) {
            (Atom::Class, _) if width > 1 => Err(self.table.error("a class is one column, holding its name")),
            (Atom::Class, Some(Type::Tensor(_, count))) if count.len() == 1 && count[0] != levels.len() => {
                let is_numbered = levels.iter().all(|level| level.parse().is_ok_and(|class: usize| class < count[0]));
                let classes = is_numbered.then(|| (0..count[0]).map(|class| class.to_string()).collect());
                Ok((
                    Type::class(count[0]),
                    classes.ok_or_else(|| {
                        self.table.error(format!("it has {} classes, not {}", levels.len(), count[0]))
                    })?,
                ))
            }
            (Atom::Class, _) if levels.len() < 2 => Err(self.table.error("its targets have fewer than two classes")),
            (Atom::Class, _) => Ok((Type::class(levels.len()), levels)),
            (Atom::Bool, _) if levels.len() == 2 && width == 1 => Ok((Type::bool(), levels)),
            (atom, _) => Ok((Type::Tensor(atom, vec![width]), Vec::new())),
        }
    }

    /// The targets as numbers, with NaN where one is missing.
    pub fn encode(&self, atom: Atom, classes: &[String]) -> Result<NdArray, DataError> {
        let (table, levels) = (self.table, Levels::new(classes));
        let code = |column: &Column, row: usize| {
            let text = column.text(row);
            match (atom, levels.find(&text), number(&text)) {
                (Atom::Class, Some(class), _) => Ok(class as f64),
                _ if is_missing(&text) => Ok(f64::NAN),
                (Atom::Class, ..) => {
                    let some = classes.iter().take(20).cloned().collect::<Vec<_>>().join(", ");
                    Err(table
                        .error_at(row, format!("the class {text:?} is not in the training data, which has [{some}]")))
                }
                (_, _, Some(truth @ (0.0 | 1.0))) => Ok(truth),
                (_, Some(0), Some(-1.0)) if number(&classes[1]) == Some(1.0) => Ok(0.0),
                _ => Err(table.error_at(
                    row,
                    format!("{text:?} is not true, false, yes, no, 1 or 0; for other names, set `output` to \"class\""),
                )),
            }
        };
        let read = |column: &&Column| {
            if atom == Atom::Real {
                table.numbers(column).map(Vec::from)
            } else {
                (0..table.len()).map(|row| code(column, row)).collect()
            }
        };
        let columns = self.columns.iter().map(read).collect::<Result<Vec<Vec<f64>>, _>>()?;
        let values = self
            .rows
            .iter()
            .flat_map(|row| columns.iter().map(move |column| row.map_or(f32::NAN, |row| column[row] as f32)));
        Ok(NdArray::new(&[self.rows.len(), columns.len()], values.collect()))
    }
}

/// Each example's group, if a column has them.
pub(crate) fn groups(tables: &Tables, layout: &Layout<'_>, roles: &Columns) -> Result<Vec<String>, DataError> {
    let mut either = [Some(&tables.items), tables.targets.as_ref()].into_iter().flatten();
    let Some((table, column)) =
        either.find_map(|table| Some((table, table.role("group", roles.group.as_ref()).ok()??)))
    else {
        return Ok(Vec::new());
    };
    let mut groups = vec![None::<(usize, String)>; layout.ids.len()];
    let rows: Vec<(usize, usize)> = if std::ptr::eq(table, &tables.items) {
        layout.rows.iter().copied().zip(layout.owners()).collect()
    } else {
        layout.examples_of(table)?.into_iter().enumerate().collect()
    };
    for (row, example) in rows {
        let (first, group) = groups[example].get_or_insert_with(|| (row, column.text(row).into()));
        if group.is_empty() || *group != column.text(row) {
            let cause = if group.is_empty() {
                "is empty".into()
            } else {
                format!("differs from row {} of the same example", table.lines[*first])
            };
            return Err(table.error_at(row, format!("`{}` {cause}", column.name)));
        }
    }
    Ok(groups.into_iter().map(|group| group.map(|(_, group)| level_key(&group).into()).unwrap_or_default()).collect())
}

/// For each of `count` things, the one row that is about it.
fn invert(table: &Table, subjects: &[usize], count: usize, thing: &str) -> Result<Vec<Option<usize>>, DataError> {
    let mut rows = vec![None; count];
    for (row, &subject) in subjects.iter().enumerate() {
        if let Some(earlier) = rows[subject].replace(row) {
            return Err(table.error_at(
                row,
                format!("this is a duplicate: row {} has the id of the same {thing}", table.lines[earlier]),
            ));
        }
    }
    Ok(rows)
}

fn row_of_each_example(table: &Table, items: &Table, layout: &Layout<'_>) -> Result<Vec<Option<usize>>, DataError> {
    let rows = invert(table, &layout.examples_of(table)?, layout.ids.len(), "example")?;
    let Some(example) = rows.iter().position(Option::is_none) else { return Ok(rows) };
    let cause = format!(
        "{:?} is not in {}{}; if its target is unknown, give it a row with an empty one",
        layout.ids[example],
        table.origin,
        others(&rows)
    );
    Err(layout.rows[layout.offsets[example]..layout.offsets[example + 1]]
        .first()
        .map_or_else(|| items.error(&cause), |&row| items.error_at(row, &cause)))
}

/// The row with each example's one target, unless its elements' targets differ.
fn per_example(
    table: &Table,
    columns: &[&Column],
    each_element: &[Option<usize>],
    layout: &Layout<'_>,
) -> Result<Vec<Option<usize>>, DataError> {
    let of_example = |span: &[usize]| {
        let mut rows =
            each_element[span[0]..span[1]].iter().flatten().copied().filter(|&row| !columns[0].text(row).is_empty());
        let Some(first) = rows.next() else { return Ok(None) };
        match rows
            .find(|&row| columns.iter().any(|column| level_key(&column.text(row)) != level_key(&column.text(first))))
        {
            Some(row) => Err(table.error_at(
                row,
                format!("the target differs from that in row {} of the same example", table.lines[first]),
            )),
            None => Ok(Some(first)),
        }
    };
    layout.offsets.windows(2).map(of_example).collect()
}
