//! Where candidates train, and how their progress outlives a process.
//!
//! An [`Executor`] hands each round of a search to a local [`Trainer`](houdini_search::Trainer), or to a [`Cluster`]
//! of workers that each [`serve`] a queue in a shared folder with such a trainer. A [`Journal`] keeps every job as it
//! trains. A search is deterministic, so running it again with the same journal skips all that was done.

mod cluster;
mod executor;
mod fleet;
mod journal;
mod queue;
mod slurm;
mod wire;
mod worker;

pub use cluster::Cluster;
pub use executor::Executor;
pub use journal::Journal;
pub use slurm::{ClusterError, Slurm};
pub use wire::digest;
pub use worker::serve;
