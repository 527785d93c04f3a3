//! Typed mutation and crossover. Every part that is moved keeps its weights.

use houdini_lang::{Head, Type};
use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};
use rand_chacha::ChaCha8Rng;

use crate::{Plan, Production, Space, laws::Laws};

/// How many nodes more than it needs a new part may have.
const SLACK: usize = 3;

pub(super) struct Breeder<'a> {
    pub space: Space<'a>,
    pub random: ChaCha8Rng,
}

impl Breeder<'_> {
    /// A random program of this type, with at most `slack` nodes more than the smallest has.
    pub fn sample(&mut self, ty: &Type, slack: usize) -> Option<Plan> {
        let budget = self.space.least(ty)? + slack;
        let (production, needed) = self.choose(ty, |_, needed| needed <= budget)?;
        let share = (budget - needed) / production.arguments.len().max(1);
        self.build(&production, ty, Vec::new(), share)
    }

    /// `parent` with one edit, which may take a part of `mate`.
    pub fn child(&mut self, parent: &Plan, mate: &Plan) -> Option<Plan> {
        let parent = self.rebracketed(parent.clone());
        let nodes = parent.nodes();
        let sites: Vec<_> = nodes.iter().filter(|(_, node)| !node.ty.inputs().is_empty()).collect();
        let (path, node) = *sites.choose(&mut self.random)?;
        let part = match self.random.random_range(0..12) {
            10 | 11 => return self.around(&parent, Some(mate.clone()), &parent.ty, 2).map(Plan::straightened),
            0 | 1 => {
                let slack = self.random.random_range(0..=SLACK);
                self.sample(&node.ty, slack)
            }
            2 | 3 => self.with_other_head(node),
            4 | 5 => self.around(node, None, &node.ty, 1),
            6 => {
                let other = self.part_of(mate, &node.ty);
                self.around(node, other, &node.ty, 2)
            }
            7 => self.part_of(node, &node.ty),
            _ => self.part_of(mate, &node.ty),
        };
        Some(parent.with(path, part?).straightened())
    }

    /// The same program with its pipelines bracketed at random, so that any run of stages may be one node.
    fn rebracketed(&mut self, plan: Plan) -> Plan {
        let mut stages = plan.stages();
        for stage in &mut stages {
            stage.arguments = std::mem::take(&mut stage.arguments).into_iter().map(|it| self.rebracketed(it)).collect();
        }
        while stages.len() > 1 {
            let at = self.random.random_range(1..stages.len());
            let (next, first) = (stages.remove(at), stages.remove(at - 1));
            stages.insert(at - 1, first.then(next));
        }
        stages.remove(0)
    }

    fn part_of(&mut self, plan: &Plan, ty: &Type) -> Option<Plan> {
        let plan = self.rebracketed(plan.clone());
        let parts: Vec<&Plan> = plan.nodes().into_iter().map(|(_, part)| part).filter(|part| part.ty == *ty).collect();
        parts.choose(&mut self.random).copied().cloned()
    }

    /// Another production, over those of the node's arguments that it can take.
    fn with_other_head(&mut self, node: &Plan) -> Option<Plan> {
        let keeps = |production: &Production| match node.arguments.is_empty() {
            true => production.arguments.is_empty(),
            false => node.arguments.iter().any(|argument| production.arguments.contains(&argument.ty)),
        };
        let (production, _) = self.choose(&node.ty, |production, _| keeps(production))?;
        self.build(&production, &node.ty, node.arguments.clone(), 0)
    }

    /// A program of type `ty` that has `part` this many levels down, and `other` beside it if there is room.
    fn around(&mut self, part: &Plan, other: Option<Plan>, ty: &Type, depth: usize) -> Option<Plan> {
        if depth == 1 {
            let (production, _) = self.choose(ty, |production, _| production.arguments.contains(&part.ty))?;
            let slack = self.random.random_range(0..SLACK);
            return self.build(&production, ty, [part.clone()].into_iter().chain(other).collect(), slack);
        }
        // Joins are left out below the top, where they would only give what one level does.
        let room = 1 + usize::from(other.is_some());
        let takes = |it: &Production| it.arguments.iter().filter(|&argument| *argument == part.ty).count() >= room;
        let productions = self.space.productions_of(ty);
        let mut holders: Vec<Type> = productions.iter().flat_map(|it| &it.arguments).cloned().collect();
        holders.retain(|holder| self.space.productions_of(holder).iter().any(|it| takes(it) && !it.head.is_pipe()));
        let (production, _) =
            self.choose(ty, |it, _| it.arguments.iter().any(|argument| holders.contains(argument)))?;
        let holder = production.arguments.iter().find(|argument| holders.contains(argument))?;
        let (inner, _) = self.choose(holder, |it, _| takes(it) && !it.head.is_pipe())?;
        let inner = self.build(&inner, holder, [part.clone()].into_iter().chain(other).collect(), 0)?;
        let slack = self.random.random_range(1..SLACK);
        self.build(&production, ty, vec![inner], slack)
    }

    /// A production that can be completed, and the nodes that it then needs. Each head is as likely, whatever its number of types.
    fn choose(&mut self, ty: &Type, wanted: impl Fn(&Production, usize) -> bool) -> Option<(Production, usize)> {
        let (productions, mut usable) = (self.space.productions_of(ty), Vec::new());
        for production in productions.iter().filter(|it| !it.reads_numbering && wanted(it, 0)) {
            let needed = production.arguments.iter().map(|it| self.space.least(it)).sum::<Option<usize>>();
            usable.extend(needed.map(|needed| (production, 1 + needed)).filter(|(it, needed)| wanted(it, *needed)));
        }
        let mut heads: Vec<&Head> = usable.iter().map(|(production, _)| &production.head).collect();
        heads.dedup();
        // A join is the only way to add a stage, so it is offered more often.
        heads.extend(heads.iter().copied().find(|head| head.is_pipe()).map(|head| [head; 2]).into_iter().flatten());
        let head = *heads.choose(&mut self.random)?;
        usable.retain(|(production, _)| production.head == *head);
        let chosen = usable.choose_weighted(&mut self.random, |(_, needed)| 0.5f64.powi(*needed as i32)).ok()?;
        Some((chosen.0.clone(), chosen.1))
    }

    /// A production over those of `parts` that fit its arguments, and random programs for the rest.
    fn build(&mut self, production: &Production, ty: &Type, mut parts: Vec<Plan>, slack: usize) -> Option<Plan> {
        let mut places: Vec<usize> = (0..production.arguments.len()).collect();
        places.shuffle(&mut self.random);
        let mut arguments = vec![None; places.len()];
        for place in places {
            let wanted = &production.arguments[place];
            arguments[place] = if place == 0 && production.takes_reduction {
                let (laws, steps) = (Laws(self.space.grammar().scope()), self.space.productions_of(wanted));
                let reductions: Vec<&Production> = steps.iter().filter(|step| laws.is_reduction(&step.head)).collect();
                reductions.choose(&mut self.random).map(|step| Plan::of(step, wanted, Vec::new()))
            } else if let Some(at) = parts.iter().position(|part| part.ty == *wanted) {
                Some(parts.remove(at))
            } else {
                self.sample(wanted, slack)
            };
        }
        Some(Plan::of(production, ty, arguments.into_iter().collect::<Option<_>>()?))
    }
}
