//! The two ways in: searching for a program, and distilling one that is given.

use std::{sync::Arc, time::Instant};

use houdini_data::Score;
use houdini_lang::{Head, Language, Scope, Term, ir::Weights, lower};

use crate::{
    Deadline, Observer, Options, Outcome, Problem, SearchError, Stop, Trainer,
    candidate::Candidate,
    distil::Distiller,
    probe,
    race::Track,
    rank::{Ranker, Tier},
    run::Run,
    select::{GOOD, Judge},
    standings::Standings,
};

impl Options {
    /// Whether a search may try programs other than those that it lists.
    pub(crate) fn is_free(&self) -> bool {
        self.sketch.is_none() && self.language == Language::Full
    }

    fn deadline(&self) -> Deadline<'_> {
        Deadline { at: self.time.and_then(|time| Instant::now().checked_add(time)), interrupt: Some(&self.interrupt) }
    }
}

/// Finds the simplest program that is within noise of the best on validation data.
pub fn search(
    problem: Problem<'_>,
    options: &Options,
    trainer: &mut dyn Trainer,
    observer: &Observer<'_>,
) -> Result<Outcome, SearchError> {
    let deadline = options.deadline();
    let Problem { train, validation, .. } = problem;
    let registry = problem.scope.registry.restricted_to(options.language);
    let scope = Scope { registry: &registry, ..problem.scope };
    let modules =
        if options.is_free() { probe::shortlist(scope, train, options.seed, trainer) } else { scope.modules.to_vec() };
    let scope = Scope { modules: &modules, ..scope };
    let constant = Score::of_constant(train, validation);
    let judge = Judge::new(&constant, validation);
    let queue = Problem { scope, ..problem }.queue(options.sketch.as_ref())?;
    let track = Track { train, validation, judge: &judge, trainer, observer };
    let mut run = Run::new(queue, track, Standings::new(&judge, options.target_error), scope, options);
    let stop = run.explore(deadline);

    let Run { standings, mut track, mut queue, .. } = run;
    let winner =
        standings.winner().map_err(|error| if deadline.is_interrupted() { SearchError::Interrupted } else { error })?;
    let has_learned_numbers =
        winner.term.nodes().iter().any(|node| node.fresh && matches!(node.head, Head::Formula(_)));
    let mut distiller = Distiller { scope, ranker: &mut queue.ranker, track: &mut track, seed: options.seed, deadline };
    let settled = has_learned_numbers.then(|| distiller.settle(winner)).flatten();
    let winner = settled.as_ref().unwrap_or(winner);
    let (found, may_go_on) = (winner.best.as_ref().ok_or(SearchError::NoTime)?, stop != Stop::TargetReached);
    let smooths = standings.unexplained() > GOOD && winner.tier == Tier::Light && options.language == Language::Full;
    let smoothed = (smooths && may_go_on).then(|| track.smooth(winner, found, options.seed, deadline)).flatten();
    let best = smoothed.as_ref().unwrap_or(found);
    let refits = may_go_on && standings.needs_data(validation);
    let refitted = refits.then(|| track.refit(winner, best, options.seed, deadline)).flatten();
    let mut outcome = outcome(&standings, winner, &constant, stop);
    (outcome.ranking[0].validation, outcome.refitted) = (best.score.metrics, refitted.is_some());
    Ok(Outcome { weights: refitted.unwrap_or_else(|| best.weights.clone()), ..outcome })
}

/// Puts formulas in place of the small library modules of `program`, wherever validation is then no worse.
///
/// The winner is the result, or else `program` as it was. The ranking has both.
pub fn distil(
    problem: Problem<'_>,
    program: Arc<Term>,
    options: &Options,
    trainer: &mut dyn Trainer,
    observer: &Observer<'_>,
) -> Result<Outcome, SearchError> {
    let Problem { scope, train, validation, .. } = problem;
    let failed = |cause: String| SearchError::AllFailed(program.to_string(), cause);
    let constant = Score::of_constant(train, validation);
    let judge = Judge::new(&constant, validation);
    let mut track = Track { train, validation, judge: &judge, trainer, observer };
    let mut ranker = Ranker::new(scope, program.ty.clone(), &[]);
    let lowered = lower(&program, &scope).map_err(|error| failed(error.to_string()))?;
    let mut teacher = Candidate::holding(ranker.rank(&program), lowered, Weights::new());
    track.score(&mut [&mut teacher]);
    if let Some(failure) = teacher.failure {
        return Err(failed(failure.0));
    }
    let is_module = |node: &Term| matches!(node.head, Head::Library(_));
    // A stored step was trained inside its loop, just as a fresh one would be.
    teacher.recurrence = ranker.recurrence(&program, false, &is_module);
    let mut distiller =
        Distiller { scope, ranker: &mut ranker, track: &mut track, seed: options.seed, deadline: options.deadline() };
    let (pupil, mut standings) = (distiller.distil(&teacher, &is_module), Standings::new(&judge, None));
    let (winner, others) = match pupil {
        Some(pupil) => (pupil, vec![teacher]),
        None => (teacher, Vec::new()),
    };
    standings.add(others);
    Ok(outcome(&standings, &winner, &constant, Stop::Exhausted))
}

fn outcome(standings: &Standings<'_>, winner: &Candidate, constant: &Score, stop: Stop) -> Outcome {
    Outcome {
        term: winner.term.clone(),
        lowered: winner.lowered.clone(),
        weights: winner.best.as_ref().map(|best| best.weights.clone()).unwrap_or_default(),
        refitted: false,
        ranking: standings.ranking(winner),
        front: standings.front(),
        constant: constant.metrics,
        stop,
        failures: standings.failures.clone(),
    }
}
