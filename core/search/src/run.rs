//! The course of a search: exact rules, and then waves of candidates, the cheapest kind first, until gains level off.

use std::{mem::take, sync::Arc, time::Instant};

use houdini_lang::{Head, Language, OperatorKind, Term, ir::Weights, lower};

use crate::{
    Deadline, Lab, Rules, Stop,
    candidate::Candidate,
    distil::Distiller,
    likelihood,
    queue::Queue,
    race::Bar,
    rank::{Entry, Tier},
    rules,
    select::{EXACT, GOOD},
    vary,
};

/// A winner that leaves this share of the constant predictor's loss has solved the task.
pub(crate) const SOLVED: f64 = 0.01;
/// While a winner leaves more than this, one wave with no gain is not enough to give up.
const POOR: f64 = 0.25;
/// The share of a time limit that cheap candidates may take while fresh perception is untried.
const CHEAP_SHARE: f64 = 0.4;

/// With time to train perception this many times over, stronger networks are tried before a longer schedule.
const AMPLE: u32 = 12;

/// How many programs have a copy of a module fine-tuned.
const ADAPTED: usize = 2;
/// With more items than this, fresh perception learns as well as a fine-tuned copy does.
const SCARCE: usize = 5_000;
/// How many programs a wave looks through for those that it may try.
const PATIENCE: usize = 2_000;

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

impl<'a> Lab<'a> {
    /// Looks for exact rules, has the strategy look for the rest, and refines the winner.
    pub(crate) fn explore(&mut self) -> Stop {
        let deadline = self.deadline;
        if self.options.time.is_none() && self.options.language == Language::Full {
            self.queue.keep_perception_simple();
        }
        let (mut rules, judge) = (self.find_rules(self.cheap_deadline()), self.track.judge);
        if self.options.rules == Rules::Only {
            self.standings.add(rules);
            return self.must_stop(deadline).unwrap_or(Stop::LevelledOff);
        }
        self.standings.add(rules.extract_if(.., |rule| judge.unexplained(rule.loss()) <= SOLVED).collect());
        self.progress.loose_rules = rules;
        (self.options.strategy.explore)(self);
        self.conclude();
        match self.must_stop(deadline) {
            Some(stop) => stop,
            None if self.progress.is_spent => Stop::Time,
            None if self.queue.is_empty() => Stop::Exhausted,
            None if self.standings.unexplained() <= SOLVED => Stop::Solved,
            None => Stop::LevelledOff,
        }
    }

    /// Races programs in the order of their cost until gains level off, and at each later call one more wave of them.
    ///
    /// It says whether to call it again: whether there is a time limit, time left, and a program left.
    pub fn enumerate(&mut self) -> bool {
        let deadline = self.deadline;
        self.progress.passes += 1;
        if self.progress.passes == 1 {
            // Each tier has races of its own. Against frozen modules, fresh ones would lose every first round.
            self.level_off(Tier::Light, self.cheap_deadline());
            if self.queue.has(Tier::Heavy) {
                self.standings.add(take(&mut self.progress.loose_rules));
            }
            let start = Instant::now();
            self.level_off(Tier::Heavy, deadline);
            self.adapt();
            let is_pressed = deadline.at.is_some_and(|at| at < start + AMPLE * start.elapsed());
            if !(is_pressed && self.standings.winner().is_ok_and(|winner| winner.tier == Tier::Heavy)) {
                self.climb(deadline);
            }
        } else {
            self.wave(Tier::Light, deadline);
            self.wave(Tier::Heavy, deadline);
            self.climb(deadline);
        }
        self.conclude();
        deadline.at.is_some() && !self.queue.is_empty() && !self.is_over()
    }

    /// Scores the next few programs that need no training.
    pub fn score_frozen(&mut self) {
        let frozen = self.next_candidates(Tier::Frozen);
        self.race(frozen, Tier::Frozen, self.deadline);
    }

    /// When cheap candidates must make way for fresh perception.
    fn cheap_deadline(&self) -> Deadline<'a> {
        let time = self.options.time.filter(|_| self.queue.has(Tier::Heavy)).unwrap_or_default();
        Deadline { at: self.deadline.at.map(|at| at - time.mul_f64(1.0 - CHEAP_SHARE)), ..self.deadline }
    }

    fn conclude(&mut self) {
        self.standings.add(take(&mut self.progress.loose_rules));
        if !self.progress.is_spent {
            self.adapt();
            self.progress.is_spent = !self.refine(self.deadline);
        }
    }

    /// Races the best programs that reuse a module, with a copy of it that goes on training.
    fn adapt(&mut self) {
        if !self.options.is_free() || self.is_over() || self.standings.unexplained() <= SOLVED {
            return;
        }
        let is_scarce = self.track.train.items().count() <= SCARCE || self.deadline.at.is_some();
        let copies = self.standings.reusers().take(ADAPTED).flat_map(|reuser| vary::with_tuned_copies(&reuser.term));
        let mut copies: Vec<Arc<Term>> = copies.collect();
        copies.retain(|term| lower(term, &self.problem.scope).is_ok());
        let mut entries: Vec<Entry> = copies.iter().map(|term| self.queue.ranker.rank(term)).collect();
        for tier in [Tier::Light, Tier::Heavy].into_iter().filter(|&tier| tier == Tier::Light || is_scarce) {
            let mut own = entries.extract_if(.., |entry| entry.tier == tier).take(ADAPTED);
            let field = self.admit(tier, |_| own.next());
            self.race(field, tier, self.deadline);
        }
    }

    /// Scores the rules that fit the training data, and has the queue try what the data suggests first.
    fn find_rules(&mut self, deadline: Deadline<'_>) -> Vec<Candidate> {
        if !self.options.is_free() || self.options.rules == Rules::Never || deadline.has_passed() {
            return Vec::new();
        }
        for (term, course) in likelihood::proposals(self.problem.scope, self.track.train) {
            let entry = self.queue.ranker.rank(&term);
            // Reading a distribution is only another way for a module to give a number, and the safer one.
            let complexity = self.queue.least_complexity(entry.tier).map_or(entry.complexity, |least| least - 0.01);
            self.queue.suggested.push(Entry { course: Some(course), complexity, ..entry });
        }
        let found = rules::find(self.problem.scope, self.track.train, self.options, self.track.trainer, deadline);
        found.outline.iter().for_each(|outline| self.queue.suggest(outline));
        let mut rules = Vec::new();
        // The best comes first: once it is exact, validation must not prefer one that the training data refutes.
        for term in found.programs.iter().rev() {
            let Ok(lowered) = lower(term, &self.problem.scope) else { continue };
            if self.fault_of(&lowered, term).is_some() {
                continue;
            }
            let is_rule = term.nodes().iter().any(|node| matches!(node.head, Head::Formula(_)));
            self.progress.seen.insert(lowered.graph.fingerprint());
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
        if is_over || options.language != Language::Full || !self.progress.refined.insert(winner.term.clone()) {
            return true;
        }
        // A sketch that names a family, or a copy to fine-tune, is obeyed.
        let is_family = |head: &Head| {
            matches!(head, Head::Tuned(_))
                || self.problem.scope.operator(head).is_some_and(|it| it.kind == OperatorKind::Family)
        };
        let is_named = options.sketch.iter().flat_map(|sketch| sketch.root.nodes()).any(|node| is_family(&node.head));
        let (ranker, track) = (&mut self.queue.ranker, &mut self.track);
        let mut distiller = Distiller { scope: self.problem.scope, ranker, track, seed: options.seed, deadline };
        let distils = !is_named && options.rules == Rules::Compete;
        let pupil = distils.then(|| distiller.distil(winner, &|node| node.fresh)).flatten();
        self.progress.refined.extend(pupil.iter().map(|pupil| pupil.term.clone()));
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
            // Waves that are still growing say too little to give up on.
            let is_growing = self.options.target_error.is_some() && self.progress.trained < wave_size(tier).0;
            fruitless = if gained || is_growing { 0 } else { fruitless + 1 };
            let unexplained = self.standings.unexplained();
            let patience = if is_last_resort && unexplained > POOR { 2 } else { 1 };
            // With a time limit, training good perception for longer gains more than further waves, which can follow.
            let enough = if tier == Tier::Heavy && deadline.at.is_some() { POOR } else { good_enough(tier) };
            if unexplained <= enough && !is_growing || fruitless >= patience || !self.queue.has(tier) {
                break;
            }
        }
    }

    /// Races the next programs of a tier. A light wave first scores some that need no training.
    fn wave(&mut self, tier: Tier, deadline: Deadline<'_>) {
        if tier == Tier::Light {
            self.score_frozen();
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

    pub(crate) fn race(&mut self, mut field: Vec<Candidate>, tier: Tier, deadline: Deadline<'_>) {
        if tier == Tier::Frozen {
            self.track.score(&mut field.iter_mut().collect::<Vec<_>>());
            return self.standings.add(field);
        }
        field.truncate(self.trainings_left());
        self.progress.trained += field.len();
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
        let room = match wave_size(tier).0 {
            usual if tier == Tier::Frozen => usual,
            usual if is_a_check => usual / 2,
            // The first success ends a search that has a target, so its waves start small and double.
            usual if self.options.target_error.is_some() => usual.min(self.progress.trained + 2),
            usual => usual,
        };
        for _ in 0..PATIENCE {
            let Some(entry) = (candidates.len() < room).then(|| next(&mut self.queue)).flatten() else { break };
            match lower(&entry.term, &self.problem.scope) {
                Ok(lowered) if self.fault_of(&lowered, &entry.term).is_some() => {
                    let flaw = self.fault_of(&lowered, &entry.term).filter(|_| self.options.sketch.is_some());
                    self.standings.failures.extend(flaw.map(|flaw| (entry.term.to_string(), flaw.into())));
                }
                Ok(lowered) if self.progress.seen.insert(lowered.graph.fingerprint()) => {
                    candidates.push(Candidate::new(entry, lowered, self.track.train, self.options));
                }
                Ok(_) => {}
                Err(error) => self.standings.failures.push((entry.term.to_string(), error.to_string())),
            }
        }
        candidates
    }

    pub(crate) fn trainings_left(&self) -> usize {
        self.options.candidates.map_or(usize::MAX, |most| most.saturating_sub(self.progress.trained))
    }

    pub(crate) fn must_stop(&self, deadline: Deadline<'_>) -> Option<Stop> {
        if deadline.is_interrupted() {
            Some(Stop::Interrupted)
        } else if self.standings.target_is_met() {
            Some(Stop::TargetReached)
        } else if self.standings.unexplained() <= EXACT {
            Some(Stop::Solved)
        } else if self.trainings_left() == 0 {
            Some(Stop::Candidates)
        } else {
            deadline.has_passed().then_some(Stop::Time)
        }
    }
}
