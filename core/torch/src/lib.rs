//! The libtorch back end: it interprets the IR, trains jobs, and keeps frozen prefixes.
//!
//! This is the only crate that depends on `tch`.

mod adam;
mod backend;
mod cache;
mod calibrate;
mod convert;
mod feed;
mod interpreter;
mod loss;
mod machine;
mod ops;
mod scales;
mod train;
mod warp;
mod watch;
mod workers;

pub use backend::Torch;
pub use machine::{Device, DeviceError, LIBTORCH, Settings};
