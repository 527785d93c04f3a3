//! dPads (Cui and Zhu, 2021): the ways to fill a hole train together under a softmax, and the likeliest are kept.

use houdini_lang::{Context, Head, Operator, Registry, Type, Value, ir::Init};

use super::unfold::{Fillings, best_first};
use crate::{Lab, Plan, Probed, Strategy, register_strategy};

/// How long a mixture trains, and then each program that is taken out of it.
const STEPS: [usize; 2] = [80, 100];
/// How many are taken out.
const KEPT: usize = 6;
/// The choice must move further in a few steps than a weight does.
const GAIN: f32 = 8.0;
const MIXTURE: &str = "dpads_mixture";
const LOGITS: &str = "dpads_logits";

register_strategy!(Strategy {
    name: "dpads",
    summary: "trains a softmax over the ways to fill each hole, and keeps the likeliest",
    explore,
});

fn explore(lab: &mut Lab<'_>) {
    let mut registry = lab.grammar().scope().registry.clone();
    let logits = |cx: &Context| cx.constant(&[1], 0.0).parameter(LOGITS, &[1, cx.ty().width()], Init::Zeros).into();
    // Plans are put together with their types, so the rule is never asked. No search can meet it, and so none lists a mixture.
    let mixture = Operator::combinator(MIXTURE, "(token[1]) => token[1]", mix);
    for operator in [mixture, Operator::family(LOGITS, |inputs, _| inputs.is_empty(), logits)] {
        registry.add(operator.into()).expect("the names are this strategy's own");
    }
    best_first(lab, registry, train_together);
}

/// The results of all arguments but the first, weighted by the softmax of the first.
fn mix(cx: &Context) -> Value {
    let shares = (cx.call(0, &[]).tensor() * GAIN).softmax();
    let weighted = |at: usize| {
        let share = shares.slice(at..at + 1);
        cx.call(1 + at, cx.inputs()).map(&mut |part| (part.flatten() * &share).reshape(&part.row_shape()))
    };
    (1..shares.width()).fold(weighted(0), |sum, at| sum.zip(&weighted(at), |a, b| a + b))
}

fn mixture(options: Vec<Plan>) -> Plan {
    let operator = |name: &str| Head::Operator(name.into(), None);
    let logits = Plan { fresh: true, ..Plan::new(operator(LOGITS), &Type::real(options.len()), Vec::new()) };
    Plan::new(operator(MIXTURE), &options[0].ty.clone(), [logits].into_iter().chain(options).collect())
}

/// The discrete programs in a mixture, each with its odds against an equal share.
fn options_of(plan: &Plan) -> Vec<(f32, Plan)> {
    match &plan.arguments[..] {
        [first, rest] if plan.head.is_pipe() && is_mixture(first) => {
            options_of(first).into_iter().map(|(odds, stage)| (odds, stage.then(rest.clone()))).collect()
        }
        [logits, options @ ..] if is_mixture(plan) => {
            let logits = logits.weights.get(LOGITS).map(|it| it.values()).unwrap_or_default();
            let powers: Vec<f32> = logits.iter().map(|logit| (GAIN * logit).exp()).collect();
            let mean = powers.iter().sum::<f32>() / powers.len() as f32;
            let inner = |(power, option): (&f32, &Plan)| {
                let own = power / mean;
                options_of(option).into_iter().map(move |(odds, plan)| (own * odds, plan))
            };
            powers.iter().zip(options).flat_map(inner).collect()
        }
        _ => vec![(1.0, plan.clone())],
    }
}

fn is_mixture(plan: &Plan) -> bool {
    matches!(&plan.head, Head::Operator(name, _) if name == MIXTURE)
}

fn train_together(
    lab: &mut Lab<'_>,
    registry: &Registry,
    parent: &Plan,
    path: &[usize],
    fillings: Fillings,
) -> Vec<Probed> {
    // First stages that give one type share the rest, and all stand-ins of one type are one module.
    let piped = fillings.piped.into_iter().map(|(stages, rest)| mixture(stages).then(rest));
    // A whole module would win any mixture by its freedom alone, and so it is tried apart.
    let (modules, whole): (Vec<Plan>, Vec<Plan>) = fillings.whole.into_iter().partition(|plan| plan.fresh);
    let mut children: Vec<Plan> = modules.into_iter().map(|module| parent.with(path, module)).collect();
    let options: Vec<Plan> = whole.into_iter().chain(piped).collect();
    if !options.is_empty() {
        let mut all = mixture(options);
        all.each_module(&mut |module| module.is_shared = !module.ty.inputs().is_empty());
        for trained in lab.probe_with(registry, vec![parent.with(path, all)], STEPS[0]) {
            let mut options = options_of(trained.plan.at(path));
            options.sort_by(|a, b| b.0.total_cmp(&a.0));
            // Those with nothing to train cost next to nothing, so the mixture need not rule them out.
            let is_kept = |(rank, (_, option)): &(usize, (f32, Plan))| *rank < KEPT || option.arguments.is_empty();
            let kept = options.into_iter().enumerate().filter(is_kept);
            children.extend(kept.map(|(_, (_, option))| trained.plan.with(path, option)));
        }
    }
    children.iter_mut().for_each(|child| child.each_module(&mut |module| module.is_shared = false));
    lab.probe_with(registry, children, STEPS[1])
}
