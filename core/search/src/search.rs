//! The search: waves of candidates, the cheapest kind first, until gains level off.

use std::{collections::HashSet, time::Instant};

use houdini_data::{Examples, Score};
use houdini_lang::{Head, Literal, LiteralKind, Program, Scope, Type, check, lower};

use crate::{
    Grammar, Observer, Options, Outcome, SearchError, Space, Stop, Trainer, Tried,
    candidate::Candidate,
    queue::{Queue, Tier},
    race::{Bar, Track},
    select::Judge,
};

/// A winner that leaves this share of the constant predictor's loss has solved the task.
const SOLVED: f64 = 0.01;
/// One that leaves this share is not worth training perception again for, unless there is time to spend.
const GOOD: f64 = 0.05;
/// While a winner leaves more than this, one wave with no gain is not enough to give up.
const POOR: f64 = 0.25;
/// The share of a time limit that cheap candidates may take while fresh perception is untried.
const CHEAP_SHARE: f64 = 0.4;

/// What a search works from. It holds no test data.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// The plugins and the library's modules.
    pub scope: Scope<'a>,
    /// The winners of earlier tasks, whose subprograms are tried early.
    pub winners: &'a [Program],
    /// The examples to train on.
    pub train: &'a Examples,
    /// The examples to select on.
    pub validation: &'a Examples,
}

/// Finds the simplest program that is within noise of the best on validation data.
pub fn search(
    problem: Problem<'_>,
    options: &Options,
    trainer: &mut dyn Trainer,
    observer: &Observer<'_>,
) -> Result<Outcome, SearchError> {
    let deadline = options.time.and_then(|time| Instant::now().checked_add(time));
    let Problem { train, validation, .. } = problem;
    let registry = problem.scope.registry.restricted_to(options.language);
    let scope = Scope::new(&registry, problem.scope.modules);
    let constant = Score::of_constant(train, validation);
    let mut run = Run {
        queue: queue(Problem { scope, ..problem }, options)?,
        track: Track { train, validation, judge: Judge::new(&constant, validation), trainer, observer },
        scope,
        options,
        seen: HashSet::new(),
        tried: Vec::new(),
        failures: Vec::new(),
    };
    let stop = run.explore(deadline);
    run.conclude(stop, &constant, deadline)
}

fn queue<'a>(problem: Problem<'a>, options: &Options) -> Result<Queue<'a>, SearchError> {
    let mut goal = Type::function(problem.train.data().input(), problem.train.targets().ty().clone());
    let mut grammar = Grammar::new(problem.scope, &goal)
        .without_views(problem.train.data().empty_views())
        .with_ceilings(ceilings(problem));
    if let Some(sketch) = &options.sketch {
        let typed =
            check(sketch, Some(&goal), &problem.scope).map_err(|error| SearchError::Sketch(goal.clone(), error))?;
        grammar.allow(typed.nodes().iter().map(|node| node.ty.output().payload().clone()).filter(Type::is_ground));
        // A sketch that gives a `bool` may stand for a `real`.
        goal = typed.ty;
    }
    let sketch = options.sketch.as_ref().map(|sketch| sketch.root.clone());
    let queue = Queue::new(Space::new(grammar), problem.scope, goal.clone(), sketch, problem.winners);
    if queue.is_empty() { Err(SearchError::NoProgram(goal)) } else { Ok(queue) }
}

/// The power of two above every training target, and the ceilings that the library's steps were trained with.
fn ceilings(problem: Problem<'_>) -> Vec<Literal> {
    let largest = problem.train.each_target().flatten().fold(0.0, |largest: f32, target| largest.max(target.abs()));
    let mut ceilings = vec![Literal::from(if largest > 0.0 { largest.log2().ceil().exp2() } else { 1.0 })];
    for node in problem.winners.iter().flat_map(|winner| winner.root.nodes()) {
        if let (Head::Operator(_, Some(literal)), Some(operator)) = (&node.head, problem.scope.operator(&node.head))
            && operator.literal == Some(LiteralKind::Ceiling)
            && !ceilings.contains(literal)
        {
            ceilings.push(*literal);
        }
    }
    ceilings
}

struct Run<'a, 't> {
    queue: Queue<'a>,
    track: Track<'t>,
    scope: Scope<'a>,
    options: &'a Options,
    /// The fingerprints of the graphs tried, since different texts can mean the same.
    seen: HashSet<Vec<u64>>,
    tried: Vec<Candidate>,
    failures: Vec<(String, String)>,
}

impl Run<'_, '_> {
    fn explore(&mut self, deadline: Option<Instant>) -> Stop {
        let cheap_deadline = match (deadline, self.options.time) {
            (Some(deadline), Some(time)) if self.queue.has(Tier::Heavy) => {
                Some(deadline - time.mul_f64(1.0 - CHEAP_SHARE))
            }
            _ => deadline,
        };
        // Each tier has races of its own. Against frozen modules, fresh ones would lose every first round.
        self.level_off(Tier::Light, cheap_deadline);
        self.level_off(Tier::Heavy, deadline);
        while deadline.is_some() && !self.queue.is_empty() && self.must_stop(deadline).is_none() {
            self.wave(Tier::Light, deadline);
            self.wave(Tier::Heavy, deadline);
        }
        self.must_stop(deadline).unwrap_or(match () {
            () if self.queue.is_empty() => Stop::Exhausted,
            () if self.unexplained() <= SOLVED => Stop::Solved,
            () => Stop::LevelledOff,
        })
    }

    fn level_off(&mut self, tier: Tier, deadline: Option<Instant>) {
        let mut fruitless = 0;
        while self.must_stop(deadline).is_none() {
            let before = self.leader().and_then(Candidate::score).cloned();
            self.wave(tier, deadline);
            let after = self.leader().and_then(Candidate::score);
            let gained = after.is_some_and(|after| before.is_none_or(|before| self.track.judge.beats(after, &before)));
            fruitless = if gained { 0 } else { fruitless + 1 };
            let patience =
                if self.unexplained() > POOR && (tier == Tier::Heavy || !self.queue.has(Tier::Heavy)) { 2 } else { 1 };
            let good_enough = if tier == Tier::Heavy { GOOD } else { SOLVED };
            if self.unexplained() <= good_enough || fruitless >= patience || !self.queue.has(tier) {
                break;
            }
        }
    }

    /// Races the next programs of a tier. A light wave first scores some that need no training.
    fn wave(&mut self, tier: Tier, deadline: Option<Instant>) {
        if tier == Tier::Light {
            let mut frozen = self.next_candidates(Tier::Frozen, 32);
            self.track.score(&mut frozen.iter_mut().collect::<Vec<_>>());
            self.tried.append(&mut frozen);
        }
        if self.must_stop(deadline).is_some() {
            return;
        }
        let (entrants, places) = if tier == Tier::Heavy { (4, 1) } else { (24, 2) };
        let mut field = self.next_candidates(tier, entrants);
        let bar = self.winner().zip(self.leader().and_then(Candidate::score)).map_or(Bar::NONE, |(winner, best)| {
            let winner = &self.tried[winner];
            let pace = if tier == Tier::Heavy && winner.tier == tier { winner.history.clone() } else { Vec::new() };
            Bar { complexity: winner.complexity, margins: self.track.judge.margins(best), pace }
        });
        self.track.race(&mut field, places, &bar, deadline);
        self.tried.append(&mut field);
    }

    fn next_candidates(&mut self, tier: Tier, count: usize) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        while candidates.len() < count
            && let Some(entry) = self.queue.pop(tier)
        {
            match lower(&entry.term, &self.scope) {
                Ok(lowered) if self.seen.insert(lowered.graph.fingerprint()) => {
                    candidates.push(Candidate::new(entry, lowered, self.track.train, self.options))
                }
                Ok(_) => {}
                Err(error) => self.failures.push((entry.term.to_string(), error.to_string())),
            }
        }
        candidates
    }

    fn leader(&self) -> Option<&Candidate> {
        self.tried.iter().min_by(|a, b| a.loss().total_cmp(&b.loss()))
    }

    /// The simplest program that is within noise of the leader, among those that meet the target if any does.
    ///
    /// One that left its race early is only part trained, and wins only by leading.
    fn winner(&self) -> Option<usize> {
        let (best, target_met) =
            (self.leader()?.loss(), self.tried.iter().any(|candidate| self.meets_target(candidate)));
        let is_eligible = |candidate: &Candidate| {
            if target_met { self.meets_target(candidate) } else { candidate.finished || candidate.loss() == best }
        };
        let (positions, eligible): (Vec<usize>, Vec<&Candidate>) =
            self.tried.iter().enumerate().filter(|(_, candidate)| is_eligible(candidate)).unzip();
        self.track.judge.prefer(&eligible, 1.0).map(|at| positions[at])
    }

    fn unexplained(&self) -> f64 {
        self.leader().map_or(f64::INFINITY, |leader| self.track.judge.unexplained(leader.loss()))
    }

    fn meets_target(&self, candidate: &Candidate) -> bool {
        self.options
            .target_error
            .zip(candidate.best.as_ref())
            .is_some_and(|(target, best)| best.score.metrics.headline() <= target)
    }

    fn must_stop(&self, deadline: Option<Instant>) -> Option<Stop> {
        if self.tried.iter().any(|candidate| self.meets_target(candidate)) {
            Some(Stop::TargetReached)
        } else if self.leader().is_some_and(|leader| self.track.judge.is_exact(leader.loss())) {
            Some(Stop::Solved)
        } else {
            deadline.is_some_and(|deadline| Instant::now() >= deadline).then_some(Stop::Time)
        }
    }

    fn conclude(mut self, stop: Stop, constant: &Score, deadline: Option<Instant>) -> Result<Outcome, SearchError> {
        let failed = self
            .tried
            .iter()
            .filter_map(|candidate| Some((candidate.term.to_string(), candidate.failure.as_ref()?.to_string())));
        self.failures.extend(failed);
        self.tried.retain(|candidate| candidate.best.is_some());
        self.tried.sort_by(|a, b| a.loss().total_cmp(&b.loss()));
        let Some(winner) = self.winner() else {
            return Err(self
                .failures
                .into_iter()
                .next()
                .map_or(SearchError::NoTime, |(program, cause)| SearchError::AllFailed(program, cause)));
        };
        let describe = |candidate: &Candidate| Tried {
            program: candidate.term.to_string(),
            size: candidate.term.size(),
            steps: candidate.steps,
            finished: candidate.finished,
            validation: candidate.best.as_ref().map(|best| best.score.metrics).unwrap_or_default(),
        };
        let mut ranking: Vec<Tried> = self.tried.iter().map(describe).collect();
        let mut smallest = usize::MAX;
        let mut front: Vec<Tried> = ranking
            .iter()
            .filter(|tried| {
                tried.size < smallest && {
                    smallest = tried.size;
                    true
                }
            })
            .cloned()
            .collect();
        front.reverse();
        ranking[..=winner].rotate_right(1);
        // The examples that were set aside are worth training on if they hold whole sources, or much is left unexplained.
        let holds_sources = self.track.validation.effective_groups().is_some();
        let has_room = stop != Stop::TargetReached && (holds_sources || self.unexplained() > GOOD);
        let refitted = has_room.then(|| self.track.refit(&self.tried[winner], self.options.seed, deadline)).flatten();
        let Candidate { term, lowered, best, .. } = self.tried.swap_remove(winner);
        let (refitted, weights) = (refitted.is_some(), refitted.or(best.map(|best| best.weights)).unwrap_or_default());
        Ok(Outcome {
            term,
            lowered,
            weights,
            refitted,
            ranking,
            front,
            failures: self.failures,
            constant: constant.metrics,
            stop,
        })
    }
}
