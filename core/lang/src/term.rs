//! Programs with a type at every node.

use std::{fmt, sync::Arc};

use crate::{Expr, Head, Type};

/// A typed program. Subprograms are shared, so enumeration copies little.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// What the root is.
    pub head: Head,
    /// Whether the root is a new module or a formula that learns, with weights to train.
    pub fresh: bool,
    /// The type of the whole.
    pub ty: Type,
    /// The argument programs.
    pub arguments: Vec<Arc<Term>>,
}

impl Term {
    /// Every node, in the order of the text.
    pub fn nodes(&self) -> Vec<&Term> {
        let (mut nodes, mut waiting) = (Vec::with_capacity(16), vec![self]);
        while let Some(node) = waiting.pop() {
            nodes.push(node);
            waiting.extend(node.arguments.iter().rev().map(Arc::as_ref));
        }
        nodes
    }

    /// The number of modules, primitives, combinators and parts of formulas. Each `|>` counts as one.
    pub fn size(&self) -> usize {
        let own = if let Head::Formula(formula) = &self.head { formula.parts().count() } else { 1 };
        own + self.arguments.iter().map(|argument| argument.size()).sum::<usize>()
    }

    /// The library modules that the program uses, each once.
    pub fn reused(&self) -> Vec<String> {
        let mut names = Vec::new();
        for node in self.nodes() {
            if let Some(name) = node.head.module()
                && !names.contains(name)
            {
                names.push(name.clone());
            }
        }
        names
    }

    /// The program as text would give it. Only fresh modules, and a few formulas, need their output type stated.
    pub fn to_expr(&self) -> Expr {
        let is_unclear = match &self.head {
            Head::Formula(formula) => !formula.parameters.is_empty() && formula.output() != *self.ty.output(),
            Head::Tuned(_) => false,
            _ => self.fresh,
        };
        Expr {
            head: self.head.clone(),
            output: Some(self.ty.output().clone()).filter(|output| is_unclear && output.is_ground()),
            arguments: self.arguments.iter().map(|argument| argument.to_expr()).collect(),
            span: 0..0,
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_expr().fmt(f)
    }
}
