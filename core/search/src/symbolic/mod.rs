//! The search for exact rules: formulas, and operators over structure that take formulas as their steps.
//!
//! It works on columns, which are one number for each example or element of a small sample. Columns are built bottom-up
//! from the features, and those that come out equal are merged. The best are then fitted on a larger sample.

mod bank;
mod factors;
mod fit;
mod kit;
mod machine;
mod regression;
mod sample;
mod scout;
mod stages;
mod study;
mod tidy;
mod tree;
mod write;

pub(crate) use kit::Kit;
pub(crate) use regression::{agreement, coefficients, explained};
pub(crate) use sample::{Leaf, Sample};
pub(crate) use study::{Effort, Findings, study};
pub(crate) use tidy::{roundings, tidied};
pub(crate) use tree::Tree;
pub(crate) use write::{Writer, each, part_of, pipe};
