//! Writes a frozen program as one ONNX file, in the forms that both ONNX Runtime and tract get right.

mod card;
mod emitter;
mod ops;
mod proto;
mod scan;
mod writer;

pub use card::{Card, FORMAT, Input, ModelError, Source};
pub use writer::{OUTPUT, write};
