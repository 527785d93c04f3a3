//! What a plugin's meaning is written with. It reads like tensor code, and records IR.

mod context;
pub mod dense;
mod groups;
mod loops;
mod template;
mod tensor;
mod value;

pub use context::Context;
pub use groups::Groups;
pub use template::{Argument, Request, Template};
pub use tensor::Tensor;
pub(crate) use value::input_forms;
pub use value::{Structure, Value};
