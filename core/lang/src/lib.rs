//! The language of houdini: types, programs, the IR that gives them meaning, and the plugin API.
//!
//! This crate links nothing native. A plugin needs no other.
//!
//! ```
//! use houdini_lang::{Context, Operator, Plugin, Registry, Scope, Value, check};
//!
//! fn double(cx: &Context) -> Value {
//!     (cx.input(0).tensor() * 2.0).into()
//! }
//!
//! let mut registry = Registry::default();
//! registry.add(Plugin::from(Operator::primitive("double", "a -> a where a: real", double)))?;
//! let goal = "real[3] -> real[3]".parse()?;
//! let program = check(&"double".parse()?, Some(&goal), &Scope::new(&registry, &[]))?;
//! assert_eq!(program.ty, goal);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adt;
mod check;
pub mod ir;
mod kit;
mod lower;
mod module;
mod operator;
mod registry;
mod signature;
mod syntax;
mod term;
mod types;
mod unify;

pub use adt::{Adt, ArrayRole, ArraySpec, ELEMENTS, Example, Grouping, View};
pub use check::check;
#[doc(hidden)]
pub use inventory;
pub use kit::{Argument, Context, Groups, Request, Structure, Template, Tensor, Value};
pub use lower::{FreshModule, LowerError, Lowered, lower};
pub use module::Module;
pub use operator::{Law, LiteralKind, Operator, OperatorKind};
pub use registry::{Language, Plugin, Registration, Registry, RegistryError, Scope};
pub use signature::{Bound, Signature};
pub use syntax::{COMPOSE, Diagnostic, Expr, Head, Literal, Program};
pub use term::Term;
pub use types::{Atom, Type};
pub use unify::Unifier;
