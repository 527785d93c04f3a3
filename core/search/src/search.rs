//! The two ways in: searching for a program, and distilling one that is given.

use std::{sync::Arc, time::Instant};

use houdini_data::Score;
use houdini_lang::{Head, Language, Program, Scope, Term, ir::Weights, lower};

use crate::{
    Abstraction, Deadline, Lab, Observer, Options, Outcome, Problem, Profile, SearchError, Stop, Trainer, abstractions,
    bounds::bounded,
    candidate::Candidate,
    distil::Distiller,
    expanded,
    guide::Guide,
    probe,
    profile::Profiler,
    race::Track,
    rank::{Ranker, Tier},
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
    let Problem { train, validation, winners, constraints, .. } = problem;
    let registry = problem.scope.registry.restricted_to(options.language);
    constraints.check(&problem.goal(), &registry).map_err(SearchError::Request)?;
    let (scope, is_full) = (Scope { registry: &registry, ..problem.scope }, options.language == Language::Full);
    let modules =
        if options.is_free() { probe::shortlist(scope, train, options.seed, trainer) } else { scope.modules.to_vec() };
    let (whole_scope, scope) = (problem.scope, Scope { modules: &modules, ..scope });
    let constant = Score::of_constant(train, validation);
    let judge = Judge::new(&constant, validation);

    let mut learned = abstractions(&winners.iter().map(|winner| winner.program.root.clone()).collect::<Vec<_>>());
    learned.retain(|abstraction| registry.operator(&abstraction.name, None).is_none());
    let sketch = options.sketch.as_ref().map(|sketch| written_out(sketch, &learned)).transpose()?;
    learned.retain(|_| is_full && !options.ignores_abstractions);
    let mut profiler = is_full.then(|| Profiler::new(scope, train, options.seed, trainer)).flatten();
    let profile = profiler.as_ref().map(Profiler::of_targets).unwrap_or_default();
    let guide = profiler.as_mut().filter(|_| !options.ignores_guide);
    let guide = guide.and_then(|profiler| Guide::learn(profiler, &profile, winners, scope, options.seed, trainer));

    let problem = Problem { scope, ..problem };
    let queue = problem.queue(sketch.as_ref(), &learned, guide)?;
    let mut lab =
        Lab::new(problem, queue, Track { train, validation, judge: &judge, trainer, observer }, options, deadline);
    let stop = lab.explore();

    let Lab { standings, mut track, mut queue, progress, .. } = lab;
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
    let (mut outcome, mut metrics) = (outcome(&standings, winner, &constant, stop), best.score.metrics);
    let term = bounded(&winner.term, constraints, whole_scope).map_err(SearchError::Request)?;
    if term != winner.term {
        let lowered = lower(&term, &whole_scope).map_err(|error| SearchError::Request(error.to_string()))?;
        let clipped = Candidate::holding(queue.ranker.rank(&term), lowered, Weights::new());
        metrics = track.validate(&clipped, &best.weights).map_or(metrics, |score| score.metrics);
        (outcome.ranking[0].program, outcome.ranking[0].size) = (term.to_string(), term.size());
        (outcome.term, outcome.lowered) = (term, clipped.lowered);
    }
    (outcome.ranking[0].validation, outcome.refitted) = (metrics, refitted.is_some());
    let weights = refitted.unwrap_or_else(|| best.weights.clone());
    Ok(Outcome { weights, trained: progress.trained, profile, ..outcome })
}

/// A sketch with the abstractions that it calls written out. If it calls none, errors still point into the user's own text.
fn written_out(sketch: &Program, abstractions: &[Abstraction]) -> Result<Program, SearchError> {
    let is_called =
        |it: &Abstraction| sketch.root.nodes().iter().any(|node| node.head == Head::Operator(it.name.clone(), None));
    if !abstractions.iter().any(is_called) {
        return Ok(sketch.clone());
    }
    let text = expanded(&sketch.root, abstractions).map_err(SearchError::Request)?.to_string();
    text.parse().map_err(|error: houdini_lang::Diagnostic| SearchError::Request(error.to_string()))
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
    let mut ranker = Ranker::new(scope, program.ty.clone(), &[], &[]);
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
        trained: 0,
        profile: Profile::default(),
        ranking: standings.ranking(winner),
        front: standings.front(),
        constant: constant.metrics,
        stop,
        failures: standings.failures.clone(),
    }
}
