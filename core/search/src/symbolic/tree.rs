//! A rule, as the search builds it.

use std::{collections::HashMap, rc::Rc};

use super::{Kit, Sample, machine::Machine, stages::Stage};

/// After this much work on one sample, which only huge examples take, no more stages are run.
const MOST_WORK: u64 = 3_000_000_000;

/// What makes one column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Tree {
    Leaf(usize),
    Number(f32),
    /// Whether a leaf is above a threshold, which is tuned once the rest is known.
    Above(usize, f32),
    Call(String, Vec<Tree>),
    Stage(Rc<Stage>, Box<Tree>),
}

impl Tree {
    pub(super) fn call(name: &str, arguments: impl Into<Vec<Tree>>) -> Self {
        Self::Call(name.into(), arguments.into())
    }

    pub(super) fn children(&self) -> &[Tree] {
        match self {
            Self::Call(_, arguments) => arguments,
            Self::Stage(_, input) => std::slice::from_ref(input),
            _ => &[],
        }
    }

    pub(super) fn nodes(&self) -> Vec<&Tree> {
        std::iter::once(self).chain(self.children().iter().flat_map(Self::nodes)).collect()
    }

    /// About how much there is to read in it.
    pub fn size(&self) -> usize {
        let own = |node: &Tree| match node {
            Self::Above(..) => 3,
            Self::Stage(stage, _) => 1 + stage.cost,
            // It will be written as a minus sign.
            Self::Call(_, arguments) if arguments[0] == Self::Number(-1.0) => 0,
            Self::Number(-1.0) => 0,
            Self::Number(number) => 1 + usize::from(number.fract() != 0.0),
            _ => 1,
        };
        self.nodes().into_iter().map(own).sum()
    }

    /// A copy with `to` in place of each `from`.
    pub(super) fn replaced(&self, from: &Tree, to: &Tree) -> Self {
        match self {
            _ if self == from => to.clone(),
            Self::Call(name, arguments) => {
                Self::Call(name.clone(), arguments.iter().map(|it| it.replaced(from, to)).collect())
            }
            Self::Stage(stage, input) => Self::Stage(stage.clone(), input.replaced(from, to).into()),
            leaf => leaf.clone(),
        }
    }
}

/// Works out trees on one sample.
pub(super) struct Evaluator<'a> {
    pub kit: &'a Kit<'a>,
    pub sample: &'a Sample,
    machines: HashMap<(usize, String), Option<Machine>>,
    work: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(kit: &'a Kit<'a>, sample: &'a Sample) -> Self {
        Self { kit, sample, machines: HashMap::new(), work: 0 }
    }

    /// A tree's column at a depth. There is none if the language lacks one of its functions.
    pub fn column(&mut self, tree: &Tree, depth: usize) -> Option<Vec<f32>> {
        Some(match tree {
            Tree::Leaf(leaf) => self.sample.leaves[*leaf].clone(),
            Tree::Number(number) => vec![*number; self.sample.rows[depth]],
            Tree::Above(leaf, threshold) => {
                self.sample.leaves[*leaf].iter().map(|value| f32::from(value > threshold)).collect()
            }
            Tree::Call(name, arguments) => {
                let columns =
                    arguments.iter().map(|argument| self.column(argument, depth)).collect::<Option<Vec<_>>>()?;
                let function = self.kit.functions.iter().find(|function| function.name == *name)?;
                function.machine.borrow_mut().run(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>()).to_vec()
            }
            Tree::Stage(stage, input) => {
                let input = self.column(input, stage.from)?;
                self.apply(stage, &input)?
            }
        })
    }

    /// Whether a stage of a weighted sum is the weighted sum of the stage.
    pub fn is_linear(&mut self, stage: &Stage) -> bool {
        let wave =
            |rate: f32| -> Vec<f32> { (0..self.sample.rows[stage.from]).map(|at| (at as f32 * rate).sin()).collect() };
        let mix = |a: &[f32], b: &[f32]| -> Vec<f32> { a.iter().zip(b).map(|(a, b)| 3.0 * a - b).collect() };
        let (a, b) = (wave(1.7), wave(0.9));
        let [Some(mixed), Some(a), Some(b)] = [&mix(&a, &b), &a, &b].map(|input| self.apply(stage, input)) else {
            return false;
        };
        mixed.iter().zip(mix(&a, &b)).all(|(found, sum)| (found - sum).abs() < 1e-3 * (1.0 + sum.abs()))
    }

    fn apply(&mut self, stage: &Stage, input: &[f32]) -> Option<Vec<f32>> {
        if self.work > MOST_WORK {
            return None;
        }
        let machine = self.machines.entry((stage.from, stage.text.clone()));
        let machine = machine.or_insert_with(|| stage.machine(self.kit, self.sample)).as_mut()?;
        let column = machine.run(&[input]).to_vec();
        self.work += machine.work;
        Some(column)
    }
}
