//! Search: enumerate typed programs, race them, and select on validation data.
//!
//! Training itself is behind [`Trainer`], so this crate links nothing native.

mod abstraction;
mod bounds;
mod candidate;
mod distil;
mod grammar;
mod guide;
mod job;
mod lab;
mod laws;
mod likelihood;
mod options;
mod outcome;
mod plan;
mod probe;
mod problem;
mod profile;
mod queue;
mod race;
mod rank;
mod refit;
mod rules;
mod run;
mod search;
mod select;
mod space;
mod standings;
mod strategy;
mod symbolic;
mod trainer;
mod vary;

pub use abstraction::{Abstraction, abstractions, expanded};
pub use grammar::{Grammar, Production};
#[doc(hidden)]
pub use inventory;
pub use job::{Job, Recipe};
pub use lab::{Lab, Probed};
pub use options::{Event, Observer, Options, Rules};
pub use outcome::{Outcome, SearchError, Stop, Tried};
pub use plan::Plan;
pub use problem::{Problem, Winner};
pub use profile::Profile;
pub use search::{distil, search};
pub use space::{Space, TooMany, count_untyped};
pub use strategy::Strategy;
pub use trainer::{Budget, Checkpoints, Deadline, Failure, Tap, Trainer};
