//! Search: enumerate typed programs, race them, and select on validation data.
//!
//! Training itself is behind [`Trainer`], so this crate links nothing native.

mod candidate;
mod grammar;
mod job;
mod laws;
mod options;
mod outcome;
mod problem;
mod queue;
mod race;
mod refit;
mod search;
mod select;
mod space;
mod standings;
mod trainer;
mod vary;

pub use grammar::{Grammar, Production};
pub use job::{Job, Recipe};
pub use options::{Event, Observer, Options};
pub use outcome::{Outcome, SearchError, Stop, Tried};
pub use problem::Problem;
pub use search::search;
pub use space::{Space, TooMany, count_untyped};
pub use trainer::{Budget, Deadline, Failure, Trainer};
