//! Data for houdini: arrays, pools of items, splits, batches and metrics.
//!
//! A [`Dataset`] is a [`Pool`] of distinct items, the item at each position, and the layers of
//! structure that group positions into examples. [`Examples`] is a cheap selection from one.

mod arrays;
mod batch;
mod constraints;
mod dataset;
mod error;
mod examples;
mod instance;
mod join;
mod layer;
mod metrics;
mod npy;
pub mod packed;
mod pool;
mod predictions;
mod schema;
mod share;
mod split;
mod tables;
mod targets;
mod task;

pub use arrays::{Arrays, NdArray, Numbers};
pub use batch::Batch;
pub use constraints::Constraints;
pub use dataset::{Dataset, Expected, Names};
pub use error::DataError;
pub use examples::Examples;
pub use instance::Instance;
pub use metrics::{Metric, Metrics, Score};
pub use pool::Pool;
pub use predictions::Predictions;
pub use schema::{Columns, Feature, Missing, Picture, Schema};
pub use targets::Targets;
pub use task::{Splits, Task};
