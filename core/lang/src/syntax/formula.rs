//! Formulas, such as `{total, x -> total + 2 * x.price}`, and their text.

use std::fmt;

use crate::{Atom, Type, ir::Reduction, types::comma_separated};

/// The operators that are written between their arguments: the primitive, its sign, and how tightly it binds.
pub(super) const INFIX: [(&str, &str, u8); 9] = [
    ("or", "or", 1),
    ("and", "and", 2),
    ("at_most", "<=", COMPARISON),
    ("less", "<", COMPARISON),
    ("equal", "==", COMPARISON),
    ("add", "+", 5),
    ("subtract", "-", 5),
    ("multiply", "*", 6),
    ("divide", "/", 6),
];
pub(super) const NOT: u8 = 3;
pub(super) const COMPARISON: u8 = 4;
pub(super) const NEGATION: u8 = 7;

/// A function that is written out. Each function that it calls is a primitive.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    /// A name for each input, or else for each field of the inputs. A constant has none.
    pub parameters: Vec<String>,
    /// Each number of the result.
    pub results: Vec<Part>,
    /// Whether several results make a tuple, and not a vector.
    pub is_tuple: bool,
}

/// One number in a formula.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// A number, as the bits of an `f32`. See [`Part::from`].
    Number(u32),
    /// `~2.5`: a number that training moves, and where it starts.
    Learned(u32),
    /// A parameter, by position.
    Input(usize, Column),
    /// A primitive and its arguments.
    Call(String, Vec<Part>),
}

/// Which of a parameter's numbers is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Column {
    /// `x`: its only number, or all of it for a primitive such as `expected`.
    Whole,
    /// `x[2]`: counting from 0, through each field in turn.
    At(usize),
    /// `x.speed`: a feature of the task's data.
    Named(String),
}

/// What the numbers of a task's items and edges are called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FeatureNames {
    /// Those of an item's vector.
    pub items: Vec<String>,
    /// Those of an edge's.
    pub edges: Vec<String>,
}

impl From<f32> for Part {
    fn from(value: f32) -> Self {
        // Adding 0 turns -0 into 0.
        Self::Number((value + 0.0).to_bits())
    }
}

impl Part {
    /// A call of the primitive `name`.
    pub fn call(name: &str, arguments: impl Into<Vec<Part>>) -> Self {
        Self::Call(name.into(), arguments.into())
    }

    /// The fixed number that it is, if it is one.
    pub fn number(&self) -> Option<f32> {
        if let Self::Number(bits) = self { Some(f32::from_bits(*bits)) } else { None }
    }

    /// It and every part inside it, in the order of the text.
    pub fn parts(&self) -> Vec<&Part> {
        let arguments = if let Self::Call(_, arguments) = self { &arguments[..] } else { &[] };
        std::iter::once(self).chain(arguments.iter().flat_map(Self::parts)).collect()
    }

    /// A copy with `change` applied to every part, arguments first.
    pub fn map(&self, change: &mut dyn FnMut(Part) -> Part) -> Self {
        let copy = match self {
            Self::Call(name, arguments) => {
                Self::Call(name.clone(), arguments.iter().map(|it| it.map(change)).collect())
            }
            leaf => leaf.clone(),
        };
        change(copy)
    }

    /// Whether it is a comparison or a logical operation, and so a `bool`.
    fn is_truth(&self) -> bool {
        matches!(self, Self::Call(name, _) if name == "sigmoid") || self.binding() <= COMPARISON
    }

    fn binding(&self) -> u8 {
        match self {
            Self::Call(name, arguments) => match (name.as_str(), arguments.len()) {
                ("not", 1) => NOT,
                ("negate", 1) => NEGATION,
                (_, 2) => INFIX.iter().find(|(own, ..)| own == name).map_or(u8::MAX, |(.., binding)| *binding),
                _ => u8::MAX,
            },
            _ if self.number().is_some_and(|number| number < 0.0) => NEGATION,
            _ => u8::MAX,
        }
    }

    /// Its text, in brackets unless it binds at least as tightly as `least`.
    fn text(&self, parameters: &[String], least: u8) -> String {
        let binding = self.binding();
        let text = match self {
            Self::Number(bits) => number_text(f32::from_bits(*bits)),
            Self::Learned(bits) => format!("~{}", number_text(f32::from_bits(*bits))),
            Self::Input(position, column) => format!("{}{column}", parameters[*position]),
            Self::Call(name, arguments) => match (INFIX.iter().find(|(own, ..)| own == name), &arguments[..]) {
                (Some((_, sign, _)), [a, b]) => {
                    let is_turned = sign.starts_with('<') && matches!(a, Self::Number(_) | Self::Learned(_));
                    let (a, sign, b) = if is_turned { (b, sign.replace('<', ">"), a) } else { (a, (*sign).into(), b) };
                    let left = binding + u8::from(binding == COMPARISON);
                    format!("{} {sign} {}", a.text(parameters, left), b.text(parameters, binding + 1))
                }
                (_, [only]) if binding == NOT => format!("not {}", only.text(parameters, NOT + 1)),
                (_, [only]) if binding == NEGATION => format!("-{}", only.text(parameters, NEGATION + 1)),
                _ => format!("{name}({})", texts(arguments, parameters)),
            },
        };
        if binding < least { format!("({text})") } else { text }
    }
}

fn texts(parts: &[Part], parameters: &[String]) -> String {
    comma_separated(&parts.iter().map(|part| part.text(parameters, 0)).collect::<Vec<_>>())
}

fn number_text(value: f32) -> String {
    match value.abs() {
        size if size == Reduction::Min.identity() => if value < 0.0 { "-inf" } else { "inf" }.into(),
        size if size == 0.0 || (1e-4..1e9).contains(&size) => value.to_string(),
        _ => format!("{value:e}"),
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphabetic())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        match self {
            Self::Whole => Ok(()),
            Self::At(column) => write!(f, "[{column}]"),
            Self::Named(name) if is_word(name) => write!(f, ".{name}"),
            Self::Named(name) => write!(f, ".\"{}\"", name.replace('"', "\"\"")),
        }
    }
}

impl Formula {
    /// The formula with these parameters whose result is one number, or a vector of several.
    pub fn new(parameters: &[&str], results: impl Into<Vec<Part>>) -> Self {
        let parameters = parameters.iter().map(|&name| name.into()).collect();
        Self { parameters, results: results.into(), is_tuple: false }
    }

    /// Every part of every result.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.results.iter().flat_map(Part::parts)
    }

    /// A copy with `change` applied to every part, arguments first.
    pub fn map(&self, change: &mut dyn FnMut(Part) -> Part) -> Self {
        Self { results: self.results.iter().map(|result| result.map(change)).collect(), ..self.clone() }
    }

    /// Whether it has a number that training moves.
    pub fn learns(&self) -> bool {
        self.parts().any(|part| matches!(part, Part::Learned(_)))
    }

    /// The type of its result, unless the program states another.
    pub fn output(&self) -> Type {
        let tensor = |parts: &[Part]| {
            Type::Tensor(if parts.iter().all(Part::is_truth) { Atom::Bool } else { Atom::Real }, vec![parts.len()])
        };
        if self.is_tuple { Type::Tuple(self.results.chunks(1).map(tensor).collect()) } else { tensor(&self.results) }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let results = texts(&self.results, &self.parameters);
        let body = match (self.results.len(), self.is_tuple) {
            (1, _) => results,
            (_, true) => format!("({results})"),
            (_, false) => format!("[{results}]"),
        };
        match (&self.parameters[..], &self.results[..]) {
            ([], [Part::Number(_) | Part::Learned(_)]) => f.write_str(&body),
            ([], _) => write!(f, "{{{body}}}"),
            (parameters, _) => write!(f, "{{{} -> {body}}}", parameters.join(", ")),
        }
    }
}
