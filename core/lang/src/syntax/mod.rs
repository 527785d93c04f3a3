//! The text of programs and types.

mod diagnostic;
mod expr;
mod formula;
mod parse;
mod parse_formula;

pub use diagnostic::Diagnostic;
pub use expr::{COMPOSE, Expr, Head, Literal, Program};
pub use formula::{Column, FeatureNames, Formula, Part};
