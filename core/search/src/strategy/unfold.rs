//! Best-first search over programs with holes, where a neural module stands in for each hole. NEAR and dPads share it.

use std::collections::HashMap;

use houdini_lang::{Expr, Head, OperatorKind, Registry, Scope, Type, ir::Op, lower};

use crate::{Lab, Plan, Probed, Production, Space, laws::Laws, run::SOLVED};

/// What each node costs, in the logarithm of the loss, and how many nodes a module that stays counts for.
const STRUCTURE: f64 = 0.02;
const MODULE: usize = 4;
/// A heuristic may overestimate by this much, since stand-ins are trained only briefly.
const OVERESTIMATE: f64 = 0.3;
/// Without a time limit, it stops after this many holes have been filled to no gain.
const PATIENCE: usize = 6;
/// It is this many times as patient until it has a complete program.
const STUBBORN: usize = 4;
const LARGEST: usize = 21;
/// How many ways to type a sketch are started from.
const ROOTS: usize = 6;

/// Every way to fill one hole by one step.
pub(super) struct Fillings {
    /// Those that are a single stage.
    pub whole: Vec<Plan>,
    /// For each type that could pass from a first stage to the rest: those stages, and a hole for the rest.
    pub piped: Vec<(Vec<Plan>, Plan)>,
}

impl Fillings {
    pub fn all(self) -> impl Iterator<Item = Plan> {
        let join = |(stages, rest): (Vec<Plan>, Plan)| stages.into_iter().map(move |stage| stage.then(rest.clone()));
        self.whole.into_iter().chain(self.piped.into_iter().flat_map(join))
    }
}

/// Tries the fillings of the hole at a path in a plan, and returns the plans that are worth going on from.
pub(super) type Step = fn(&mut Lab<'_>, &Registry, &Plan, &[usize], Fillings) -> Vec<Probed>;

/// A* by the trained loss of the stand-ins, with the best complete program as the bound.
pub(super) fn best_first(lab: &mut Lab<'_>, mut registry: Registry, step: Step) {
    // A stand-in may be of a family that the task has switched off. One that is there already is refused, and stays.
    let linked = Registry::linked().unwrap_or_default();
    linked
        .operators()
        .filter(|it| it.kind == OperatorKind::Family)
        .for_each(|it| drop(registry.add(it.clone().into())));
    let grammar = lab.grammar().with_variants();
    let with_stand_ins = grammar.clone().within(Scope { registry: &registry, modules: &[], ..grammar.scope() });
    let mut holes = Holes { space: Space::new(grammar), stand_ins: Space::new(with_stand_ins), known: HashMap::new() };

    let roots: Vec<Plan> = match lab.sketch() {
        Some(sketch) => lab.simplest().take(ROOTS).filter_map(|plan| holes.reopened(plan, sketch)).collect(),
        None => holes.hole(lab.goal()).into_iter().collect(),
    };
    let mut frontier = lab.probe_with(&registry, roots, 1);
    let (is_timed, mut bound, mut record, mut fruitless) =
        (lab.options().time.is_some(), f64::INFINITY, f64::INFINITY, 0);
    while !lab.is_over() && (is_timed || lab.unexplained() > SOLVED) {
        if !is_timed && fruitless >= PATIENCE * if bound.is_finite() { 1 } else { STUBBORN } {
            break;
        }
        // Stand-ins that keep the lead without gaining must not put off a first complete program for ever.
        let waits = |node: &Probed| {
            fruitless >= PATIENCE
                && bound.is_infinite()
                && node.plan.nodes().iter().any(|(_, it)| it.head == Head::Hole)
        };
        frontier.sort_by_cached_key(|node| (!waits(node), (-1e9 * cost(node)) as i64));
        let Some(node) = frontier.pop().filter(|node| is_timed || cost(node) < bound + OVERESTIMATE) else { break };
        let Some((path, hole)) = node.plan.nodes().into_iter().find(|(_, it)| it.head == Head::Hole) else {
            fruitless += usize::from(cost(&node) >= bound);
            bound = bound.min(cost(&node));
            lab.enter(vec![node.plan.straightened()]);
            continue;
        };
        let mut children = step(lab, &registry, &node.plan, &path, holes.fillings(hole));
        children.retain(|child| size(&child.plan) <= LARGEST);
        let best = children.iter().map(cost).fold(record, f64::min);
        (fruitless, record) = (if best < record { 0 } else { fruitless + 1 }, best);
        frontier.extend(children);
    }
    if bound.is_infinite() && !lab.is_over() {
        lab.enumerate();
    }
}

/// The structural cost so far, and the heuristic.
pub(super) fn cost(node: &Probed) -> f64 {
    (node.unexplained + 1e-9).ln() + STRUCTURE * size(&node.plan) as f64
}

fn size(plan: &Plan) -> usize {
    match plan.head {
        Head::Hole => 1,
        _ if plan.fresh => MODULE,
        _ => 1 + plan.arguments.iter().map(size).sum::<usize>(),
    }
}

struct Holes<'a> {
    space: Space<'a>,
    stand_ins: Space<'a>,
    known: HashMap<Type, Option<Plan>>,
}

impl Holes<'_> {
    /// A hole with its stand-in, or the one constant that could fill it.
    fn hole(&mut self, ty: &Type) -> Option<Plan> {
        if !self.known.contains_key(ty) {
            let plan = match ty.inputs() {
                [] => self.space.programs(ty, 1).ok().and_then(|all| Some(all.first()?.as_ref().into())),
                _ => self.space.least(ty).and(self.stand_in(ty)).map(|it| Plan::new(Head::Hole, ty, vec![it])),
            };
            self.known.insert(ty.clone(), plan);
        }
        self.known[ty].clone()
    }

    /// Of the smallest programs that read their input with a hidden layer, the one with the fewest weights.
    fn stand_in(&mut self, ty: &Type) -> Option<Plan> {
        let (scope, least) = (self.stand_ins.grammar().scope(), self.stand_ins.least(ty)?);
        (least..least + 4).find_map(|size| {
            let weighed = |term: &std::sync::Arc<houdini_lang::Term>| {
                let graph = lower(term, &scope).ok().filter(|lowered| lowered.flaw().is_none())?.graph;
                let layers = graph.nodes().iter().filter(|node| matches!(node.op, Op::Linear | Op::Conv2d { .. }));
                let first_learns = Plan::from(term.as_ref()).stages()[0].nodes().iter().any(|(_, node)| node.fresh);
                (layers.count() > 1 && first_learns).then(|| (graph.trained_weights(), Plan::from(term.as_ref())))
            };
            let programs = self.stand_ins.programs(ty, size).ok()?;
            programs.iter().take(32).filter_map(weighed).min_by_key(|(weights, _)| *weights).map(|(_, plan)| plan)
        })
    }

    /// A completion of a sketch with its holes open again, at the types that it gave them.
    fn reopened(&mut self, plan: Plan, sketch: &Expr) -> Option<Plan> {
        if sketch.head == Head::Hole {
            return self.hole(&plan.ty).or(Some(plan));
        }
        let arguments = plan.arguments.into_iter().zip(&sketch.arguments).map(|(own, it)| self.reopened(own, it));
        Some(Plan { arguments: arguments.collect::<Option<_>>()?, ..plan })
    }

    fn fillings(&mut self, hole: &Plan) -> Fillings {
        let (stand_in, mut whole, mut piped) = (&hole.arguments[0], self.stages(&hole.ty), Vec::new());
        // The stand-in itself may stay, with what it has learned, if the task has its family.
        whole.retain(|stage| !stage.fresh || stage.head != stand_in.head);
        whole.extend(lower(&stand_in.term(), &self.space.grammar().scope()).is_ok().then(|| stand_in.clone()));
        for join in self.space.productions_of(&hole.ty).iter().filter(|production| production.head.is_pipe()) {
            // A wide pair offers nothing that one wide vector does not.
            let passed = join.arguments[0].output().payload();
            let Some(rest) =
                self.hole(&join.arguments[1]).filter(|_| passed.fields().len() == 1 || passed.width() == 2)
            else {
                continue;
            };
            let mut stages = self.stages(&join.arguments[0]);
            stages.retain(|stage| !stage.fresh);
            piped.extend((!stages.is_empty()).then_some((stages, rest)));
        }
        Fillings { whole, piped }
    }

    /// Each production but a join, with holes for its arguments.
    fn stages(&mut self, ty: &Type) -> Vec<Plan> {
        let (laws, mut stages) = (Laws(self.space.grammar().scope()), Vec::new());
        for production in self.space.productions_of(ty).iter().filter(|it| !it.head.is_pipe() && !it.reads_numbering) {
            let Production { arguments, takes_reduction, .. } = production;
            let Some(holes) = arguments.iter().map(|ty| self.hole(ty)).collect::<Option<Vec<Plan>>>() else { continue };
            let stage = Plan::of(production, ty, holes);
            if !takes_reduction {
                stages.push(stage);
            } else if let Some(first) = arguments.first() {
                let steps = self.space.productions_of(first);
                let reductions = steps.iter().filter(|step| laws.is_reduction(&step.head));
                stages.extend(reductions.map(|step| stage.with(&[0], Plan::of(step, first, Vec::new()))));
            }
        }
        stages
    }
}
