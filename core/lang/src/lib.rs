//! The language of houdini: types, programs, the IR that gives them meaning, and the plugin API.
//!
//! This crate links nothing native. A plugin needs no other: it builds an [`Adt`] or an [`Operator`], and
//! hands it to [`register!`].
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

mod check;
mod inline;
pub mod ir;
mod kit;
pub mod limits;
mod lower;
mod module;
mod plugin;
mod scope;
mod signature;
mod syntax;
mod term;
mod types;
mod unify;

pub use check::{check, rule_of};
#[doc(hidden)]
pub use inventory;
pub use kit::{Argument, Context, Groups, Request, Structure, Template, Tensor, Value, dense};
pub use lower::{FreshModule, LowerError, Lowered, Site, lower, template_of};
pub use module::Module;
pub use plugin::{
    ABI, Adt, ArrayRole, ArraySpec, Choice, Choices, ELEMENTS, Example, Grouping, Language, Law, LiteralKind,
    NEIGHBOURS, ORDER, Operator, OperatorKind, Origin, Plain, Plugin, PluginError, Registration, Registry, Setting,
    SettingValue, View,
};
pub use scope::Scope;
pub use signature::{Bound, Signature};
pub use syntax::{COMPOSE, Column, Diagnostic, Expr, FeatureNames, Formula, Head, Literal, Part, Program};
pub use term::Term;
pub use types::{Atom, Type};
pub use unify::Unifier;
