//! Typed settings, and what a task chooses for them.

use std::{collections::BTreeMap, fmt, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

/// The value of a setting, as a task file gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a setting must be true, false, a number or a word in quotes")]
pub enum SettingValue {
    /// `true` or `false`.
    Flag(bool),
    /// Any number.
    Number(f64),
    /// One of some words.
    Word(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Allowed {
    Flag,
    Whole(RangeInclusive<usize>),
    Real(RangeInclusive<f64>),
    Words(Vec<String>),
}

/// Something about an operator that a task may set. Its meaning reads it from the [`Context`](crate::Context).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setting {
    /// Its name in task files.
    pub name: String,
    /// Its default, or what the task chose.
    pub value: SettingValue,
    allowed: Allowed,
}

impl Setting {
    /// A whole number in a range.
    pub fn whole(name: &str, default: usize, range: RangeInclusive<usize>) -> Self {
        Self { name: name.into(), value: SettingValue::Number(default as f64), allowed: Allowed::Whole(range) }
    }

    /// Any number in a finite range.
    pub fn real(name: &str, default: f64, range: RangeInclusive<f64>) -> Self {
        Self { name: name.into(), value: SettingValue::Number(default), allowed: Allowed::Real(range) }
    }

    /// A switch.
    pub fn flag(name: &str, default: bool) -> Self {
        Self { name: name.into(), value: SettingValue::Flag(default), allowed: Allowed::Flag }
    }

    /// One of some words: `default`, or one of `others`.
    pub fn word(name: &str, default: &str, others: &[&str]) -> Self {
        let words = [default].iter().chain(others).map(|&word| word.into()).collect();
        Self { name: name.into(), value: SettingValue::Word(default.into()), allowed: Allowed::Words(words) }
    }

    /// The value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        if let SettingValue::Number(number) = self.value { Some(number) } else { None }
    }

    pub(super) fn set(&mut self, value: SettingValue) -> Result<(), String> {
        let fits = match (&self.allowed, &value) {
            (Allowed::Flag, SettingValue::Flag(_)) => true,
            (Allowed::Whole(range), SettingValue::Number(number)) => {
                *number as usize as f64 == *number && range.contains(&(*number as usize))
            }
            (Allowed::Real(range), SettingValue::Number(number)) => range.contains(number),
            (Allowed::Words(words), SettingValue::Word(word)) => words.contains(word),
            _ => false,
        };
        if !fits {
            return Err(format!("`{}` must be {}, not {value}", self.name, self.allowed));
        }
        self.value = value;
        Ok(())
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(flag) => flag.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => write!(f, "{word:?}"),
        }
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("true or false"),
            Self::Whole(range) => write!(f, "a whole number from {} to {}", range.start(), range.end()),
            Self::Real(range) => write!(f, "a number from {} to {}", range.start(), range.end()),
            Self::Words(words) => write!(f, "one of {words:?}"),
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {} ({})", self.name, self.value, self.allowed)
    }
}

/// What a task says of one plugin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a plugin takes true, false, or a table of settings such as { hidden = 100 }")]
pub enum Choice {
    /// `false` leaves it out. `true` has it tried as early as any other, in either language.
    Switch(bool),
    /// Values for some of its settings.
    Settings(BTreeMap<String, SettingValue>),
}

/// What a task says of plugins, by their names.
pub type Choices = BTreeMap<String, Choice>;
