//! Putting formulas in place of small modules.

use std::{collections::HashSet, sync::Arc};

use houdini_lang::{
    Atom, Column, Formula, Head, Lowered, Part, Scope, Term, Type,
    ir::{Array, Weights},
    lower,
};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::{
    Deadline, Recipe,
    candidate::{Candidate, Checkpoint},
    race::Track,
    rank::{Ranker, Tier},
    symbolic::{Effort, Kit, Leaf, Sample, part_of, roundings, study, tidied},
};

/// How many numbers a module may take, and give.
const WIDEST: (usize, usize) = (32, 4);
/// About how many positions a module is watched on, and how many of its rows are fitted.
const WATCHED: (usize, usize) = (3_000, 3_000);
/// About how many seconds go to the formulas for one number.
const SECONDS: f64 = 0.3;
/// How many of the closest formulas for one number are tried in the module's place, and the largest of them.
const TRIED: (usize, usize) = (60, 7);
/// Perception is trained again only for a formula that comes within this factor of the module's loss without that.
const WORTH_PERCEPTION: f64 = 3.0;

pub(crate) struct Distiller<'a, 's, 't> {
    pub scope: Scope<'s>,
    pub ranker: &'a mut Ranker<'s>,
    pub track: &'a mut Track<'t>,
    pub seed: u64,
    pub deadline: Deadline<'a>,
}

impl Distiller<'_, '_, '_> {
    /// The program with a formula for each `chosen` module that is small, wherever validation is then no worse.
    pub fn distil(&mut self, teacher: &Candidate, chosen: &dyn Fn(&Term) -> bool) -> Option<Candidate> {
        let mut result: Option<Candidate> = None;
        // From the last, for as long as that works: a formula explains nothing if a network then reads its result.
        for (position, module) in teacher.term.nodes().into_iter().enumerate().rev().filter(|(_, it)| chosen(it)) {
            let may_try = is_small(module) && !self.deadline.has_passed();
            let pupil = may_try.then(|| self.replace(result.as_ref().unwrap_or(teacher), position, teacher)).flatten();
            let Some(pupil) = pupil.filter(|pupil| self.track.judge.accepts(pupil, teacher)) else { break };
            result = Some(pupil);
        }
        result
    }

    /// The program with round numbers where its formulas have learned ones.
    pub fn settle(&mut self, learner: &Candidate) -> Option<Candidate> {
        let (best, mut fresh) = (learner.best.as_ref()?, learner.lowered.fresh.iter());
        let settled = rewritten(&learner.term, &mut |_, node| {
            let label = &node.fresh.then(|| fresh.next())??.label;
            if let Head::Formula(formula) = &node.head { Some(formula.settled(label, &best.weights)) } else { None }
        });
        let roundings = (0..4).map(Precision::Decimals).chain((1..=8).map(Precision::Digits));
        let terms = roundings.map(|precision| {
            rewritten(&settled, &mut |_, node| match &node.head {
                Head::Formula(formula) => Some(formula.map(&mut |part| tidied(precision.round(part)))),
                _ => None,
            })
        });
        let mut variants = self.scored(learner, terms.collect());
        let least = variants.iter().map(Candidate::loss).fold(f64::INFINITY, f64::min);
        variants.retain(|variant| self.track.judge.is_as_low(variant.loss(), least));
        variants.into_iter().min_by_key(|variant| variant.term.to_string().len())
    }

    fn replace(&mut self, current: &Candidate, position: usize, teacher: &Candidate) -> Option<Candidate> {
        let module = current.term.nodes()[position];
        let options = self.formulas_for(current, position)?;
        let with = |results: &[Part]| {
            let names =
                if module.ty.inputs().len() == 1 { &["x"][..] } else { &["s", "x", "e"][..module.ty.inputs().len()] };
            let is_tuple = module.ty.output().fields().len() == results.len();
            let formula = Formula { is_tuple: is_tuple && results.len() > 1, ..Formula::new(names, results) };
            rewritten(&current.term, &mut |at, _| (at == position).then(|| formula.clone()))
        };
        let mut results: Vec<Part> = options.iter().map(|options| options.first().cloned()).collect::<Option<_>>()?;
        let mut best = None;
        for (column, options) in options.iter().enumerate() {
            let varied = |option: &Part| {
                with(&[&results[..column], std::slice::from_ref(option), &results[column + 1..]].concat())
            };
            let mut variants = self.scored(current, options.iter().map(varied).collect());
            let preferred = self.track.judge.prefer(&variants.iter().collect::<Vec<_>>(), 1.0)?;
            let variant = variants.swap_remove(preferred);
            if let Head::Formula(formula) = &variant.term.nodes()[position].head {
                results.clone_from(&formula.results);
            }
            best = Some(variant);
        }
        let best = best?;
        let is_costly = best.tier == Tier::Heavy
            && (self.track.judge.accepts(&best, teacher) || best.loss() > WORTH_PERCEPTION * teacher.loss());
        let retrained = (!is_costly).then(|| self.retrain(&best, position)).flatten().and_then(|it| self.settle(&it));
        let variants: Vec<Candidate> = [self.settle(&best), retrained].into_iter().flatten().collect();
        variants.into_iter().reduce(|first, second| {
            if self.track.judge.is_as_low(first.loss(), second.loss()) { first } else { second }
        })
    }

    /// For each number that a module gives, formulas that come close on the inputs that it really sees.
    fn formulas_for(&mut self, current: &Candidate, position: usize) -> Option<Vec<Vec<Part>>> {
        let (ty, graph) = (&current.term.nodes()[position].ty, &current.lowered.graph);
        let (kit, train) = (Kit::new(self.scope), self.track.train);
        let leaves: Vec<Leaf> =
            ty.inputs().iter().enumerate().flat_map(|(at, input)| Leaf::all_in(input, at, None, self.scope)).collect();
        let stride = (train.items().count() / WATCHED.0).max(1);
        let watched = train.select(&train.rows().iter().step_by(stride).copied().collect::<Vec<_>>());
        let reading = Formula::new(
            &["s", "x", "e"][..ty.inputs().len()],
            leaves.iter().map(|it| it.part.clone()).collect::<Vec<_>>(),
        );
        let reading =
            reading.lower(&Type::Function(ty.inputs().into(), Type::real(leaves.len()).into()), &self.scope).ok()?;
        let mut options: Vec<Vec<Part>> = Vec::new();
        for (field, output) in ty.output().fields().into_iter().enumerate() {
            let mut rows = Vec::new();
            for site in current.lowered.sites.iter().filter(|site| site.node == position) {
                let inputs = site.inputs.iter().map(|&input| graph.find(input)).collect::<Option<Vec<_>>>();
                let Some((inputs, output)) = inputs.zip(graph.find(site.outputs[field])) else { continue };
                let tap = crate::Tap { inputs, reading: &reading, output };
                rows.extend(self.track.trainer.watch(graph, &current.best.as_ref()?.weights, &tap, &watched).ok()?);
            }
            rows.shuffle(&mut ChaCha8Rng::seed_from_u64(self.seed));
            rows.truncate(WATCHED.1);
            let column = |at: usize| -> Vec<f32> { rows.iter().map(|row| row[at]).collect() };
            for at in 0..output.width() {
                let are_truths = matches!(output, Type::Tensor(Atom::Bool, _));
                let targets = column(leaves.len() + at).into_iter().map(|it| if are_truths { it.round() } else { it });
                let sample = Sample::of_rows((0..leaves.len()).map(column).collect(), targets.collect(), are_truths);
                let effort = Effort { seconds: SECONDS, deadline: self.deadline };
                let findings = if rows.is_empty() { Default::default() } else { study(&kit, &sample, &leaves, effort) };
                // A step may leave a part of its state alone.
                let own = if ty.output().width() == 1 { Column::Whole } else { Column::At(options.len()) };
                let kept = (ty.inputs().len() > 1 && ty.inputs()[0] == *ty.output()).then_some(Part::Input(0, own));
                let closest =
                    findings.closest.iter().filter(|tree| !are_truths && tree.size() <= TRIED.1).take(TRIED.0);
                let trees = findings.front.iter().rev().map(|fit| &fit.tree).chain(closest);
                options.push(kept.into_iter().chain(trees.map(|tree| part_of(tree, &leaves))).collect());
            }
        }
        Some(options)
    }

    /// The program after the rest of it, and the numbers of its new formula, have trained a little more.
    fn retrain(&mut self, pupil: &Candidate, position: usize) -> Option<Candidate> {
        let learning = |part| if let Part::Number(bits) = part { Part::Learned(bits) } else { part };
        let term = rewritten(&pupil.term, &mut |at, node| match &node.head {
            Head::Formula(formula) if at == position => Some(formula.map(&mut { learning })),
            _ => None,
        });
        let mut learner = self.scored(pupil, vec![term]).pop().filter(|learner| learner.tier != Tier::Frozen)?;
        let start = learner.best.take()?;
        let usual = Recipe::choose(self.track.train, learner.lowered.graph.trained_weights(), false);
        let recipe = start.recipe.unwrap_or(usual);
        let job = learner.job_from(&start.weights, Recipe { steps: recipe.steps.div_ceil(3), ..recipe }, self.seed);
        let trained = self.track.finish(&learner, job, self.track.train, self.deadline)?;
        learner.best = Some(Checkpoint { recipe: start.recipe, steps: start.steps, ..trained });
        Some(learner)
    }

    /// Variants of a program, with the weights of the modules that they keep, each scored as it stands.
    fn scored(&mut self, parent: &Candidate, terms: Vec<Arc<Term>>) -> Vec<Candidate> {
        let (Some(best), mut seen) = (&parent.best, HashSet::new()) else { return Vec::new() };
        let mut variant = |term: &Arc<Term>| {
            let lowered =
                lower(term, &self.scope).ok().filter(|it| it.flaw().is_none() && seen.insert(term.clone()))?;
            let weights = carried(parent, &best.weights, term, &lowered);
            Some(Candidate {
                steps: parent.steps,
                is_rule: true,
                ..Candidate::holding(self.ranker.rank(term), lowered, weights)
            })
        };
        let mut variants: Vec<Candidate> = terms.iter().filter_map(&mut variant).collect();
        self.track.score(&mut variants.iter_mut().collect::<Vec<_>>());
        variants.retain(|variant| variant.best.is_some());
        for variant in variants.iter_mut().filter(|variant| variant.tier != Tier::Frozen) {
            variant.best.iter_mut().for_each(|own| (own.recipe, own.steps) = (best.recipe, best.steps));
        }
        variants
    }
}

#[derive(Clone, Copy)]
enum Precision {
    Decimals(i32),
    Digits(usize),
}

impl Precision {
    fn round(self, part: Part) -> Part {
        let rounded = |number: f32| match self {
            Self::Decimals(places) => (f64::from(number) * 10f64.powi(places)).round() / 10f64.powi(places),
            Self::Digits(digits) => roundings(number.into())[digits],
        };
        part.number().map_or(part, |number| (rounded(number) as f32).into())
    }
}

fn is_small(module: &Term) -> bool {
    let is_vector = |ty: &Type, atoms: &[Atom]| {
        ty.is_flat() && ty.tensors().iter().all(|(atom, shape)| atoms.contains(atom) && shape.len() == 1)
    };
    let (inputs, output) = (module.ty.inputs(), module.ty.output());
    (1..=3).contains(&inputs.len())
        && !matches!(module.head, Head::Formula(_))
        && inputs.iter().all(|input| is_vector(input, &[Atom::Real, Atom::Bool, Atom::Class]))
        && is_vector(output, &[Atom::Real, Atom::Bool])
        && inputs.iter().map(Type::width).sum::<usize>() <= WIDEST.0
        && output.width() <= WIDEST.1
}

/// A copy with a formula in place of each node that `change` gives one for. It is told the node's position.
fn rewritten(term: &Term, change: &mut dyn FnMut(usize, &Term) -> Option<Formula>) -> Arc<Term> {
    fn visit(term: &Term, next: &mut usize, change: &mut dyn FnMut(usize, &Term) -> Option<Formula>) -> Arc<Term> {
        *next += 1;
        let formula = change(*next - 1, term);
        let (fresh, head) = formula.map_or((term.fresh, term.head.clone()), |it| (it.learns(), it.into()));
        let arguments = term.arguments.iter().map(|argument| visit(argument, next, change)).collect();
        Arc::new(Term { head, fresh, ty: term.ty.clone(), arguments })
    }
    visit(term, &mut 0, change)
}

/// A parent's weights under the labels that its modules have in a variant. A learned number starts where it is written.
fn carried(parent: &Candidate, weights: &Weights, term: &Term, lowered: &Lowered) -> Weights {
    let labels = |term: &Term, lowered: &Lowered| -> Vec<(usize, String)> {
        let fresh = term.nodes().into_iter().enumerate().filter(|(_, node)| node.fresh).zip(&lowered.fresh);
        fresh
            .filter(|((_, node), _)| !matches!(node.head, Head::Formula(_)))
            .map(|((at, _), it)| (at, it.label.clone()))
            .collect()
    };
    let (old, new) = (labels(&parent.term, &parent.lowered), labels(term, lowered));
    let weight = |(name, shape, _): (&str, &[usize], _)| {
        let kept = name.split_once('.').and_then(|(label, rest)| {
            let (position, _) = new.iter().find(|(_, own)| own == label)?;
            weights.get(&format!("{}.{rest}", old.iter().find(|(at, _)| at == position)?.1)).cloned()
        });
        (name.to_owned(), kept.unwrap_or_else(|| Array::zeros(shape)))
    };
    lowered.graph.parameters().map(weight).collect()
}
