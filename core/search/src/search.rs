//! The search: waves of candidates, the cheapest kind first, until gains level off.

use std::{collections::HashSet, time::Instant};

use houdini_data::Score;
use houdini_lang::{Language, Scope, lower};

use crate::{
    Deadline, Observer, Options, Outcome, Problem, SearchError, Stop, Trainer,
    candidate::Candidate,
    queue::{Entry, Queue, Tier},
    race::{Bar, Track},
    select::Judge,
    standings::Standings,
};

/// A winner that leaves this share of the constant predictor's loss is exact, but for rounding.
const EXACT: f64 = 1e-9;
/// One that leaves this share has solved the task.
const SOLVED: f64 = 0.01;
/// One that leaves this share is not worth training perception again for, unless there is time to spend.
const GOOD: f64 = 0.05;
/// While a winner leaves more than this, one wave with no gain is not enough to give up.
const POOR: f64 = 0.25;
/// The share of a time limit that cheap candidates may take while fresh perception is untried.
const CHEAP_SHARE: f64 = 0.4;

/// Variations on the best program go on while each wave of them divides its loss by this.
const WORTH_CLIMBING: f64 = 1.05;

/// The share of the constant predictor's loss that is not worth another wave of this tier.
fn good_enough(tier: Tier) -> f64 {
    if tier == Tier::Heavy { GOOD } else { SOLVED }
}

/// How many candidates of a tier enter a wave, and how many of them are sure of a second round.
fn wave_size(tier: Tier) -> (usize, usize) {
    match tier {
        Tier::Frozen => (32, 0),
        Tier::Light => (24, 2),
        Tier::Heavy => (4, 1),
    }
}

/// Finds the simplest program that is within noise of the best on validation data.
pub fn search(
    problem: Problem<'_>,
    options: &Options,
    trainer: &mut dyn Trainer,
    observer: &Observer<'_>,
) -> Result<Outcome, SearchError> {
    let deadline = Deadline {
        at: options.time.and_then(|time| Instant::now().checked_add(time)),
        interrupt: Some(&options.interrupt),
    };
    let Problem { train, validation, .. } = problem;
    let registry = problem.scope.registry.restricted_to(options.language);
    let scope = Scope::new(&registry, problem.scope.modules);
    let constant = Score::of_constant(train, validation);
    let judge = Judge::new(&constant, validation);
    let mut run = Run {
        queue: Problem { scope, ..problem }.queue(options.sketch.as_ref())?,
        track: Track { train, validation, judge: &judge, trainer, observer },
        standings: Standings::new(&judge, options.target_error),
        scope,
        options,
        seen: HashSet::new(),
    };
    if options.time.is_none() && options.language == Language::Full {
        run.queue.keep_perception_simple();
    }
    let stop = run.explore(deadline);

    let Run { standings, mut track, .. } = run;
    let winner =
        standings.winner().map_err(|error| if deadline.is_interrupted() { SearchError::Interrupted } else { error })?;
    let (found, may_go_on) = (winner.best.as_ref().ok_or(SearchError::NoTime)?, stop != Stop::TargetReached);
    let is_noisy = standings.unexplained() > GOOD && may_go_on;
    let smooths = is_noisy && winner.tier == Tier::Light && options.language == Language::Full;
    let smoothed = smooths.then(|| track.smooth(winner, found, options.seed, deadline)).flatten();
    let best = smoothed.as_ref().unwrap_or(found);
    // The examples that were set aside are worth training on if they hold whole sources, or much is left unexplained.
    let needs_data = validation.effective_groups().is_some() && may_go_on || is_noisy;
    let refitted = needs_data.then(|| track.refit(winner, best, options.seed, deadline)).flatten();
    let mut ranking = standings.ranking(winner);
    ranking[0].validation = best.score.metrics;
    Ok(Outcome {
        term: winner.term.clone(),
        lowered: winner.lowered.clone(),
        refitted: refitted.is_some(),
        weights: refitted.unwrap_or_else(|| best.weights.clone()),
        ranking,
        front: standings.front(),
        constant: constant.metrics,
        stop,
        failures: standings.failures,
    })
}

struct Run<'a, 't> {
    queue: Queue<'a>,
    track: Track<'t>,
    standings: Standings<'a>,
    scope: Scope<'a>,
    options: &'a Options,
    /// The fingerprints of the graphs tried, since different texts can mean the same.
    seen: HashSet<Vec<u64>>,
}

impl Run<'_, '_> {
    fn explore(&mut self, deadline: Deadline<'_>) -> Stop {
        let kept_back =
            self.options.time.filter(|_| self.queue.has(Tier::Heavy)).unwrap_or_default().mul_f64(1.0 - CHEAP_SHARE);
        // Each tier has races of its own. Against frozen modules, fresh ones would lose every first round.
        self.level_off(Tier::Light, Deadline { at: deadline.at.map(|at| at - kept_back), ..deadline });
        self.level_off(Tier::Heavy, deadline);
        self.climb(deadline);
        while deadline.at.is_some() && !self.queue.is_empty() && self.must_stop(deadline).is_none() {
            self.wave(Tier::Light, deadline);
            self.wave(Tier::Heavy, deadline);
            self.climb(deadline);
        }
        match self.must_stop(deadline) {
            Some(stop) => stop,
            None if self.queue.is_empty() => Stop::Exhausted,
            None if self.standings.unexplained() <= SOLVED => Stop::Solved,
            None => Stop::LevelledOff,
        }
    }

    fn level_off(&mut self, tier: Tier, deadline: Deadline<'_>) {
        let is_last_resort = tier == Tier::Heavy || !self.queue.has(Tier::Heavy);
        let mut fruitless = 0;
        while self.must_stop(deadline).is_none() {
            let before = self.standings.best().cloned();
            self.wave(tier, deadline);
            let gained = self
                .standings
                .best()
                .is_some_and(|after| before.is_none_or(|before| self.track.judge.beats(after, &before)));
            fruitless = if gained { 0 } else { fruitless + 1 };
            let unexplained = self.standings.unexplained();
            let patience = if is_last_resort && unexplained > POOR { 2 } else { 1 };
            if unexplained <= good_enough(tier) || fruitless >= patience || !self.queue.has(tier) {
                break;
            }
        }
    }

    /// Races the next programs of a tier. A light wave first scores some that need no training.
    fn wave(&mut self, tier: Tier, deadline: Deadline<'_>) {
        if tier == Tier::Light {
            let mut frozen = self.next_candidates(Tier::Frozen);
            self.track.score(&mut frozen.iter_mut().collect::<Vec<_>>());
            self.standings.add(frozen);
        }
        if self.must_stop(deadline).is_some() {
            return;
        }
        let field = self.next_candidates(tier);
        self.race(field, tier, deadline);
    }

    /// Races variations on the program with the lowest loss, for as long as they lower it.
    fn climb(&mut self, deadline: Deadline<'_>) {
        let may_vary = self.options.sketch.is_none() && self.options.language == Language::Full;
        while let Some(leader) = self.standings.leader().filter(|_| may_vary && self.must_stop(deadline).is_none()) {
            let (before, tier) = (leader.loss(), leader.tier.max(Tier::Light));
            if deadline.at.is_none() && self.standings.unexplained() <= good_enough(tier) {
                break;
            }
            let mut variations = self.queue.variations(&leader.term.clone(), tier).into_iter();
            let field = self.admit(tier, |_| variations.next());
            self.race(field, tier, deadline);
            if self.standings.leader().is_none_or(|leader| leader.loss() * WORTH_CLIMBING >= before) {
                break;
            }
        }
    }

    fn race(&mut self, mut field: Vec<Candidate>, tier: Tier, deadline: Deadline<'_>) {
        let bar = self.standings.winner().ok().zip(self.standings.best()).map_or(Bar::NONE, |(winner, best)| Bar {
            complexity: winner.complexity,
            recurrence: winner.recurrence,
            margins: self.track.judge.margins(best),
            pace: if tier == Tier::Heavy && winner.tier == tier { winner.history.clone() } else { Vec::new() },
        });
        self.track.race(&mut field, wave_size(tier).1, &bar, deadline);
        self.standings.add(field);
    }

    fn next_candidates(&mut self, tier: Tier) -> Vec<Candidate> {
        self.admit(tier, |queue| queue.pop(tier))
    }

    /// A wave's worth of the programs from `next` that have not been tried.
    fn admit(&mut self, tier: Tier, mut next: impl FnMut(&mut Queue<'_>) -> Option<Entry>) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        while candidates.len() < wave_size(tier).0
            && let Some(entry) = next(&mut self.queue)
        {
            match lower(&entry.term, &self.scope) {
                Ok(lowered) if lowered.flaw().is_some() => {
                    let flaw = lowered.flaw().filter(|_| self.options.sketch.is_some());
                    self.standings.failures.extend(flaw.map(|flaw| (entry.term.to_string(), flaw.into())));
                }
                Ok(lowered) if self.seen.insert(lowered.graph.fingerprint()) => {
                    candidates.push(Candidate::new(entry, lowered, self.track.train, self.options));
                }
                Ok(_) => {}
                Err(error) => self.standings.failures.push((entry.term.to_string(), error.to_string())),
            }
        }
        candidates
    }

    fn must_stop(&self, deadline: Deadline<'_>) -> Option<Stop> {
        if deadline.is_interrupted() {
            Some(Stop::Interrupted)
        } else if self.standings.target_is_met() {
            Some(Stop::TargetReached)
        } else if self.standings.unexplained() <= EXACT {
            Some(Stop::Solved)
        } else {
            deadline.has_passed().then_some(Stop::Time)
        }
    }
}
