//! How a search is steered, and how it reports progress.

use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use houdini_data::Metrics;
use houdini_lang::{Language, Program, Term, ir::Weights};

use crate::Strategy;

/// What part formulas play in a search in the full language.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// They compete with neural modules, and replace those of the winner where they do as well.
    #[default]
    Compete,
    /// Only a sketch can bring them in.
    Never,
    /// No module is tried, not even from the library.
    Only,
}

/// The settings of a search. The defaults suit most tasks.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Decides the validation split, the initial weights and the batches.
    pub seed: u64,
    /// Which operators may be used.
    pub language: Language,
    /// How programs are looked for.
    pub strategy: Strategy,
    /// Whether the abstractions that earlier winners share go unused.
    pub ignores_abstractions: bool,
    /// Whether programs come in the order of their complexity alone, with no learned guide.
    pub ignores_guide: bool,
    /// What part formulas play.
    pub rules: Rules,
    /// How long the search may go on. Without it, the search stops when gains level off.
    pub time: Option<Duration>,
    /// Only programs that fill in this one's holes are tried.
    pub sketch: Option<Program>,
    /// The length of each candidate's training schedule, in place of one chosen from the data.
    pub steps: Option<usize>,
    /// How many programs may be trained.
    pub candidates: Option<usize>,
    /// Whether every candidate trains to the end, with no race.
    pub trains_all: bool,
    /// The search stops once the validation RMSE, or share of errors, is at most this.
    pub target_error: Option<f64>,
    /// Where fresh modules start, in place of random weights, wherever a name and shape match.
    pub initial_weights: Weights,
    /// Setting this, from any thread, ends the search with the best program so far.
    pub interrupt: Arc<AtomicBool>,
}

/// Something that happened in a search.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A round of a race begins.
    Round {
        /// How many candidates are in it.
        candidates: usize,
        /// How many steps they will take in all.
        steps: usize,
    },
    /// A candidate took this many training steps, or was found to have taken them before.
    Steps(usize),
    /// Something happened that the user should know of, such as a lost job.
    Notice(&'a str),
    /// A candidate was scored.
    Scored {
        /// The candidate.
        program: &'a Term,
        /// How long it has trained.
        steps: usize,
        /// Its metrics now.
        validation: Metrics,
    },
}

/// Is told of each [`Event`], from any thread.
pub type Observer<'a> = dyn Fn(Event<'_>) + Sync + 'a;
