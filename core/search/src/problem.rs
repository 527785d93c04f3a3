//! What a search works from, and the space of programs that follows from it.

use houdini_data::{Constraints, Examples};
use houdini_lang::{Head, Literal, LiteralKind, Program, Scope, Type, check};

use crate::{Abstraction, Grammar, Profile, SearchError, Space, guide::Guide, queue::Queue, rank::Ranker};

const LARGEST_TO_LOOP_OVER: usize = 500;

/// What an earlier task leaves for later searches, besides its modules.
#[derive(Clone, Debug)]
pub struct Winner {
    /// Its program, with each module under its name in the library.
    pub program: Program,
    /// What its data looked like. It is empty if that is not known.
    pub profile: Profile,
}

/// What a search works from. It holds no test data.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// The plugins and the library's modules.
    pub scope: Scope<'a>,
    /// The winners of earlier tasks, whose subprograms are tried early.
    pub winners: &'a [Winner],
    /// What must hold of the program.
    pub constraints: Constraints,
    /// The examples to train on.
    pub train: &'a Examples,
    /// The examples to select on.
    pub validation: &'a Examples,
}

impl<'a> Problem<'a> {
    /// The type of the program to find.
    pub(crate) fn goal(self) -> Type {
        Type::function(self.train.data().input(), self.train.targets().ty().clone())
    }

    /// The programs to try, in order.
    pub(crate) fn queue(
        self,
        sketch: Option<&Program>,
        abstractions: &[Abstraction],
        guide: Option<Guide>,
    ) -> Result<Queue<'a>, SearchError> {
        let mut goal = self.goal();
        let mut grammar = Grammar::new(self.scope, &goal)
            .without_views(self.train.data().empty_views())
            .with_ceilings(self.ceilings())
            .with_size_loops(has_small_examples(self.train))
            .order_free(self.constraints.order_free);
        if let Some(sketch) = sketch {
            let typed =
                check(sketch, Some(&goal), &self.scope).map_err(|error| SearchError::Sketch(goal.clone(), error))?;
            grammar.allow(typed.nodes().iter().map(|node| node.ty.output().payload().clone()).filter(Type::is_ground));
            grammar = grammar.with_variants();
            // A sketch that gives a `bool` may stand for a `real`.
            goal = typed.ty;
        }
        let space = Space::new(grammar).counting_rarity().with_abstractions(abstractions);
        let ranker = Ranker::new(self.scope, goal.clone(), self.winners, abstractions);
        let queue = Queue::new(space, ranker, goal.clone(), sketch.map(|sketch| sketch.root.clone()), guide);
        if queue.is_empty() { Err(SearchError::NoProgram(goal)) } else { Ok(queue) }
    }

    /// The power of two above every training target, and the ceilings that the library's steps were trained with.
    fn ceilings(self) -> Vec<Literal> {
        let largest = self.train.each_target().flatten().fold(0.0, |largest: f32, target| largest.max(target.abs()));
        let mut ceilings = vec![Literal::from(if largest > 0.0 { largest.log2().ceil().exp2() } else { 1.0 })];
        for node in self.winners.iter().flat_map(|winner| winner.program.root.nodes()) {
            if let (Head::Operator(_, Some(literal)), Some(operator)) = (&node.head, self.scope.operator(&node.head))
                && operator.literal == Some(LiteralKind::Ceiling)
                && !ceilings.contains(literal)
            {
                ceilings.push(*literal);
            }
        }
        ceilings
    }
}

/// Whether training can afford a round for each element of an example.
pub(crate) fn has_small_examples(train: &Examples) -> bool {
    train.rows().iter().all(|&row| train.data().items_of(row as usize).len() <= LARGEST_TO_LOOP_OVER)
}
