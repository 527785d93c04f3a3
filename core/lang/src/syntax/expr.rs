//! Programs as written, before types are inferred.

use std::{fmt, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Formula, Type, types::comma_separated};

/// The combinator that `f |> g` stands for.
pub const COMPOSE: &str = "compose";

/// A first argument that is not a program, as in `zeros(1)` and `repeat(size, f)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    /// A whole number.
    Number(usize),
    /// Any other number, as the bits of an `f32`. See [`Literal::from`].
    Decimal(u32),
    /// The word `size`: the number of elements in the structure at hand.
    Size,
}

impl Literal {
    /// The number that it is, if it is one.
    pub fn value(self) -> Option<f32> {
        match self {
            Self::Number(number) => Some(number as f32),
            Self::Decimal(bits) => Some(f32::from_bits(bits)),
            Self::Size => None,
        }
    }
}

impl From<f32> for Literal {
    fn from(value: f32) -> Self {
        if (value as u32) as f32 == value { Self::Number(value as usize) } else { Self::Decimal(value.to_bits()) }
    }
}

/// What stands at the root of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// `?`, for a search to fill.
    Hole,
    /// `lib.NAME`, a frozen module.
    Library(String),
    /// `~lib.NAME`, a copy of that module which goes on training.
    Tuned(String),
    /// A combinator, a primitive or a fresh module.
    Operator(String, Option<Literal>),
    /// A function or a constant that is written out.
    Formula(Arc<Formula>),
}

impl From<Formula> for Head {
    fn from(formula: Formula) -> Self {
        Self::Formula(formula.into())
    }
}

impl Head {
    /// The library module that it is, or is a copy of.
    pub fn module(&self) -> Option<&String> {
        if let Self::Library(name) | Self::Tuned(name) = self { Some(name) } else { None }
    }

    /// Whether this joins two stages of a pipeline.
    pub fn is_pipe(&self) -> bool {
        matches!(self, Self::Operator(name, None) if name == COMPOSE)
    }
}

/// A node of an untyped program.
#[derive(Clone, Debug)]
pub struct Expr {
    /// What the node is.
    pub head: Head,
    /// The output type, where the text states it: `cnn<bool>`.
    pub output: Option<Type>,
    /// The argument programs.
    pub arguments: Vec<Expr>,
    /// Where the node stands in the text.
    pub span: Range<usize>,
}

impl From<Head> for Expr {
    fn from(head: Head) -> Self {
        Self::new(head, [])
    }
}

impl Expr {
    /// A node that comes from no text.
    pub fn new(head: Head, arguments: impl Into<Vec<Expr>>) -> Self {
        Self { head, output: None, arguments: arguments.into(), span: 0..0 }
    }

    /// A use of the operator `name`, with no literal.
    pub fn call(name: &str, arguments: impl Into<Vec<Expr>>) -> Self {
        Self::new(Head::Operator(name.into(), None), arguments)
    }

    /// Every node, in the order of the text.
    pub fn nodes(&self) -> Vec<&Expr> {
        std::iter::once(self).chain(self.arguments.iter().flat_map(Self::nodes)).collect()
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (true, None, [first, second]) = (self.head.is_pipe(), &self.output, &self.arguments[..]) {
            return write!(f, "{first} |> {second}");
        }
        let mut arguments: Vec<String> = self.arguments.iter().map(Expr::to_string).collect();
        match &self.head {
            Head::Hole => f.write_str("?")?,
            Head::Library(name) => write!(f, "lib.{name}")?,
            Head::Tuned(name) => write!(f, "~lib.{name}")?,
            Head::Formula(formula) => formula.fmt(f)?,
            Head::Operator(name, literal) => {
                f.write_str(name)?;
                // A bare number in first place would be read as a literal.
                if let (None, Some(first)) = (literal, arguments.first_mut())
                    && first.parse::<f32>().is_ok()
                {
                    *first = format!("{{{first}}}");
                }
                if let Some(literal) = literal {
                    arguments.insert(0, literal.value().map_or("size".into(), |value| value.to_string()));
                }
            }
        }
        if let Some(output) = &self.output {
            write!(f, "<{output}>")?;
        }
        if arguments.is_empty() { Ok(()) } else { write!(f, "({})", comma_separated(&arguments)) }
    }
}

/// A parsed program, perhaps with holes, and the text that its spans refer to.
#[derive(Clone, Debug)]
pub struct Program {
    /// The text as it was given.
    pub text: String,
    /// The root node.
    pub root: Expr,
}

impl From<Expr> for Program {
    fn from(root: Expr) -> Self {
        Self { text: root.to_string(), root }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}
