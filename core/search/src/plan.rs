//! Programs as strategies handle them: with the weights that their modules have so far, and perhaps with holes.

use std::sync::Arc;

use houdini_lang::{COMPOSE, Head, Term, Type, ir::Weights};

use crate::Production;

/// A typed program whose fresh modules carry their weights, so that a part can move to another program and go on training.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What the root is. A hole has one argument, the program that stands in for it.
    pub head: Head,
    /// Whether the root is a module that trains.
    pub fresh: bool,
    /// The type of the whole.
    pub ty: Type,
    /// The argument programs.
    pub arguments: Vec<Plan>,
    /// A fresh module's weights. Those that it lacks start at random.
    pub weights: Arc<Weights>,
    /// Whether this fresh module is one and the same as each other of its family and type that says so.
    pub is_shared: bool,
}

impl From<&Term> for Plan {
    fn from(term: &Term) -> Self {
        let arguments = term.arguments.iter().map(|argument| argument.as_ref().into()).collect();
        Self { fresh: term.fresh, ..Self::new(term.head.clone(), &term.ty, arguments) }
    }
}

impl Plan {
    /// A node that does not train.
    pub fn new(head: Head, ty: &Type, arguments: Vec<Plan>) -> Self {
        Self { head, fresh: false, ty: ty.clone(), arguments, weights: Arc::default(), is_shared: false }
    }

    /// A production at type `ty`, with its arguments.
    pub fn of(production: &Production, ty: &Type, arguments: Vec<Plan>) -> Self {
        Self { fresh: production.fresh, ..Self::new(production.head.clone(), ty, arguments) }
    }

    /// `self |> next`.
    pub fn then(self, next: Plan) -> Self {
        let ty = Type::Function(self.ty.inputs().to_vec(), next.ty.output().clone().into());
        Self::new(Head::Operator(COMPOSE.into(), None), &ty, vec![self, next])
    }

    /// The program that it runs as, with each hole's stand-in in its place.
    pub fn term(&self) -> Arc<Term> {
        if self.head == Head::Hole {
            return self.arguments[0].term();
        }
        let arguments = self.arguments.iter().map(Self::term).collect();
        Arc::new(Term { head: self.head.clone(), fresh: self.fresh, ty: self.ty.clone(), arguments })
    }

    /// Every node in the order of the text, each with the positions of the arguments that lead to it.
    pub fn nodes(&self) -> Vec<(Vec<usize>, &Plan)> {
        let (mut nodes, mut waiting) = (Vec::new(), vec![(Vec::new(), self)]);
        while let Some((path, node)) = waiting.pop() {
            waiting.extend(node.arguments.iter().enumerate().rev().map(|(at, it)| ([&path[..], &[at]].concat(), it)));
            nodes.push((path, node));
        }
        nodes
    }

    /// The node that `path` leads to.
    pub fn at(&self, path: &[usize]) -> &Plan {
        path.iter().fold(self, |node, &at| &node.arguments[at])
    }

    /// A copy with `part` where `path` leads.
    pub fn with(&self, path: &[usize], part: Plan) -> Self {
        let mut copy = self.clone();
        *path.iter().fold(&mut copy, |node, &at| &mut node.arguments[at]) = part;
        copy
    }

    /// The stages of its pipeline, or else itself.
    pub fn stages(self) -> Vec<Plan> {
        if self.head.is_pipe() { self.arguments.into_iter().flat_map(Self::stages).collect() } else { vec![self] }
    }

    /// The same program with each pipeline bracketed from the right, as text is.
    pub fn straightened(self) -> Self {
        let inside =
            |stage: Plan| Self { arguments: stage.arguments.into_iter().map(Self::straightened).collect(), ..stage };
        let stages = self.stages().into_iter().map(inside).rev();
        stages.reduce(|rest, stage| stage.then(rest)).expect("a program has a stage")
    }

    /// Calls `visit` on each fresh module, in the order of the text.
    pub fn each_module(&mut self, visit: &mut dyn FnMut(&mut Plan)) {
        if self.fresh {
            visit(self);
        }
        self.arguments.iter_mut().for_each(|argument| argument.each_module(visit));
    }
}

/// `first |> second`, bracketed as text is.
pub(crate) fn piped(first: &Term, second: &Term) -> Arc<Term> {
    Plan::from(first).then(second.into()).straightened().term()
}
