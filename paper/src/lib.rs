//! The experiments of the HOUDINI paper (Valkov et al., 2018): its data sets and its task sequences.
//!
//! This crate only makes ordinary tasks. Search and training know nothing of it.

mod corpus;
mod curves;
mod download;
mod generate;
mod sequence;
mod sources {
    pub mod gtsrb;
    pub mod idx;
    pub mod norb;
}
mod spec;

pub use corpus::{Corpus, Images, Source};
pub use curves::{Curve, draw_curves};
pub use download::{RemoteFile, download};
pub use generate::counting_lists;
pub use sequence::Sequence;
pub use spec::{Generated, Goal, Sizes, TaskSpec};
