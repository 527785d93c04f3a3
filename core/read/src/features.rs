//! Columns into numbers: choosing each one's encoding from the training data, and applying it.

use std::{borrow::Cow, collections::HashMap};

use houdini_data::{DataError, Feature, Missing, NdArray};
use houdini_lang::{Atom, Type, limits};
use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use crate::{
    cell::{is_missing, level_key, natural, number},
    table::{Column, Table},
};

/// A category with more levels than this is a token.
const MOST_LEVELS: usize = 64;
/// Text with no more levels than this is a category, whatever it looks like.
pub(crate) const FEW_LEVELS: usize = 12;

/// The distinct cells of a column that are not empty, in order, each as it is first spelled in that order.
pub(crate) fn levels_of(table: &Table, column: &Column) -> Vec<String> {
    let mut levels = HashMap::<String, Cow<'_, str>>::new();
    for text in (0..table.len()).map(|row| column.text(row)).filter(|text| !text.is_empty()) {
        match levels.get_mut(&*level_key(&text)) {
            Some(known) if text < *known => *known = text,
            Some(_) => {}
            None => drop(levels.insert(level_key(&text).into(), text)),
        }
    }
    let mut levels: Vec<(String, Cow<'_, str>)> = levels.into_iter().collect();
    let are_numbers = levels.iter().all(|(key, _)| number(key).is_some());
    let value = |key: &str| number(key).filter(|_| are_numbers).unwrap_or(0.0);
    levels.sort_by(|(a, _), (b, _)| value(a).total_cmp(&value(b)).then_with(|| natural(a, b)));
    levels.into_iter().map(|(key, text)| if key.parse::<i64>().is_ok() { key } else { text.into() }).collect()
}

/// Finds a cell among some levels.
pub(crate) struct Levels<'a>(HashMap<Cow<'a, str>, usize>);

impl<'a> Levels<'a> {
    pub fn new(levels: &'a [String]) -> Self {
        Self(levels.iter().map(|level| level_key(level)).zip(0..).collect())
    }

    pub fn find(&self, text: &str) -> Option<usize> {
        self.0.get(&*level_key(text)).copied()
    }
}

/// How each of the columns `names` is encoded. Only an element's may be a token, and not an edge's.
pub(crate) fn choose(
    table: &Table,
    names: &[String],
    categorical: &[String],
    has_tokens: bool,
) -> Result<Vec<Feature>, DataError> {
    let choose = |name: &String| {
        let (column, name) = (table.column(name)?, name.clone());
        let is_stated = column.is_categorical || categorical.iter().any(|other| column.is_called(other));
        match (!is_stated).then(|| table.numbers(column)) {
            Some(Ok(numbers)) if is_lost_in_rounding(numbers) => {
                return Err(table.error(format!("`{name}` varies only past the 7 digits that are kept, as time stamps do; take its offset off, or list it in `ignore`")));
            }
            Some(Ok(numbers)) => return Ok(Feature::Number { name, fill: median(numbers) }),
            // Among numbers, a word is a slip, and not the sign of a category.
            Some(Err(error)) if is_mostly_numbers(table, column) => {
                return Err(DataError {
                    cause: format!("{}; if the column is a category, list it in `categorical`", error.cause),
                    ..error
                });
            }
            _ => {}
        }
        match levels_of(table, column) {
            levels if levels.len() <= FEW_LEVELS || is_stated && (levels.len() <= MOST_LEVELS || !has_tokens) => {
                Ok(Feature::Category { name, levels })
            }
            levels if !is_stated && !is_a_category(&levels, table.len()) => {
                Err(table.error(no_category(&name, &levels)))
            }
            levels if levels.len() <= MOST_LEVELS || !has_tokens => Ok(Feature::Category { name, levels }),
            levels => Ok(Feature::Token { name, levels }),
        }
    };
    names.par_iter().map(choose).collect::<Vec<_>>().into_iter().collect()
}

/// Whether many different texts are levels, and not names, or numbers with a unit.
pub(crate) fn is_a_category(levels: &[String], rows: usize) -> bool {
    let measured = levels.iter().filter(|level| level.starts_with(|first: char| first.is_ascii_digit())).count();
    2 * levels.len() < rows && 2 * measured < levels.len()
}

fn no_category(name: &str, levels: &[String]) -> String {
    let advice = "save it as plain numbers, give it a part, or list it in `ignore` or in `categorical`";
    format!("`{name}` has {} different texts, such as {:?}; {advice}", levels.len(), levels[0])
}

/// Whether 32-bit floats would leave a column that varies under a hundred different values.
fn is_lost_in_rounding(numbers: &[f64]) -> bool {
    let (least, most) =
        numbers.iter().fold((f64::MAX, f64::MIN), |(least, most), &number| (least.min(number), most.max(number)));
    least < most
        && most - least < 100.0 * f64::from(f32::EPSILON) * most.abs()
        && numbers.iter().any(|&number| number != f64::from(number as f32) && !number.is_nan())
}

fn is_mostly_numbers(table: &Table, column: &Column) -> bool {
    let cells = || (0..table.len()).map(|row| column.text(row)).filter(|text| !is_missing(text));
    let has_a_number = |text: &Cow<'_, str>| {
        text.trim_start_matches(['-', '+', '$', '€', '£']).starts_with(|first: char| first.is_ascii_digit())
    };
    let is_measured = |text: &Cow<'_, str>| {
        has_a_number(text) && text.chars().all(|it| it.is_ascii_digit() || !it.is_alphabetic() || it == 'e')
    };
    2 * cells().filter(is_measured).count() > cells().count()
}

fn median(numbers: &[f64]) -> f32 {
    let mut numbers: Vec<f32> = numbers.iter().map(|&number| number as f32).collect();
    numbers.retain(|number| !number.is_nan());
    let middle = numbers.len() / 2;
    if numbers.is_empty() { 0.0 } else { *numbers.select_nth_unstable_by(middle, f32::total_cmp).1 }
}

/// The features of `rows` as fields with their types: one vector of numbers and categories, and then each token.
pub(crate) fn encode(
    table: &Table,
    features: &[Feature],
    rows: &[usize],
    missing: Missing,
    notes: &mut Vec<String>,
) -> Result<Vec<(Type, NdArray)>, DataError> {
    let columns: Vec<_> = features.par_iter().map(|feature| codes(table, feature, missing)).collect();
    let width: usize = features.iter().map(|feature| feature.vector_names().len()).sum();
    limits::check_bytes("its features would take", 4 * rows.len() as u64 * width as u64, limits::DATA_BYTES)
        .map_err(|cause| table.error(cause))?;
    let (mut vector, mut start, mut tokens) = (vec![0.0; rows.len() * width], 0, Vec::new());
    for (feature, column) in features.iter().zip(columns) {
        let (codes, note) = column?;
        notes.extend(note);
        let codes = rows.iter().map(|&row| codes[row]);
        match feature {
            Feature::Number { .. } => {
                vector.chunks_exact_mut(width).zip(codes).for_each(|(row, number)| row[start] = number)
            }
            Feature::Category { .. } => {
                vector
                    .chunks_exact_mut(width.max(1))
                    .zip(codes)
                    .filter(|(_, level)| *level > 0.0)
                    .for_each(|(row, level)| row[start + level as usize - 1] = 1.0);
            }
            Feature::Token { levels, .. } => {
                tokens.push((Type::Tensor(Atom::Token, vec![levels.len() + 1]), NdArray::vector(codes.collect())))
            }
        }
        start += feature.vector_names().len();
    }
    Ok((width > 0)
        .then(|| (Type::real(width), NdArray::new(&[rows.len(), width], vector)))
        .into_iter()
        .chain(tokens)
        .collect())
}

/// A number for each row: its value, or its level counting from 1. And a note, if any was missing or unseen.
fn codes(table: &Table, feature: &Feature, missing: Missing) -> Result<(Vec<f32>, Option<String>), DataError> {
    if table.len() == 0 {
        return Ok((Vec::new(), None));
    }
    let (column, name) = (table.column(feature.name())?, feature.name());
    let is_gap =
        |text: &str| if matches!(feature, Feature::Number { .. }) { is_missing(text) } else { text.is_empty() };
    if let Some(row) = (0..table.len()).find(|&row| missing == Missing::Refuse && is_gap(&column.text(row))) {
        return Err(table.error_at(row, format!("`{name}` is missing, and the task says to refuse that")));
    }
    let note = |count: usize, what: &str| {
        (count > 0).then(|| format!("{}: {count} of {} values of `{name}` {what}", table.origin, table.len()))
    };
    match feature {
        Feature::Number { fill, .. } => {
            let numbers = table.numbers(column)?;
            let (fill, missing) = (*fill, numbers.iter().filter(|number| number.is_nan()).count());
            let filled = numbers.iter().map(|&number| if number.is_nan() { fill } else { number as f32 }).collect();
            Ok((filled, note(missing, &format!("are missing, and count as the training median, {fill}"))))
        }
        Feature::Category { levels, .. } | Feature::Token { levels, .. } => {
            let levels = Levels::new(levels);
            let codes: Vec<f32> = (0..table.len())
                .map(|row| levels.find(&column.text(row)).map_or(0.0, |level| level as f32 + 1.0))
                .collect();
            let unknown = codes.iter().filter(|&&code| code == 0.0).count();
            Ok((codes, note(unknown, "are empty or were not in the training data, and count as no level")))
        }
    }
}
