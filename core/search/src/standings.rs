//! The candidates that have been tried, and which of them wins.

use houdini_data::{Examples, Score};
use houdini_lang::Head;

use crate::{
    SearchError, Tried,
    candidate::{Candidate, Checkpoint},
    rank::Tier,
    select::{EXACT, GOOD, Judge},
};

/// Against a program that is exact but for the rounding of its data, a small error is no tie.
const ROUNDED: f64 = 100.0 * EXACT;
/// A module is of use in a program that leaves less than this share of a constant's loss.
const OF_USE: f64 = 0.9;
/// What a unit of complexity is worth, in the logarithm of the loss, among programs that are yet to be fine-tuned.
const PRICE_OF_COMPLEXITY: f64 = 0.1;

pub(crate) struct Standings<'a> {
    judge: &'a Judge,
    target_error: Option<f64>,
    /// Those with a score, the lowest loss first.
    scored: Vec<Candidate>,
    /// The programs that failed, each with the cause.
    pub failures: Vec<(String, String)>,
}

impl<'a> Standings<'a> {
    pub fn new(judge: &'a Judge, target_error: Option<f64>) -> Self {
        Self { judge, target_error, scored: Vec::new(), failures: Vec::new() }
    }

    pub fn add(&mut self, candidates: Vec<Candidate>) {
        for candidate in candidates {
            if let Some(failure) = &candidate.failure {
                self.failures.push((candidate.term.to_string(), failure.to_string()));
            }
            if candidate.best.is_some() {
                // A probe of the same program makes way.
                self.scored.retain(|it| {
                    it.term != candidate.term || it.finished && it.tier != Tier::Frozen || it.loss() < candidate.loss()
                });
                self.scored.push(candidate);
            }
        }
        self.scored.sort_by(|a, b| a.loss().total_cmp(&b.loss()));
    }

    /// Gives the program with this text better weights.
    pub fn improve(&mut self, program: &str, better: Checkpoint) {
        if let Some(at) = self.scored.iter().position(|candidate| candidate.term.to_string() == program) {
            let mut candidate = self.scored.remove(at);
            candidate.steps += better.steps;
            candidate.curve.push((candidate.steps, better.score.metrics.headline()));
            self.add(vec![Candidate { best: Some(better), finished: true, ..candidate }]);
        }
    }

    /// The candidate with the lowest loss that was not built to fit the data.
    pub fn leader(&self) -> Option<&Candidate> {
        self.scored.iter().find(|candidate| !candidate.is_rule)
    }

    /// The candidates that make use of a library module, those that gain most for their complexity first.
    pub fn reusers(&self) -> impl Iterator<Item = &Candidate> {
        let reuses = |candidate: &&Candidate| {
            let is_of_use = !candidate.is_rule && self.judge.unexplained(candidate.loss()) < OF_USE;
            is_of_use && candidate.term.nodes().iter().any(|node| matches!(node.head, Head::Library(_)))
        };
        let merit = |candidate: &Candidate| candidate.loss().ln() + PRICE_OF_COMPLEXITY * candidate.complexity;
        let mut reusers: Vec<&Candidate> = self.scored.iter().filter(reuses).collect();
        reusers.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        reusers.into_iter()
    }

    /// Whether the examples that were set aside are worth training on: if they hold whole sources, or much is left unexplained.
    pub fn needs_data(&self, validation: &Examples) -> bool {
        validation.effective_groups().is_some() || self.unexplained() > GOOD
    }

    /// The score with the lowest loss.
    pub fn best(&self) -> Option<&Score> {
        self.scored.first()?.score()
    }

    /// The share of the constant predictor's loss that the best score leaves.
    pub fn unexplained(&self) -> f64 {
        self.best().map_or(f64::INFINITY, |best| self.judge.unexplained(best.loss()))
    }

    pub fn target_is_met(&self) -> bool {
        self.scored.iter().any(|candidate| self.meets_target(candidate))
    }

    fn meets_target(&self, candidate: &Candidate) -> bool {
        self.target_error.zip(candidate.score()).is_some_and(|(target, score)| score.metrics.headline() <= target)
    }

    /// The simplest program that is within noise of the best, among those that meet the target if any does.
    pub fn winner(&self) -> Result<&Candidate, SearchError> {
        let target_is_met = self.target_is_met();
        let lowest = self.best().map_or(f64::INFINITY, Score::loss);
        let may_tie = |candidate: &Candidate| {
            (self.unexplained() > ROUNDED || self.judge.unexplained(candidate.loss()) <= 10.0 * ROUNDED)
                && (!candidate.is_rule || self.judge.lets_tie(candidate, lowest))
        };
        // One that left its race early is only part trained, and wins only by leading.
        let is_eligible = |(rank, candidate): &(usize, &Candidate)| {
            if target_is_met {
                self.meets_target(candidate)
            } else {
                candidate.finished && may_tie(candidate) || *rank == 0
            }
        };
        let eligible: Vec<&Candidate> =
            self.scored.iter().enumerate().filter(is_eligible).map(|(_, candidate)| candidate).collect();
        match (self.judge.prefer(&eligible, 1.0), self.failures.first()) {
            (Some(position), _) => Ok(eligible[position]),
            (None, Some((program, cause))) => Err(SearchError::AllFailed(program.clone(), cause.clone())),
            (None, None) => Err(SearchError::NoTime),
        }
    }

    /// The winner, and then the rest by loss.
    pub fn ranking(&self, winner: &Candidate) -> Vec<Tried> {
        let rest = self.scored.iter().filter(|candidate| !std::ptr::eq(*candidate, winner));
        std::iter::once(winner).chain(rest).map(describe).collect()
    }

    /// The programs that no smaller one does as well as, smallest first.
    pub fn front(&self) -> Vec<Tried> {
        let mut front: Vec<Tried> = Vec::new();
        for candidate in &self.scored {
            if front.first().is_none_or(|smallest| candidate.term.size() < smallest.size) {
                front.insert(0, describe(candidate));
            }
        }
        front
    }
}

fn describe(candidate: &Candidate) -> Tried {
    Tried {
        program: candidate.term.to_string(),
        size: candidate.term.size(),
        steps: candidate.steps,
        finished: candidate.finished,
        curve: candidate.curve.clone(),
        validation: candidate.score().map(|score| score.metrics).unwrap_or_default(),
    }
}
