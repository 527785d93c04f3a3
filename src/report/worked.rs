//! Worked examples: a few inputs, element by element, with what the program made of them.

use std::io::Cursor;

use base64::{Engine, engine::general_purpose::STANDARD};
use houdini_data::{Examples, Feature, Predictions, Schema};
use houdini_lang::{Atom, Type};
use image::{ImageFormat, Rgb, RgbImage};
use serde::Serialize;

const MOST_ELEMENTS: usize = 30;
const MOST_NUMBERS: usize = 3;

#[derive(Serialize)]
pub(super) struct Worked {
    pub why: &'static str,
    id: String,
    answer: String,
    target: String,
    elements: Vec<Element>,
    /// How many elements are not shown.
    more: usize,
}

#[derive(Serialize)]
struct Element {
    name: String,
    /// A PNG as a data URL, or else the first of its inputs as text.
    picture: Option<String>,
    inputs: Vec<String>,
    score: String,
    /// From 0 to 1: how large the score is among this example's.
    heat: f32,
}

fn short(number: f32) -> String {
    match number.abs() {
        _ if number.fract() == 0.0 && number.abs() < 1e6 => number.to_string(),
        0.0..1e4 => format!("{number:.2}"),
        _ => format!("{number:.2e}"),
    }
}

/// A row of answers for reading: a class with its probability, or the first few numbers.
fn reading(predictions: &Predictions, row: &[f32]) -> String {
    match predictions.ty.tensors()[0].0 {
        Atom::Class => {
            format!("{} ({:.2})", predictions.decision(row).concat(), row.iter().copied().fold(0.0, f32::max))
        }
        _ => row
            .iter()
            .take(MOST_NUMBERS)
            .map(|&number| short(number))
            .chain((row.len() > MOST_NUMBERS).then(|| "…".into()))
            .collect::<Vec<_>>()
            .join(", "),
    }
}

impl Worked {
    /// `one` is a single example. `scores` has a row for each of its elements.
    pub fn of(
        why: &'static str,
        one: &Examples,
        answers: &Predictions,
        scores: Option<&Predictions>,
        schema: &Schema,
    ) -> Self {
        let (data, row) = (one.data(), one.rows()[0] as usize);
        let (positions, items) = (data.span(row..row + 1, data.depth()), data.items_of(row));
        let rows: Vec<&[f32]> = scores.iter().flat_map(|scores| scores.values.chunks(scores.ty.width())).collect();
        let size = |row: &[f32]| if row.len() == 1 { row[0].abs() } else { 0.0 };
        let is_probability = scores.is_some_and(|scores| *scores.ty.payload() == Type::bool());
        let largest =
            rows.iter().map(|row| size(row)).fold(if is_probability { 1.0 } else { f32::MIN_POSITIVE }, f32::max);
        let element = |(rank, (position, &item)): (usize, (usize, &u32))| {
            let (picture, inputs) = show(one, item, schema);
            let score = scores.zip(rows.get(rank)).map(|(scores, row)| reading(scores, row)).unwrap_or_default();
            let name = data.names().elements.get(position).cloned().unwrap_or_default();
            Element { name, picture, inputs, score, heat: rows.get(rank).map_or(0.0, |row| size(row) / largest) }
        };
        let name = |&target: &f32| {
            answers.classes.get(target as usize).filter(|_| !target.is_nan()).cloned().unwrap_or_else(|| short(target))
        };
        let targets = one.each_target().flatten().take(MOST_ELEMENTS).map(name).collect::<Vec<_>>();
        Self {
            why,
            id: answers.ids[0].clone(),
            answer: if answers.ty.is_flat() { reading(answers, &answers.values) } else { String::new() },
            target: targets.join(", "),
            elements: positions.zip(items).enumerate().take(MOST_ELEMENTS).map(element).collect(),
            more: items.len().saturating_sub(MOST_ELEMENTS),
        }
    }
}

/// An item's thumbnail, if it has an image, and its first few other inputs.
fn show(examples: &Examples, item: u32, schema: &Schema) -> (Option<String>, Vec<String>) {
    let (pool, mut picture, mut inputs) = (examples.data().pool(), None, Vec::new());
    let mut tokens = schema
        .features
        .iter()
        .filter_map(|feature| if let Feature::Token { levels, .. } = feature { Some(levels) } else { None });
    for (field, (atom, shape)) in pool.ty().tensors().into_iter().enumerate() {
        let values = pool.gather(field, &[item]).1;
        let names: Vec<String> = schema.features.iter().flat_map(Feature::vector_names).collect();
        match (atom, shape) {
            (_, &[channels, height, width]) => picture = thumbnail(&values, channels, height, width),
            (Atom::Token, _) => {
                let word = tokens.next().and_then(|levels| levels.get((values[0] as usize).checked_sub(1)?));
                inputs.push(word.cloned().unwrap_or_else(|| format!("token {}", values[0])));
            }
            _ if names.len() != values.len() => inputs.extend(values.into_iter().map(short)),
            _ => inputs.extend(names.into_iter().zip(values).filter_map(|(name, value)| {
                if name.contains('=') {
                    (value > 0.0).then_some(name)
                } else {
                    Some(format!("{name} {}", short(value)))
                }
            })),
        }
    }
    inputs.truncate(MOST_NUMBERS);
    (picture, inputs)
}

fn thumbnail(values: &[f32], channels: usize, height: usize, width: usize) -> Option<String> {
    let (least, most) =
        values.iter().fold((f32::MAX, f32::MIN), |(least, most), &value| (least.min(value), most.max(value)));
    let pixel = |x: u32, y: u32| {
        let at = |channel: usize| values[(channel.min(channels - 1) * height + y as usize) * width + x as usize];
        Rgb([0, 1, 2].map(|channel| (255.0 * (at(channel) - least) / (most - least).max(f32::MIN_POSITIVE)) as u8))
    };
    let mut png = Cursor::new(Vec::new());
    RgbImage::from_fn(width as u32, height as u32, pixel).write_to(&mut png, ImageFormat::Png).ok()?;
    Some(format!("data:image/png;base64,{}", STANDARD.encode(png.into_inner())))
}
