//! The text of programs and types.

mod diagnostic;
mod expr;
mod parse;

pub use diagnostic::Diagnostic;
pub use expr::{COMPOSE, Expr, Head, Literal, Program};
