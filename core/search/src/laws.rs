//! Which programs the operators' laws show to add nothing.

use std::sync::Arc;

use houdini_lang::{Head, Law, Operator, Scope, Term, Type};

#[derive(Clone, Copy)]
pub(crate) struct Laws<'a>(pub Scope<'a>);

impl Laws<'_> {
    fn obeys(self, head: &Head, law: Law) -> bool {
        self.0.operator(head).is_some_and(|operator| operator.obeys(law))
    }

    pub fn is_reduction(self, head: &Head) -> bool {
        self.0.operator(head).and_then(Operator::reduction).is_some()
    }

    /// Whether a program with this root, over arguments that are not redundant themselves, need not be tried.
    pub fn is_redundant(self, head: &Head, ty: &Type, arguments: &[Arc<Term>]) -> bool {
        if let (true, [first, rest]) = (head.is_pipe(), arguments) {
            return first.head.is_pipe() || self.is_idle_join(first, rest);
        }
        let name = self.0.operator(head).map(|operator| &operator.name);
        let nests = |argument: &Arc<Term>| {
            argument.nodes().iter().any(|node| matches!(&node.head, Head::Operator(inner, _) if Some(inner) == name))
        };
        let is_mirror_image = || match arguments {
            [.., a, b] if a.ty == b.ty => {
                a.to_string() > b.to_string() || a == b && a.nodes().iter().all(|node| !node.fresh)
            }
            _ => false,
        };
        self.obeys(head, Law::Iterates) && (ty.output().is_flat() || !self.is_local(&arguments[0]))
            || self.obeys(head, Law::DoesNotNest) && arguments.iter().any(nests)
            || arguments.len() == 1 && self.obeys(&arguments[0].head, Law::Permutes)
            || self.obeys(head, Law::Symmetric) && is_mirror_image()
    }

    fn is_idle_join(self, first: &Term, rest: &Term) -> bool {
        let second = if rest.head.is_pipe() { &rest.arguments[0] } else { rest };
        // A fresh module can learn for itself whatever a module straight after it would add.
        let is_module = second.fresh || matches!(second.head, Head::Library(_)) && second.ty.inputs()[0].is_flat();
        first.fresh && is_module
            || first.head == second.head && self.obeys(&first.head, Law::Fuses)
            || self.obeys(&first.head, Law::Permutes) && !self.minds_order(second)
            || self.obeys(&second.head, Law::Permutes) && !self.minds_order(first)
    }

    /// Whether moving the elements about before this stage differs from doing so after it.
    fn minds_order(self, stage: &Term) -> bool {
        let reduces = stage.arguments.first().is_some_and(|first| self.is_reduction(&first.head));
        self.obeys(&stage.head, Law::NeedsOrder) && !self.obeys(&stage.head, Law::Permutes)
            || self.obeys(&stage.head, Law::ReadsOrder) && !reduces
    }

    /// Rounds pay only for a local step: not for one that sees a single element, or the whole structure at once.
    fn is_local(self, step: &Term) -> bool {
        let sees_all = |node: &&Term| {
            self.obeys(&node.head, Law::DoesNotNest) || node.arguments.is_empty() && !node.ty.output().is_flat()
        };
        !self.obeys(&step.head, Law::Fuses) && !step.nodes().iter().any(sees_all)
    }
}
