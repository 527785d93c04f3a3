//! Random well-typed programs.

use std::{collections::HashMap, rc::Rc, sync::Arc};

use houdini_lang::{Head, Operator, Registry, Scope, Term, Type};
use houdini_search::{Grammar, Production};
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

/// Writes random programs. Each operator that fits a hole has a fair chance, however many ways it fits.
pub(super) struct Writer<'a> {
    grammar: Grammar<'a>,
    productions: HashMap<Type, Rc<[Production]>>,
    fillable: HashMap<(Type, usize, Option<String>), bool>,
}

fn name_of(head: &Head) -> &str {
    if let Head::Operator(name, _) = head { name } else { "" }
}

impl<'a> Writer<'a> {
    /// A writer that draws on every operator in `registry`.
    pub fn new(registry: &'a Registry) -> Self {
        let between = Type::function(Type::real(3), Type::class(3));
        let mut grammar =
            Grammar::new(Scope::new(registry, &[]), &between).with_variants().with_symbolic().with_numbering();
        grammar.allow([Type::real(3)]);
        Self { grammar, productions: HashMap::new(), fillable: HashMap::new() }
    }

    /// A program of type `hole` that nests at most `depth` deep, with the operator `using` in it. There may be none.
    pub fn write(
        &mut self,
        hole: &Type,
        depth: usize,
        using: Option<&Operator>,
        random: &mut ChaCha8Rng,
    ) -> Option<Arc<Term>> {
        let mut ways = self.ways(hole, depth, using, usize::MAX);
        let mut names: Vec<String> = ways.iter().map(|(production, _)| name_of(&production.head).into()).collect();
        names.dedup();
        // Otherwise a recurrent family, which fits most holes, would end most programs early.
        let ends_early = |name: &String| {
            ways.iter().any(|(way, _)| way.fresh && name_of(&way.head) == name) && !hole.inputs()[0].is_flat()
        };
        let name = names
            .iter()
            .flat_map(|name| vec![name; if ends_early(name) { 1 } else { 6 }])
            .collect::<Vec<_>>()
            .choose(random)
            .copied()?;
        ways.shuffle(random);
        let (production, holder) = ways.into_iter().find(|(production, _)| name_of(&production.head) == name)?;
        let mut arguments = Vec::new();
        for (position, ty) in production.arguments.iter().enumerate() {
            arguments.push(if position == 0 && production.takes_reduction {
                let head = self.reductions(ty).choose(random)?.clone();
                Arc::new(Term { head, fresh: false, ty: ty.clone(), arguments: Vec::new() })
            } else {
                self.write(ty, depth - 1, using.filter(|_| holder == Some(position)), random)?
            });
        }
        Some(Arc::new(Term { head: production.head, fresh: production.fresh, ty: hole.clone(), arguments }))
    }

    /// Up to `limit` productions that can be completed, each with the argument that is to hold `using`, if it is not that itself.
    fn ways(
        &mut self,
        hole: &Type,
        depth: usize,
        using: Option<&Operator>,
        limit: usize,
    ) -> Vec<(Production, Option<usize>)> {
        let mut ways = Vec::new();
        for production in self.productions_of(hole).iter().filter(|_| depth > 0) {
            let (fixed, free) = production.arguments.split_at(production.takes_reduction.into());
            let has_reduction = fixed.iter().all(|ty| !self.reductions(ty).is_empty());
            if ways.len() >= limit || !has_reduction || !free.iter().all(|ty| self.can_fill(ty, depth - 1, None)) {
                continue;
            }
            let own = self.grammar.scope().operator(&production.head);
            if using.is_none_or(|using| own.is_some_and(|own| own.usage() == using.usage())) {
                ways.push((production.clone(), None));
            } else if let Some(holder) = free.iter().position(|ty| self.can_fill(ty, depth - 1, using)) {
                ways.push((production.clone(), Some(fixed.len() + holder)));
            }
        }
        ways
    }

    fn can_fill(&mut self, hole: &Type, depth: usize, using: Option<&Operator>) -> bool {
        let key = (hole.clone(), depth, using.map(Operator::usage));
        if !self.fillable.contains_key(&key) {
            let answer = !self.ways(hole, depth, using, 1).is_empty();
            self.fillable.insert(key.clone(), answer);
        }
        self.fillable[&key]
    }

    fn reductions(&mut self, ty: &Type) -> Vec<Head> {
        let scope = self.grammar.scope();
        let reduces = |head: &Head| scope.operator(head).and_then(Operator::reduction).is_some();
        self.productions_of(ty).iter().map(|production| production.head.clone()).filter(reduces).collect()
    }

    fn productions_of(&mut self, ty: &Type) -> Rc<[Production]> {
        self.productions.entry(ty.clone()).or_insert_with(|| self.grammar.productions(ty).into()).clone()
    }
}
