//! What a strategy works with: the typed space, and ways to try its programs briefly or in earnest.

use std::{collections::HashSet, sync::Arc};

use houdini_data::{Examples, Score};
use houdini_lang::{
    Expr, Lowered, Registry, Scope, Term, Type,
    ir::{Op, Weights},
    lower,
};

use crate::{
    Deadline, Grammar, Job, Options, Plan, Problem, Recipe, abstraction::fits, candidate::Candidate, queue::Queue,
    race::Track, rank::Tier, rules::some_of, standings::Standings, symbolic::agreement,
};

/// About how many positions a probe is scored on.
const PROBED_POSITIONS: usize = 2_000;
/// A probe gives a smaller program up to twice its steps, which are cheap, and a larger one down to half.
const USUAL_WEIGHTS: f64 = 3_000.0;

/// One search, as a [`Strategy`](crate::Strategy) sees it. The winner is chosen from everything that was tried here.
pub struct Lab<'a> {
    pub(crate) queue: Queue<'a>,
    pub(crate) track: Track<'a>,
    pub(crate) standings: Standings<'a>,
    pub(crate) problem: Problem<'a>,
    pub(crate) options: &'a Options,
    pub(crate) deadline: Deadline<'a>,
    pub(crate) progress: Progress,
    /// Programs that need no training are probed on training examples, so that thousands do not wear out the validation data.
    samples: [Sample; 2],
}

/// What a search has done so far.
#[derive(Default)]
pub(crate) struct Progress {
    /// The fingerprints of the graphs that were raced, since different texts can mean the same.
    pub seen: HashSet<Vec<u64>>,
    /// The winners that have been distilled, and trained for longer.
    pub refined: HashSet<Arc<Term>>,
    /// Rules that fit loosely. They would only stand in the way of the programs that can better them, and so they wait.
    pub loose_rules: Vec<Candidate>,
    /// How many programs have been trained, however briefly.
    pub trained: usize,
    /// How many times enumeration has been asked to go on.
    pub passes: usize,
    /// Whether the rest of the time has gone to training the winner.
    pub is_spent: bool,
    probes: u64,
}

struct Sample {
    examples: Examples,
    constant: f64,
    /// The least that a program on record leaves unexplained here.
    lowest: f64,
}

/// A plan after a short trial.
#[derive(Clone, Debug)]
pub struct Probed {
    /// The plan, with the weights that it has now.
    pub plan: Plan,
    /// Its loss, as a share of a constant predictor's.
    pub unexplained: f64,
    /// What that share would be at the best scale and shift of its answers. A part of the right program shows here first.
    pub unexplained_shape: f64,
    /// About how many nodes it takes to describe, its weights included.
    pub complexity: f64,
}

/// A plan on trial, with the label of each of its fresh modules.
struct Trial {
    plan: Plan,
    labels: Vec<String>,
    candidate: Candidate,
}

impl<'a> Lab<'a> {
    pub(crate) fn new(
        problem: Problem<'a>,
        queue: Queue<'a>,
        track: Track<'a>,
        options: &'a Options,
        deadline: Deadline<'a>,
    ) -> Self {
        let samples = [problem.train, problem.validation].map(|all| {
            let examples = some_of(all, PROBED_POSITIONS, options.seed);
            let examples = if examples.is_empty() { all.clone() } else { examples };
            Sample { constant: f64::NAN, examples, lowest: f64::INFINITY }
        });
        let standings = Standings::new(track.judge, options.target_error);
        Self { queue, track, standings, problem, options, deadline, progress: Progress::default(), samples }
    }

    /// The grammar of the task's programs. A [`Space`](crate::Space) lists and counts them.
    pub fn grammar(&self) -> Grammar<'a> {
        self.queue.grammar().clone()
    }

    /// The type of the program to find.
    pub fn goal(&self) -> &Type {
        &self.queue.goal
    }

    /// The program whose holes are to be filled, if there is one.
    pub fn sketch(&self) -> Option<&Expr> {
        self.queue.sketch.as_ref()
    }

    /// The search's settings.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The programs that enumeration would try next, in its order.
    pub fn simplest(&self) -> impl Iterator<Item = Plan> {
        self.queue.upcoming().map(|entry| entry.term.as_ref().into())
    }

    /// The share of a constant predictor's validation loss that the best program so far leaves.
    pub fn unexplained(&self) -> f64 {
        self.standings.unexplained()
    }

    /// Whether the strategy must return: the task is solved, a limit is reached, or the search was interrupted.
    pub fn is_over(&self) -> bool {
        self.progress.is_spent || self.must_stop(self.deadline).is_some()
    }

    /// Whether a program fills in the sketch, if there is one.
    pub fn fits_sketch(&self, term: &Term) -> bool {
        self.sketch().is_none_or(|sketch| fits(sketch, term, &mut Vec::new()))
    }

    /// Trains each plan for about this many more steps, and scores it on a sample. One that fails or breaks a constraint is left out.
    pub fn probe(&mut self, plans: Vec<Plan>, steps: usize) -> Vec<Probed> {
        let Problem { scope, constraints, .. } = self.problem;
        let mut trials: Vec<Trial> = plans.into_iter().filter_map(|plan| self.trial(plan, scope)).collect();
        trials.retain(|it| constraints.broken_by(&it.candidate.lowered.graph, &it.plan.ty, scope.registry).is_none());
        self.measure(trials, steps)
    }

    /// Like [`probe`](Self::probe), for plans with operators of the strategy's own. Those that need any cannot win.
    pub fn probe_with(&mut self, registry: &Registry, plans: Vec<Plan>, steps: usize) -> Vec<Probed> {
        let scope = Scope { registry, ..self.problem.scope };
        let trials = plans.into_iter().filter_map(|plan| self.trial(plan, scope)).collect();
        self.measure(trials, steps)
    }

    /// Races the plans to the end of their schedules, from the weights that they have. No program is raced twice.
    pub fn enter(&mut self, plans: Vec<Plan>) {
        let mut field = Vec::new();
        for plan in plans {
            let Some(Trial { mut plan, labels, mut candidate }) = self.trial(plan, self.problem.scope) else {
                continue;
            };
            if self.is_admissible(&candidate) && self.progress.seen.insert(candidate.lowered.graph.fingerprint()) {
                let (weights, recipe) = (weights_of(&mut plan, &labels), candidate.job.as_ref().map(|job| job.recipe));
                candidate.job = recipe.map(|recipe| candidate.job_from(&weights, recipe, self.options.seed));
                field.push(candidate);
            }
        }
        for tier in [Tier::Frozen, Tier::Light, Tier::Heavy] {
            self.race(field.extract_if(.., |candidate| candidate.tier == tier).collect(), tier, self.deadline);
        }
    }

    fn is_admissible(&self, candidate: &Candidate) -> bool {
        self.fault_of(&candidate.lowered, &candidate.term).is_none() && self.fits_sketch(&candidate.term)
    }

    /// Why a program is not one to try.
    pub(crate) fn fault_of(&self, lowered: &Lowered, term: &Term) -> Option<&'static str> {
        let Problem { scope, constraints, .. } = self.problem;
        lowered.flaw().or_else(|| constraints.broken_by(&lowered.graph, &term.ty, scope.registry))
    }

    fn trial(&mut self, mut plan: Plan, scope: Scope<'_>) -> Option<Trial> {
        let term = plan.term();
        let mut lowered = lower(&term, &scope).ok().filter(|lowered| lowered.flaw().is_none())?;
        let (mut labels, mut modules) = (Vec::<String>::new(), Vec::new());
        plan.each_module(&mut |module| {
            let kind = module.is_shared.then(|| (module.head.clone(), module.ty.clone()));
            let twin = modules.iter().position(|other| kind.is_some() && *other == kind).unwrap_or(modules.len());
            labels.push(lowered.fresh[twin].label.clone());
            modules.push(kind);
        });
        if labels.iter().zip(&lowered.fresh).any(|(label, own)| *label != own.label) {
            let shared = lowered.graph.transform(&mut |graph, op, _| {
                let Op::Parameter { name, shape, init } = op else { return Ok(None) };
                let (own, rest) = name.split_once('.').unwrap_or_default();
                let label = &labels[lowered.fresh.iter().position(|module| module.label == own).unwrap_or_default()];
                let name = format!("{label}.{rest}");
                Ok(Some(vec![graph.add(Op::Parameter { name, shape: shape.clone(), init: *init }, &[])?]))
            });
            lowered.graph = shared.ok()?;
        }
        let candidate = Candidate::new(self.queue.ranker.rank(&term), lowered, self.track.train, self.options);
        Some(Trial { plan, labels, candidate })
    }

    fn measure(&mut self, trials: Vec<Trial>, steps: usize) -> Vec<Probed> {
        let (frozen, mut learning): (Vec<_>, Vec<_>) = trials.into_iter().partition(|it| it.labels.is_empty());
        learning.truncate(self.trainings_left());
        self.progress.trained += learning.len();
        self.progress.probes += 1;
        let seed = self.options.seed.wrapping_add(self.progress.probes << 32);
        let job = |Trial { plan, labels, candidate }: &mut Trial| {
            let usual = candidate.job.take()?.recipe;
            let weights = candidate.lowered.graph.trained_weights().max(1) as f64;
            let steps = (steps as f64 * (USUAL_WEIGHTS / weights).sqrt().clamp(0.5, 2.0)).ceil() as usize;
            Some(candidate.job_from(&weights_of(plan, labels), Recipe { steps: steps.min(usual.steps), ..usual }, seed))
        };
        let mut jobs: Vec<Job> = learning.iter_mut().filter_map(job).collect();
        let mut due: Vec<(&mut Job, usize)> =
            jobs.iter_mut().map(|job| (job.recipe.steps, job)).map(|(a, b)| (b, a)).collect();
        if !due.is_empty() {
            // One that fails has no scales, and so cannot be scored.
            self.track.train(&mut due, self.problem.train, self.deadline);
        }
        for (trial, job) in learning.iter_mut().zip(&jobs) {
            (trial.candidate.held, trial.candidate.steps) = (job.result(), job.step);
        }
        learning.retain(|trial| trial.candidate.steps > 0);
        [self.score_on(0, frozen), self.score_on(1, learning)].concat()
    }

    fn score_on(&mut self, sample: usize, mut trials: Vec<Trial>) -> Vec<Probed> {
        if trials.is_empty() {
            return Vec::new();
        }
        let Sample { examples, constant, lowest } = &mut self.samples[sample];
        if constant.is_nan() {
            *constant = Score::of_constant(self.problem.train, examples).loss().max(f64::MIN_POSITIVE);
        }
        let mut graphs = Vec::new();
        trials.retain(|it| it.candidate.frozen(&it.candidate.held).map(|graph| graphs.push(graph)).is_ok());
        let answers = self.track.trainer.predict(&graphs.iter().collect::<Vec<_>>(), examples);
        let targets: Vec<f64> = examples.batch().targets().into_iter().map(f64::from).collect();
        let (mut results, mut best) = (Vec::new(), None);
        for (Trial { mut plan, labels, candidate }, answers) in trials.into_iter().zip(answers) {
            let Ok(answers) = answers else { continue };
            let unexplained = Score::new(&answers, examples).loss() / *constant;
            let column: Vec<f64> = answers.into_iter().map(f64::from).collect();
            let shape = if examples.targets().ty().width() == 1 { 1.0 - agreement(&column, &targets) } else { 1.0 };
            let mut labels = labels.iter();
            plan.each_module(&mut |module| {
                let prefix = format!("{}.", labels.next().map_or("", String::as_str));
                let own = candidate
                    .held
                    .iter()
                    .filter_map(|(name, it)| Some((name.strip_prefix(&prefix)?.into(), it.clone())));
                module.weights = Arc::new(own.collect());
            });
            let (unexplained_shape, complexity) = (shape.min(unexplained), candidate.complexity);
            results.extend(unexplained.is_finite().then_some(Probed {
                plan,
                unexplained,
                unexplained_shape,
                complexity,
            }));
            if unexplained < best.as_ref().map_or(*lowest, |(least, _)| *least) {
                best = Some((unexplained, candidate));
            }
        }
        if let Some((unexplained, candidate)) = best {
            self.record(sample, unexplained, candidate);
        }
        results
    }

    /// Puts the best program of a probe in the standings, so that a search has a winner whenever it ends.
    fn record(&mut self, sample: usize, unexplained: f64, candidate: Candidate) {
        let Ok(lowered) = lower(&candidate.term, &self.problem.scope) else { return };
        let mut candidate = Candidate { finished: candidate.tier == Tier::Frozen, lowered, ..candidate };
        if self.is_admissible(&candidate) {
            self.samples[sample].lowest = unexplained;
            self.track.score(&mut [&mut candidate]);
            self.standings.add(Vec::from_iter(candidate.best.is_some().then_some(candidate)));
        }
    }
}

/// The weights that a plan's modules carry, under their labels.
fn weights_of(plan: &mut Plan, labels: &[String]) -> Weights {
    let (mut weights, mut labels) = (Weights::new(), labels.iter());
    plan.each_module(&mut |module| {
        let label = labels.next().map_or("", String::as_str);
        weights.extend(module.weights.iter().map(|(name, array)| (format!("{label}.{name}"), array.clone())));
    });
    weights
}
