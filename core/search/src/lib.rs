//! Search: enumerate typed programs, race them, and select on validation data.
//!
//! Training itself is behind [`Trainer`], so this crate links nothing native.

mod candidate;
mod distil;
mod grammar;
mod job;
mod laws;
mod likelihood;
mod options;
mod outcome;
mod probe;
mod problem;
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
mod symbolic;
mod trainer;
mod vary;

pub use grammar::{Grammar, Production};
pub use job::{Job, Recipe};
pub use options::{Event, Observer, Options, Rules};
pub use outcome::{Outcome, SearchError, Stop, Tried};
pub use problem::Problem;
pub use search::{distil, search};
pub use space::{Space, TooMany, count_untyped};
pub use trainer::{Budget, Deadline, Failure, Tap, Trainer};
