//! Plugins: what they are, the set that is in force, and how they cross into a shared library.

mod adt;
mod error;
mod guard;
mod load;
mod operator;
mod registry;
mod setting;
mod view;
mod wire;

pub use adt::{Adt, ArrayRole, ArraySpec, Example};
pub use error::PluginError;
pub use operator::{Law, LiteralKind, Operator, OperatorKind};
pub use registry::{Language, Origin, Plugin, Registration, Registry};
pub use setting::{Choice, Choices, Setting, SettingValue};
pub use view::{ELEMENTS, Grouping, NEIGHBOURS, ORDER, Plain, View};
pub use wire::ABI;
