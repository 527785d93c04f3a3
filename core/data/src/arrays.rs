//! Named arrays, as an `.npz` file holds them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The values of an array, in row-major order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Numbers {
    /// Truth values.
    Bools(Vec<bool>),
    /// Bytes, as images usually come.
    Bytes(#[serde(with = "crate::packed")] Vec<u8>),
    /// Any other whole numbers.
    Integers(Vec<i64>),
    /// Floating-point numbers.
    Floats(#[serde(with = "crate::packed")] Vec<f32>),
}

macro_rules! numbers_from {
    ($($element:ty => $variant:ident),*) => {$(
        impl From<Vec<$element>> for Numbers {
            fn from(values: Vec<$element>) -> Self {
                Self::$variant(values)
            }
        }
    )*};
}

numbers_from!(bool => Bools, u8 => Bytes, i64 => Integers, f32 => Floats);

/// An array of any shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NdArray {
    pub(crate) shape: Vec<usize>,
    pub(crate) numbers: Numbers,
}

impl NdArray {
    /// An array of `values` in row-major order.
    ///
    /// # Panics
    /// If they do not fill `shape`.
    pub fn new<T>(shape: &[usize], values: Vec<T>) -> Self
    where
        Numbers: From<Vec<T>>,
    {
        assert_eq!(shape.iter().product::<usize>(), values.len(), "the values must fill the shape {shape:?}");
        Self { shape: shape.to_vec(), numbers: values.into() }
    }

    /// An array of one axis.
    pub fn vector<T>(values: Vec<T>) -> Self
    where
        Numbers: From<Vec<T>>,
    {
        Self::new(&[values.len()], values)
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The values.
    pub fn numbers(&self) -> &Numbers {
        &self.numbers
    }

    /// The shape and the values.
    pub fn into_parts(self) -> (Vec<usize>, Numbers) {
        (self.shape, self.numbers)
    }

    /// The size of the first axis.
    pub fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    /// How many numbers a row holds.
    pub fn width(&self) -> usize {
        self.shape.iter().skip(1).product()
    }

    /// The values as floats. `name` is for the error, if one is not finite.
    pub fn floats(&self, name: &str) -> Result<Vec<f32>, String> {
        self.check_finite(name)?;
        Ok(match &self.numbers {
            Numbers::Bools(values) => values.iter().map(|&value| f32::from(value)).collect(),
            Numbers::Bytes(values) => values.iter().map(|&value| f32::from(value)).collect(),
            Numbers::Integers(values) => values.iter().map(|&value| value as f32).collect(),
            Numbers::Floats(values) => values.clone(),
        })
    }

    /// The values as whole numbers. `name` is for the error, if one is not whole.
    pub fn integers(&self, name: &str) -> Result<Vec<i64>, String> {
        if let Numbers::Integers(values) = &self.numbers {
            return Ok(values.clone());
        }
        let values = self.floats(name)?;
        match values.iter().position(|value| value.fract() != 0.0) {
            Some(at) => Err(format!("`{name}`, row {}: {} is not a whole number", at / self.width(), values[at])),
            None => Ok(values.into_iter().map(|value| value as i64).collect()),
        }
    }

    pub(crate) fn check_finite(&self, name: &str) -> Result<(), String> {
        let Numbers::Floats(values) = &self.numbers else { return Ok(()) };
        values.iter().position(|value| !value.is_finite()).map_or(Ok(()), |at| {
            Err(format!(
                "`{name}`, row {}: found {}; every value must be a finite 32-bit number",
                at / self.width(),
                values[at]
            ))
        })
    }

    /// The array with its first two axes as one, if it has two.
    pub fn merging_first_axes(mut self) -> Self {
        if let [first, second, ..] = self.shape[..] {
            self.shape.splice(..2, [first * second]);
        }
        self
    }

    /// The array with its axes in the order `axes`.
    pub fn permuted(&self, axes: &[usize]) -> Self {
        let shape: Vec<usize> = axes.iter().map(|&axis| self.shape[axis]).collect();
        let strides: Vec<usize> = axes.iter().map(|&axis| self.shape[axis + 1..].iter().product()).collect();
        fn copy<T: Copy>(from: &[T], shape: &[usize], strides: &[usize], into: &mut Vec<T>) {
            match shape {
                [] => into.push(from[0]),
                [size] => into.extend((0..*size).map(|at| from[at * strides[0]])),
                [size, rest @ ..] => {
                    (0..*size).for_each(|at| copy(&from[at * strides[0]..], rest, &strides[1..], into))
                }
            }
        }
        fn permute<T: Copy>(from: &[T], shape: &[usize], strides: &[usize]) -> Vec<T> {
            let mut into = Vec::with_capacity(from.len());
            if !from.is_empty() {
                copy(from, shape, strides, &mut into);
            }
            into
        }
        let numbers = match &self.numbers {
            Numbers::Bools(values) => permute(values, &shape, &strides).into(),
            Numbers::Bytes(values) => permute(values, &shape, &strides).into(),
            Numbers::Integers(values) => permute(values, &shape, &strides).into(),
            Numbers::Floats(values) => permute(values, &shape, &strides).into(),
        };
        Self { shape, numbers }
    }
}

/// Arrays by name. Names are not case-sensitive.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    /// An array that could not be read is an error only if something asks for it.
    pub(crate) by_name: BTreeMap<String, Result<NdArray, String>>,
}

impl Arrays {
    /// Adds or replaces an array.
    pub fn with(mut self, name: &str, array: NdArray) -> Self {
        self.by_name.insert(name.to_lowercase(), Ok(array));
        self
    }

    /// Whether there is an array of this name.
    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    /// The array of this name, if there is one.
    pub fn get(&self, name: &str) -> Result<Option<&NdArray>, String> {
        self.by_name.get(name).map(|array| array.as_ref().map_err(Clone::clone)).transpose()
    }

    /// Removes and returns an array that must be there.
    pub fn take(&mut self, name: &str) -> Result<NdArray, String> {
        self.by_name.remove(name).unwrap_or_else(|| Err(self.missing(name)))
    }

    pub(crate) fn missing(&self, name: &str) -> String {
        let names: Vec<&str> = self.by_name.keys().map(String::as_str).filter(|&other| other != "items").collect();
        format!("there is no array `{name}`; besides any `items`, there are [{}]", names.join(", "))
    }

    /// A one-axis array of whole numbers, if there is one.
    pub(crate) fn indices(&self, name: &str) -> Result<Option<Vec<i64>>, String> {
        match self.get(name)? {
            Some(array) if array.width() != 1 => {
                Err(format!("`{name}` has shape {:?}, but must have one axis", array.shape))
            }
            array => array.map(|array| array.integers(name)).transpose(),
        }
    }
}
