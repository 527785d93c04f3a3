//! The course of a search: exact rules, and then waves of candidates, the cheapest kind first, until gains level off.

use std::{collections::HashSet, sync::Arc, time::Instant};

use houdini_lang::{Head, Language, OperatorKind, Scope, Term, ir::Weights, lower};

use crate::{
    Deadline, Options, Rules, Stop,
    candidate::Candidate,
    distil::Distiller,
    likelihood,
    queue::Queue,
    race::{Bar, Track},
    rank::{Entry, Tier},
    rules,
    select::{EXACT, GOOD},
    standings::Standings,
};

/// A winner that leaves this share of the constant predictor's loss has solved the task.
const SOLVED: f64 = 0.01;
/// While a winner leaves more than this, one wave with no gain is not enough to give up.
const POOR: f64 = 0.25;
/// The share of a time limit that cheap candidates may take while fresh perception is untried.
const CHEAP_SHARE: f64 = 0.4;

/// With time to train perception this many times over, stronger networks are tried before a longer schedule.
const AMPLE: u32 = 12;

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

pub(crate) struct Run<'a, 't> {
    pub queue: Queue<'a>,
    pub track: Track<'t>,
    pub standings: Standings<'a>,
    scope: Scope<'a>,
    options: &'a Options,
    /// The fingerprints of the graphs tried, since different texts can mean the same.
    seen: HashSet<Vec<u64>>,
    /// The winners that have been distilled, and trained for longer.
    refined: HashSet<Arc<Term>>,
    trainings_left: usize,
}

impl<'a, 't> Run<'a, 't> {
    pub fn new(
        queue: Queue<'a>,
        track: Track<'t>,
        standings: Standings<'a>,
        scope: Scope<'a>,
        options: &'a Options,
    ) -> Self {
        let trainings_left = options.candidates.unwrap_or(usize::MAX);
        Self { queue, track, standings, scope, options, seen: HashSet::new(), refined: HashSet::new(), trainings_left }
    }

    pub fn explore(&mut self, deadline: Deadline<'_>) -> Stop {
        if self.options.time.is_none() && self.options.language == Language::Full {
            self.queue.keep_perception_simple();
        }
        let kept_back =
            self.options.time.filter(|_| self.queue.has(Tier::Heavy)).unwrap_or_default().mul_f64(1.0 - CHEAP_SHARE);
        let cheap = Deadline { at: deadline.at.map(|at| at - kept_back), ..deadline };
        let mut rules = self.find_rules(cheap);
        if self.options.rules == Rules::Only {
            self.standings.add(rules);
            return self.must_stop(deadline).unwrap_or(Stop::LevelledOff);
        }
        // A loose fit would only stand in the way of the programs that can better it, and so it waits.
        let judge = self.track.judge;
        self.standings.add(rules.extract_if(.., |rule| judge.unexplained(rule.loss()) <= SOLVED).collect());
        // Each tier has races of its own. Against frozen modules, fresh ones would lose every first round.
        self.level_off(Tier::Light, cheap);
        if self.queue.has(Tier::Heavy) {
            self.standings.add(std::mem::take(&mut rules));
        }
        let start = Instant::now();
        self.level_off(Tier::Heavy, deadline);
        let is_pressed = deadline.at.is_some_and(|at| at < start + AMPLE * start.elapsed());
        if !(is_pressed && self.standings.winner().is_ok_and(|winner| winner.tier == Tier::Heavy)) {
            self.climb(deadline);
        }
        self.standings.add(rules);
        let mut goes_on = self.refine(deadline);
        while goes_on && deadline.at.is_some() && !self.queue.is_empty() && self.must_stop(deadline).is_none() {
            self.wave(Tier::Light, deadline);
            self.wave(Tier::Heavy, deadline);
            self.climb(deadline);
            goes_on = self.refine(deadline);
        }
        match self.must_stop(deadline) {
            Some(stop) => stop,
            None if !goes_on => Stop::Time,
            None if self.queue.is_empty() => Stop::Exhausted,
            None if self.standings.unexplained() <= SOLVED => Stop::Solved,
            None => Stop::LevelledOff,
        }
    }

    /// Scores the rules that fit the training data, and has the queue try what the data suggests first.
    fn find_rules(&mut self, deadline: Deadline<'_>) -> Vec<Candidate> {
        if !self.options.is_free() || self.options.rules == Rules::Never || deadline.has_passed() {
            return Vec::new();
        }
        for (term, course) in likelihood::proposals(self.scope, self.track.train) {
            let entry = self.queue.ranker.rank(&term);
            // Reading a distribution is only another way for a module to give a number, and the safer one.
            let complexity = self.queue.least_complexity(entry.tier).map_or(entry.complexity, |least| least - 0.01);
            self.queue.suggested.push(Entry { course: Some(course), complexity, ..entry });
        }
        let found = rules::find(self.scope, self.track.train, self.options, self.track.trainer, deadline);
        found.outline.iter().for_each(|outline| self.queue.suggest(outline));
        let mut rules = Vec::new();
        // The best comes first: once it is exact, validation must not prefer one that the training data refutes.
        for term in found.programs.iter().rev() {
            let Ok(lowered) = lower(term, &self.scope) else { continue };
            let is_rule = term.nodes().iter().any(|node| matches!(node.head, Head::Formula(_)));
            self.seen.insert(lowered.graph.fingerprint());
            let mut rule =
                Candidate { is_rule, ..Candidate::holding(self.queue.ranker.rank(term), lowered, Weights::new()) };
            self.track.score(&mut [&mut rule]);
            let is_exact = self.track.judge.unexplained(rule.loss()) <= EXACT;
            rules.push(rule);
            if is_exact {
                break;
            }
        }
        rules
    }

    /// Distils a new winner, and spends any time limit on its perception. Says whether there is time for more.
    fn refine(&mut self, deadline: Deadline<'_>) -> bool {
        let (options, is_over) = (self.options, self.must_stop(deadline).is_some());
        let Ok(winner) = self.standings.winner() else { return true };
        if is_over || options.language != Language::Full || !self.refined.insert(winner.term.clone()) {
            return true;
        }
        // A sketch that names a family is obeyed.
        let is_family = |head: &Head| self.scope.operator(head).is_some_and(|it| it.kind == OperatorKind::Family);
        let is_named = options.sketch.iter().flat_map(|sketch| sketch.root.nodes()).any(|node| is_family(&node.head));
        let (ranker, track) = (&mut self.queue.ranker, &mut self.track);
        let mut distiller = Distiller { scope: self.scope, ranker, track, seed: options.seed, deadline };
        let distils = !is_named && options.rules == Rules::Compete;
        let pupil = distils.then(|| distiller.distil(winner, &|node| node.fresh)).flatten();
        self.refined.extend(pupil.iter().map(|pupil| pupil.term.clone()));
        self.standings.add(pupil.into_iter().collect());

        let will_refit = self.track.validation.effective_groups().is_some();
        let (Ok(winner), Some(at), None) = (self.standings.winner(), deadline.at, options.steps) else { return true };
        if winner.tier != Tier::Heavy {
            return true;
        }
        let (start, program) = (Instant::now(), winner.term.to_string());
        if let Some(longer) = self.track.lengthen(winner, will_refit, options.seed, deadline) {
            self.standings.improve(&program, longer);
        }
        start + 2 * start.elapsed() < at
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
            // With a time limit, training good perception for longer gains more than further waves, which can follow.
            let enough = if tier == Tier::Heavy && deadline.at.is_some() { POOR } else { good_enough(tier) };
            if unexplained <= enough || fruitless >= patience || !self.queue.has(tier) {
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
        let mut field = self.next_candidates(tier);
        // Where only perception can read the items, the cheap programs are blind to them.
        field.retain(|candidate| candidate.lowered.graph.reads_items() || !self.queue.has(Tier::Heavy));
        self.race(field, tier, deadline);
    }

    /// Races variations on the program with the lowest loss, for as long as they lower it.
    fn climb(&mut self, deadline: Deadline<'_>) {
        while let Some(leader) =
            self.standings.leader().filter(|_| self.options.is_free() && self.must_stop(deadline).is_none())
        {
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
            is_solved: self.standings.unexplained() <= SOLVED,
            pace: if tier == Tier::Heavy && winner.tier == tier { winner.history.clone() } else { Vec::new() },
        });
        let places = if self.options.trains_all { None } else { Some(wave_size(tier).1) };
        self.track.race(&mut field, places, &bar, deadline);
        self.standings.add(field);
    }

    fn next_candidates(&mut self, tier: Tier) -> Vec<Candidate> {
        self.admit(tier, |queue| queue.pop(tier))
    }

    /// A wave's worth of the programs from `next` that have not been tried.
    fn admit(&mut self, tier: Tier, mut next: impl FnMut(&mut Queue<'_>) -> Option<Entry>) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        // Against a program that has solved the task, only the likeliest perception is worth its price.
        let is_a_check = tier == Tier::Heavy && self.options.is_free() && self.standings.unexplained() <= SOLVED;
        let room = if is_a_check { wave_size(tier).0 / 2 } else { wave_size(tier).0 };
        while candidates.len() < room.min(if tier == Tier::Frozen { usize::MAX } else { self.trainings_left })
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
        self.trainings_left -= candidates.iter().filter(|candidate| candidate.tier != Tier::Frozen).count();
        candidates
    }

    fn must_stop(&self, deadline: Deadline<'_>) -> Option<Stop> {
        if deadline.is_interrupted() {
            Some(Stop::Interrupted)
        } else if self.standings.target_is_met() {
            Some(Stop::TargetReached)
        } else if self.standings.unexplained() <= EXACT {
            Some(Stop::Solved)
        } else if self.trainings_left == 0 {
            Some(Stop::Candidates)
        } else {
            deadline.has_passed().then_some(Stop::Time)
        }
    }
}
