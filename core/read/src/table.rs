//! Named columns of cells, and errors that point at their rows.

use std::{borrow::Cow, fmt::Display, path::Path, sync::OnceLock};

use houdini_data::DataError;

use crate::cell::{may_group_thousands, number};

/// What the name of a column starts with if its file's format, and not the user, gives it its part.
pub(crate) const GIVEN: char = '@';

/// A table may have this many cells for each that its file gives, counting at least a few as given.
const SPARSEST: usize = 1_000;
const FEW_CELLS: usize = 2_000;

pub(crate) struct Table {
    pub origin: String,
    pub columns: Vec<Column>,
    /// Where each row is in the file, counting from 1.
    pub lines: Vec<usize>,
    /// Whether a comma in a number is known to be a decimal comma.
    pub has_decimal_commas: bool,
    /// Whether the file gives its columns no names, so that the reader has numbered them.
    pub is_numbered: bool,
    /// How many cells its named rows have given.
    pub given: usize,
}

pub(crate) struct Column {
    pub name: String,
    pub cells: Cells,
    /// Whether its format says that it holds categories.
    pub is_categorical: bool,
    /// Its numbers, once they have been read: first to choose an encoding, and then to apply it.
    numbers: OnceLock<Vec<f64>>,
}

pub(crate) enum Cells {
    /// All the text end to end, and where each cell ends.
    Text(String, Vec<usize>),
    /// NaN is a missing one.
    Numbers(Vec<f64>),
    /// Why they cannot be used. That is an error only if they are.
    Unreadable(String),
}

impl Column {
    pub fn new(name: &str, cells: Cells) -> Self {
        Self { name: name.trim().into(), cells, is_categorical: false, numbers: OnceLock::new() }
    }

    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match &self.cells {
            Cells::Text(text, ends) => text[row.checked_sub(1).map_or(0, |before| ends[before])..ends[row]].into(),
            Cells::Numbers(numbers) if !numbers[row].is_nan() => numbers[row].to_string().into(),
            _ => "".into(),
        }
    }

    pub fn push(&mut self, cell: &str) {
        if let Cells::Text(text, ends) = &mut self.cells {
            text.push_str(cell.trim());
            ends.push(text.len());
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

impl Table {
    pub fn new<N: AsRef<str>>(path: &Path, names: impl IntoIterator<Item = N>) -> Self {
        let columns =
            names.into_iter().map(|name| Column::new(name.as_ref(), Cells::Text(String::new(), Vec::new()))).collect();
        Self {
            origin: path.display().to_string(),
            columns,
            lines: Vec::new(),
            has_decimal_commas: false,
            is_numbered: false,
            given: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// Makes room for the rows that a file of this many bytes has, if they are like those so far. Growing would copy them.
    pub fn reserve(&mut self, bytes: usize) {
        let text = |column: &Column| if let Cells::Text(text, _) = &column.cells { text.len() } else { 0 };
        let so_far = self.columns.iter().map(text).sum::<usize>() + self.len() * self.columns.len();
        let factor = bytes / so_far.max(1);
        self.lines.reserve(factor * self.len());
        for column in &mut self.columns {
            if let Cells::Text(text, ends) = &mut column.cells {
                text.reserve(factor * text.len());
                ends.reserve(factor * ends.len());
            }
        }
    }

    /// Adds a row, whose cells come in the order of the columns. Any that it lacks are empty.
    pub fn push<C: AsRef<str>>(&mut self, line: usize, cells: impl IntoIterator<Item = C>) {
        let mut cells = cells.into_iter();
        self.columns.iter_mut().for_each(|column| column.push(cells.next().as_ref().map_or("", C::as_ref)));
        self.lines.push(line);
    }

    /// Adds a row of `(column, cell)`, and any columns that are new. Rows with names of their own would make it huge.
    pub fn push_named(&mut self, line: usize, cells: &[(String, String)]) -> Result<(), DataError> {
        let known = self.columns.len();
        let mut row = vec![""; self.columns.len()];
        for (usual, (name, cell)) in cells.iter().enumerate() {
            let at = self.columns.get(usual).filter(|column| column.name == *name).map(|_| usual);
            match at.or_else(|| self.columns[..known].iter().position(|column| column.name == name.trim())) {
                Some(at) => row[at] = cell,
                None => {
                    self.columns.push(Column::new(name, Cells::Text(String::new(), vec![0; self.len()])));
                    row.push(cell);
                }
            }
        }
        self.push(line, row);
        self.given += cells.len();
        if self.len() * self.columns.len() > SPARSEST * self.given.max(FEW_CELLS) {
            let (origin, count) = (format!("{}, row {line}", self.origin), self.columns.len());
            let cause =
                format!("there are {count} keys by now, over the limit of {SPARSEST} times those of a usual row");
            return Err(DataError::new(&origin, cause));
        }
        Ok(())
    }

    pub fn error(&self, cause: impl Display) -> DataError {
        DataError::new(&self.origin, cause)
    }

    pub fn error_at(&self, row: usize, cause: impl Display) -> DataError {
        match self.lines[row] {
            0 => self.error(cause),
            line => DataError::new(&format!("{}, row {line}", self.origin), cause),
        }
    }

    pub fn find(&self, name: &str) -> Option<&Column> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.is_called(name)))
    }

    /// The column of this name, which must be there, once, and readable.
    pub fn column(&self, name: &str) -> Result<&Column, DataError> {
        let Some(column) = self.find(name) else {
            let names: Vec<&str> = self.own_columns().map(|column| column.name.as_str()).collect();
            return Err(self.error(format!("there is no column `{name}`; there are [{}]", names.join(", "))));
        };
        match &column.cells {
            Cells::Unreadable(cause) => Err(self.error(format!("the column `{name}` {cause}; list it in `ignore`"))),
            _ if self.columns.iter().filter(|other| other.name == column.name).count() > 1 => {
                Err(self.error(format!("two columns are called `{name}`")))
            }
            _ => Ok(column),
        }
    }

    /// The column that plays a part: the one that the format gives it to, or else the one that the user names.
    pub fn role(&self, role: &str, named: Option<&String>) -> Result<Option<&Column>, DataError> {
        self.find(&format!("{GIVEN}{role}")).map(Ok).or_else(|| named.map(|name| self.column(name))).transpose()
    }

    /// The columns that the file names. A table's index, as pandas writes it, has no name.
    pub fn own_columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| {
            !column.name.starts_with(GIVEN) && !["", "Unnamed: 0", "__index_level_0__"].contains(&column.name.as_str())
        })
    }

    /// A column's numbers, with NaN where one is missing.
    pub fn numbers<'c>(&self, column: &'c Column) -> Result<&'c [f64], DataError> {
        match column.numbers.get() {
            Some(numbers) => Ok(numbers),
            None => self.parse(column).map(|numbers| &column.numbers.get_or_init(|| numbers)[..]),
        }
    }

    fn parse(&self, column: &Column) -> Result<Vec<f64>, DataError> {
        let refuse = |row: usize, cause: &str| {
            self.error_at(row, format!("{:?} in `{}` {cause}", column.text(row), column.name.trim_start_matches(GIVEN)))
        };
        let numbers = match &column.cells {
            Cells::Numbers(numbers) => numbers.clone(),
            _ => (0..self.len())
                .map(|row| number(&column.text(row)).ok_or_else(|| refuse(row, "is not a number")))
                .collect::<Result<_, _>>()?,
        };
        let has_commas = |column: &Column| matches!(&column.cells, Cells::Text(text, _) if text.contains(','));
        let with = |mark: char| (0..self.len()).filter(move |&row| column.text(row).contains(mark));
        if self.has_decimal_commas
            && self.columns.iter().any(has_commas)
            && with('.').all(|row| may_group_thousands(&column.text(row), '.'))
            && let Some(row) = with('.').next()
        {
            return Err(refuse(
                row,
                "has a point that could mark decimals or thousands; save numbers with no thousands separator",
            ));
        }
        if has_commas(column) {
            let is_unclear = with('.').next().is_some()
                || !self.has_decimal_commas && with(',').all(|row| may_group_thousands(&column.text(row), ','));
            if let Some(row) = with(',').next().filter(|_| is_unclear) {
                return Err(refuse(
                    row,
                    "has a comma that could mark decimals or thousands; save numbers with no thousands separator",
                ));
            }
        }
        match numbers.iter().position(|&number| (number as f32).is_infinite()) {
            Some(row) => Err(refuse(row, "is too large for a 32-bit number")),
            None => Ok(numbers),
        }
    }
}
