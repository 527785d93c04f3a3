//! What is known of a value before it is computed.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::types::comma_separated;

/// The size of an axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Dim {
    /// Known when the graph is built.
    Fixed(usize),
    /// Known only from the data. Axes with the same symbol have the same size.
    Symbol(Arc<str>),
}

/// What a value is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// `f32`.
    Float,
    /// `i64`.
    Index,
    /// Truth values.
    Mask,
    /// A layer of structure, which tables are asked of. Its axes are `[structures, elements]`.
    Structure,
    /// A loop or a call, which has no value of its own.
    Control,
}

/// A value's kind and shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Form {
    /// What it is made of.
    pub kind: Kind,
    /// Its axes.
    pub dims: Vec<Dim>,
}

impl Form {
    pub(crate) fn new(kind: Kind, leading: &[Dim], fixed: &[usize]) -> Self {
        Self { kind, dims: leading.iter().cloned().chain(fixed.iter().map(|&size| Dim::Fixed(size))).collect() }
    }

    /// The sizes of the axes from `axis` on, if all of them are fixed.
    pub fn fixed_from(&self, axis: usize) -> Option<Vec<usize>> {
        let fixed = |dim: &Dim| if let Dim::Fixed(size) = dim { Some(*size) } else { None };
        self.dims.get(axis..)?.iter().map(fixed).collect()
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(size) => size.fmt(f),
            Self::Symbol(name) => name.fmt(f),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}[{}]", self.kind, comma_separated(&self.dims))
    }
}
