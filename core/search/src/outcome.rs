//! What a search returns.

use std::{fmt, sync::Arc};

use houdini_data::Metrics;
use houdini_lang::{Diagnostic, Lowered, Term, Type, ir::Weights};
use serde::{Deserialize, Serialize};

use crate::Profile;

/// Why a search gave no program.
#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    /// The sketch does not have the task's type.
    #[error("the sketch is not a {0}: {1}")]
    Sketch(Type, Diagnostic),
    /// The sketch calls an abstraction wrongly, or the constraints do not suit the task.
    #[error("{0}")]
    Request(String),
    /// The language has no program of the task's type.
    #[error("no program has type {0}; `houdini plugins` lists what programs are made of")]
    NoProgram(Type),
    /// Every candidate failed.
    #[error("every candidate failed; the first, {0}, because {1}")]
    AllFailed(String, String),
    /// The time limit passed before any candidate was scored.
    #[error("the time ran out before any program was scored; allow more with --time")]
    NoTime,
    /// It was interrupted before any candidate was scored.
    #[error("interrupted before any program was scored")]
    Interrupted,
}

/// Why a search stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The winner leaves almost nothing unexplained.
    Solved,
    /// The winner meets the target error.
    TargetReached,
    /// Further programs brought no gain beyond noise.
    LevelledOff,
    /// Every program was tried.
    Exhausted,
    /// As many programs were trained as were allowed.
    Candidates,
    /// The time ran out.
    Time,
    /// It was interrupted.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Solved => "little error was left",
            Self::TargetReached => "the target error was reached",
            Self::LevelledOff => "gains levelled off",
            Self::Exhausted => "every program was tried",
            Self::Candidates => "the limit on candidates was reached",
            Self::Time => "the time ran out",
            Self::Interrupted => "it was interrupted",
        })
    }
}

/// A program that was scored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tried {
    /// Its text.
    pub program: String,
    /// Its number of nodes.
    pub size: usize,
    /// How long it trained.
    pub steps: usize,
    /// Whether it trained to the end, or left the race early.
    pub finished: bool,
    /// Its best metrics on validation data.
    pub validation: Metrics,
    /// Its RMSE or share of errors there, by the steps that it had trained for.
    pub curve: Vec<(usize, f64)>,
}

/// The result of a search.
#[derive(Debug)]
pub struct Outcome {
    /// The winning program.
    pub term: Arc<Term>,
    /// Its IR.
    pub lowered: Lowered,
    /// Its trained weights.
    pub weights: Weights,
    /// Whether, once chosen, it went on to train on the validation examples too. Its scores are from before.
    pub refitted: bool,
    /// Every program that was scored: the winner, then the rest by validation loss.
    pub ranking: Vec<Tried>,
    /// The programs that no smaller one does as well as, smallest first.
    pub front: Vec<Tried>,
    /// The programs that failed, each with the cause.
    pub failures: Vec<(String, String)>,
    /// The validation metrics of always predicting the mean.
    pub constant: Metrics,
    /// How many programs were trained, however briefly.
    pub trained: usize,
    /// What the task's data looks like, for the guide of later searches.
    pub profile: Profile,
    /// Why the search stopped.
    pub stop: Stop,
}
