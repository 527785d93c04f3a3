//! Type rules as data.

use std::fmt;

use crate::Type;

/// What a `where` clause asks of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    /// `a: real`: a tensor of reals.
    Real,
    /// `a: tensor`: one tensor of reals or probabilities.
    Tensor,
    /// `a: flat`: a tensor or a tuple of them.
    Flat,
    /// `a: class`: a distribution over classes.
    Class,
    /// `a: chance`: a distribution over classes, or one `bool`.
    Chance,
    /// `F: neighbours`: an ADT that offers this view.
    View(String),
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real => f.write_str("a tensor of reals"),
            Self::Tensor => f.write_str("a tensor of reals or probabilities"),
            Self::Flat => f.write_str("a tensor or a tuple of tensors"),
            Self::Class => f.write_str("a class"),
            Self::Chance => f.write_str("a class or a bool"),
            Self::View(view) => write!(f, "a structure that has `{view}`"),
        }
    }
}

/// A type rule, such as `((b, a) -> b, b) => F<a> -> b where F: order, a: flat`.
///
/// The types before `=>` are those of the argument programs. Single small letters stand for types,
/// and capitals for ADTs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The types of the argument programs.
    pub arguments: Vec<Type>,
    /// The type of the program that results.
    pub result: Type,
    /// The `where` clause, by variable.
    pub bounds: Vec<(String, Bound)>,
}
