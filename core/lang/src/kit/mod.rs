//! What a plugin's meaning is written with. It reads like tensor code, and records IR.

mod context;
mod groups;
mod tensor;
mod value;

pub use context::{Argument, Context, Request, Template};
pub use groups::Groups;
pub use tensor::Tensor;
pub(crate) use value::input_forms;
pub use value::{Structure, Value};
