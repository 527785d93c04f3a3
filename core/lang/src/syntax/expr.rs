//! Programs as written, before types are inferred.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{Type, types::comma_separated};

/// The combinator that `f |> g` stands for.
pub const COMPOSE: &str = "compose";

/// A first argument that is not a program, as in `zeros(1)` and `repeat(size, f)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Literal {
    /// A whole number.
    Number(usize),
    /// The word `size`: the number of elements in the structure at hand.
    Size,
}

/// What stands at the root of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// `?`, for a search to fill.
    Hole,
    /// `lib.NAME`, a frozen module.
    Library(String),
    /// A combinator, a primitive or a fresh module.
    Operator(String, Option<Literal>),
}

impl Head {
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

impl Expr {
    /// The name of each library module in it.
    pub fn library_names(&self) -> Vec<&str> {
        match &self.head {
            Head::Library(name) => vec![name],
            _ => self.arguments.iter().flat_map(Self::library_names).collect(),
        }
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
            Head::Operator(name, literal) => {
                f.write_str(name)?;
                match literal {
                    Some(Literal::Number(number)) => arguments.insert(0, number.to_string()),
                    Some(Literal::Size) => arguments.insert(0, "size".into()),
                    None => {}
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

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.fmt(f)
    }
}
