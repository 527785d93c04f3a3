//! Rules as programs.

use std::{rc::Rc, sync::Arc};

use houdini_lang::{COMPOSE, Column, Expr, Formula, Head, Part, Scope, Term, Type, check};

use super::{Leaf, Tree, stages::Stage, tidied};

/// The combinators that take a formula's arguments to it: into a layer, and side by side at depths 0 and 1.
const MAP: &str = "map";
const PAIR: [&str; 2] = ["both", "zip"];

/// `program` for each thing that is `depth` layers down.
pub(crate) fn each(program: Expr, depth: usize) -> Expr {
    (0..depth).fold(program, |inner, _| Expr::call(MAP, [inner]))
}

/// What a stage does to each element, if that is all that it does.
fn mapped(stage: &Expr) -> Option<Expr> {
    stage.arguments.first().filter(|_| stage.head == Head::Operator(MAP.into(), None)).cloned()
}

fn unpiped(program: Expr) -> Vec<Expr> {
    if program.head.is_pipe() { program.arguments.into_iter().flat_map(unpiped).collect() } else { vec![program] }
}

/// The stages one after another, with adjacent maps fused. No stages make the identity at `depth`.
pub(crate) fn pipe(stages: Vec<Expr>, depth: usize) -> Expr {
    let mut fused: Vec<Expr> = Vec::new();
    for stage in stages.into_iter().flat_map(unpiped) {
        match fused.last().and_then(mapped).zip(mapped(&stage)) {
            Some((first, second)) => {
                *fused.last_mut().expect("it was just seen") = each(pipe(vec![first, second], 0), 1)
            }
            None => fused.push(stage),
        }
    }
    let identity = || each(Head::from(Formula::new(&["x"], [Part::Input(0, Column::Whole)])).into(), depth);
    fused.into_iter().rev().reduce(|rest, first| Expr::call(COMPOSE, [first, rest])).unwrap_or_else(identity)
}

/// A tree with no stage, as part of a formula.
pub(crate) fn part_of(tree: &Tree, leaves: &[Leaf]) -> Part {
    part_with(tree, leaves, &mut |_| None)
}

/// Like [`part_of`], where `given` may stand in for any subtree.
fn part_with(tree: &Tree, leaves: &[Leaf], given: &mut dyn FnMut(&Tree) -> Option<Part>) -> Part {
    given(tree).unwrap_or_else(|| match tree {
        Tree::Leaf(leaf) => leaves[*leaf].part.clone(),
        Tree::Number(number) => (*number).into(),
        Tree::Above(leaf, threshold) => Part::call("less", [(*threshold).into(), leaves[*leaf].part.clone()]),
        Tree::Call(name, arguments) => {
            tidied(Part::Call(name.clone(), arguments.iter().map(|it| part_with(it, leaves, given)).collect()))
        }
        Tree::Stage(..) => unreachable!("a stage's result is given to a formula"),
    })
}

/// Writes trees over some leaves as programs of one type.
pub(crate) struct Writer<'a> {
    pub scope: Scope<'a>,
    pub leaves: &'a [Leaf],
    pub goal: &'a Type,
}

impl Writer<'_> {
    /// The program whose result has a number for each tree. There is none if the language cannot say it.
    pub fn program(&self, trees: &[Tree]) -> Option<Arc<Term>> {
        let depth = self.goal.output().layers().len();
        let plain = pipe(self.stages(trees, depth), depth);
        // Some operators keep the type of their input, and so need a comparison to be a real.
        let mut stated = plain.clone();
        state_reals(&mut stated, *self.goal.output().payload() != Type::real(trees.len()));
        [plain, stated]
            .into_iter()
            .find_map(|program| check(&program.into(), Some(self.goal), &self.scope).ok())
            .map(Arc::new)
    }

    /// A sketch of the stages that a tree's one path goes through, with a hole for what they are given.
    pub fn outline(&self, tree: &Tree) -> Option<Expr> {
        let (mut chain, mut tree): (Vec<&Rc<Stage>>, _) = (Vec::new(), tree);
        while has_stage(tree) {
            chain.extend(if let Tree::Stage(stage, _) = tree { Some(stage) } else { None });
            match tree.children().iter().filter(|child| has_stage(child)).collect::<Vec<_>>()[..] {
                [only] => tree = only,
                [] => break,
                _ => return None,
            }
        }
        let hole = |depth| each(Head::Hole.into(), depth);
        let (first, last) = (hole(chain.last()?.from), chain[0].to);
        let decision = (*self.goal.output().payload() != Type::real(1)).then(|| hole(last));
        let stages = chain.iter().rev().map(|stage| each(stage.expr.clone(), stage.from - 1));
        Some(pipe([first].into_iter().chain(stages).chain(decision).collect(), 0))
    }

    /// The one module, or else the item, that all of some trees' leaves are from, if they have no stage.
    fn origin(&self, trees: &[Tree]) -> Option<Option<Expr>> {
        let leaf_of = |node: &Tree| if let Tree::Leaf(leaf) | Tree::Above(leaf, _) = node { Some(*leaf) } else { None };
        let mut modules = trees.iter().flat_map(Tree::nodes).filter_map(leaf_of).map(|leaf| &self.leaves[leaf].module);
        let first = modules.next().cloned().unwrap_or_default();
        let head = |module: &Option<Expr>| module.as_ref().map(|module| module.head.clone());
        (!trees.iter().any(has_stage) && modules.all(|other| head(other) == head(&first))).then_some(first)
    }

    fn stages(&self, trees: &[Tree], depth: usize) -> Vec<Expr> {
        if let [Tree::Stage(stage, input)] = trees {
            let before = self.stages(std::slice::from_ref(input), stage.from);
            return [before, vec![each(stage.expr.clone(), stage.from - 1)]].concat();
        }
        let mut sources: Vec<Tree> = Vec::new();
        let origin = self.origin(trees);
        let mut given = |tree: &Tree| {
            let is_source = matches!(tree, Tree::Stage(..)) || self.origin(std::slice::from_ref(tree)).is_some();
            if origin.is_some() || !is_source || matches!(tree, Tree::Number(_)) {
                return None;
            }
            sources.extend((!sources.contains(tree)).then(|| tree.clone()));
            Some(Part::Input(sources.iter().position(|source| source == tree)?, Column::Whole))
        };
        let results: Vec<Part> = trees.iter().map(|tree| part_with(tree, self.leaves, &mut given)).collect();
        let pipelines = sources.iter().map(|source| self.stages(std::slice::from_ref(source), depth));
        let mut stages = pipelines.reduce(|a, b| paired(a, b, depth)).unwrap_or_default();
        stages.extend(origin.flatten().map(|module| each(module, depth)));
        let letters = (b'a'..=b'z')
            .cycle()
            .zip(0..sources.len())
            .map(|(letter, at)| char::from(letter).to_string().repeat(1 + at / 26));
        let parameters = if sources.len() > 1 { letters.collect() } else { vec!["x".into()] };
        if results != [Part::Input(0, Column::Whole)] {
            stages.push(each(Head::from(Formula { parameters, results, is_tuple: false }).into(), depth));
        }
        stages
    }
}

fn has_stage(tree: &Tree) -> bool {
    tree.nodes().iter().any(|node| matches!(node, Tree::Stage(..)))
}

/// The stages that give both pipelines' results side by side. What both start with is done once.
fn paired(mut first: Vec<Expr>, mut second: Vec<Expr>, depth: usize) -> Vec<Expr> {
    let shared = first.iter().zip(&second).take_while(|(a, b)| a.to_string() == b.to_string()).count();
    let halves = [first.split_off(shared), second.split_off(shared)].map(|half| pipe(half, depth));
    let outer = depth.saturating_sub(1);
    let inside = |half: Expr| (0..outer).fold(half, |half, _| mapped(&half).unwrap_or(half));
    first.push(each(Expr::call(PAIR[depth.min(1)], halves.map(inside)), outer));
    first
}

/// Has each formula that would give a `bool` give a `real`, but for the last stage if it `decides`.
fn state_reals(program: &mut Expr, decides: bool) {
    if let Head::Formula(formula) = &program.head
        && formula.output() == Type::bool()
        && !decides
    {
        program.output = Some(Type::real(1));
    }
    let last = program.arguments.len().saturating_sub(1);
    program.arguments.iter_mut().enumerate().for_each(|(at, argument)| state_reals(argument, decides && at == last));
}
