//! The intermediate representation: a closed set of tensor operations in SSA form.
//!
//! Every plugin states its meaning by emitting it, and every back end reads nothing else. A node's
//! shape is checked as it is added, so a [`Graph`] that exists is well formed.
//!
//! Loops have no nested bodies. A node is inside a loop exactly when it depends on one of that loop's
//! [`Op::Step`] values, so whatever does not change between steps is outside by construction.

mod affine;
mod analysis;
mod array;
mod dependence;
mod encoder;
mod form;
mod graph;
mod op;
mod simplify;
mod verify;

pub use affine::Affine;
pub use analysis::Traits;
pub use array::{Array, Weights};
pub use encoder::{Blob, Encoder};
pub use form::{Dim, Form, Kind};
pub use graph::{Graph, Id, IrError, Node};
pub use op::{Binary, Calibration, Init, Layout, NO_LIMIT, Op, Reduction, Side, Table, Unary};

/// The version of the serialised IR. It goes up when an op is added or changed.
pub const VERSION: u32 = 2;
