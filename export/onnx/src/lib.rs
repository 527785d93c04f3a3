//! Writes a frozen program as one ONNX file, in the forms that both ONNX Runtime and tract get right.

mod emitter;
mod encoder;
mod grouped;
mod import;
mod indices;
mod inputs;
mod layouts;
mod ops;
mod proto;
mod prune;
mod quantise;
mod reduce;
mod scan;
mod totals;
mod views;
mod writer;

pub use encoder::standalone;
pub use import::{Imported, Preparation, import};
pub use quantise::with_int8_weights;
pub use writer::Export;
