//! The complete programs of a grammar, smallest first.
//!
//! The programs of each type and size are listed once and shared by every larger program that has
//! such a hole. A hole that nothing of the size left can fill ends its branch at once.

use std::{collections::HashMap, rc::Rc, sync::Arc};

use houdini_lang::{Expr, Head, Scope, Term, Type};

use crate::{Abstraction, Grammar, Production, abstraction::spelled_out, laws::Laws};

const MAX_PROGRAMS: usize = 2_000_000;

/// How many nodes may fill an abstraction's holes, in all.
const LARGEST_FILLING: usize = 5;
/// A type with no program up to this size is taken to have none.
const LARGEST_LEAST: usize = 7;

/// Listing programs of this size would take too much memory.
#[derive(Debug, thiserror::Error)]
#[error("there are over {MAX_PROGRAMS} programs and subprograms up to this size; ask for a smaller size")]
pub struct TooMany;

type Programs = Rc<[Arc<Term>]>;

/// Lists the well-typed programs of a [`Grammar`].
pub struct Space<'a> {
    grammar: Grammar<'a>,
    prune: bool,
    counts_rarity: bool,
    productions: HashMap<Type, Rc<[Production]>>,
    programs: HashMap<(Type, usize), Programs>,
    counts: HashMap<(Type, usize), u128>,
    /// Patterns that count as one node, or as two where they leave a hole for further stages.
    patterns: Rc<[(Expr, usize)]>,
    completions: HashMap<(String, Type, usize), Programs>,
    uses: HashMap<(Head, Type), Rc<[Production]>>,
    listed: usize,
}

impl<'a> Space<'a> {
    /// The programs that a search tries. Those that the operators' laws show to add nothing are left out.
    pub fn new(grammar: Grammar<'a>) -> Self {
        Self {
            grammar,
            prune: true,
            counts_rarity: false,
            productions: HashMap::new(),
            programs: HashMap::new(),
            counts: HashMap::new(),
            patterns: Rc::default(),
            completions: HashMap::new(),
            uses: HashMap::new(),
            listed: 0,
        }
    }

    /// Every well-typed program, however redundant.
    pub fn unpruned(grammar: Grammar<'a>) -> Self {
        Self { prune: false, ..Self::new(grammar) }
    }

    /// The same programs, where a rare operator that no sketch spells out adds its rarity to their size.
    pub fn counting_rarity(self) -> Self {
        Self { counts_rarity: true, ..self }
    }

    /// The same programs, and each also at the size that it has if these abstractions count as one node.
    pub fn with_abstractions(self, abstractions: &[Abstraction]) -> Self {
        let patterns = abstractions.iter().flat_map(|it| [(it.body.clone(), 1), (it.continued(), 2)]);
        Self { patterns: patterns.collect(), ..self }
    }

    /// The grammar that it lists the programs of.
    pub fn grammar(&self) -> &Grammar<'a> {
        &self.grammar
    }

    /// The programs of exactly this type and size, in a fixed order.
    pub fn programs(&mut self, ty: &Type, size: usize) -> Result<Programs, TooMany> {
        let key = (ty.clone(), size);
        if let Some(known) = self.programs.get(&key) {
            return Ok(known.clone());
        }
        let mut found = Vec::new();
        for production in self.productions_of(ty).iter() {
            let Some(left) = self.size_left(production, size) else { continue };
            for arguments in self.argument_lists(&production.arguments, &[], left)? {
                if self.admits(
                    &production.head,
                    (production.reads_numbering, production.takes_reduction),
                    ty,
                    &arguments,
                ) {
                    found.push(node(production, ty, arguments));
                }
            }
        }
        // A small stage inside a larger program is listed soon enough without them.
        for (pattern, own) in self.patterns.clone().iter().filter(|_| ty.inputs().iter().any(|input| !input.is_flat()))
        {
            let Some(filling) = size.checked_sub(*own).filter(|&filling| filling <= LARGEST_FILLING) else { continue };
            let completions = self.completions(pattern, ty, spelled_out(pattern) + filling)?;
            found.extend(completions.iter().filter(|term| self.allows(term)).cloned());
        }
        self.listed += found.len();
        Ok(self.programs.entry(key).or_insert(found.into()).clone())
    }

    /// How many programs of exactly this type and size are well typed, redundant or not. None is listed.
    pub fn count(&mut self, ty: &Type, size: usize) -> u128 {
        let key = (ty.clone(), size);
        if let Some(&known) = self.counts.get(&key) {
            return known;
        }
        let mut count = 0u128;
        for production in self.productions_of(ty).iter().filter(|production| !production.reads_numbering) {
            let Some(left) = self.size_left(production, size) else { continue };
            count = count.saturating_add(match production.arguments.split_first() {
                Some((first, rest)) if production.takes_reduction => {
                    let (laws, steps) = (Laws(self.grammar.scope()), self.productions_of(first));
                    let reductions = steps.iter().filter(|step| laws.is_reduction(&step.head)).count() as u128;
                    left.checked_sub(1).map_or(0, |left| reductions.saturating_mul(self.count_lists(rest, left)))
                }
                None if production.takes_reduction => 0,
                _ => self.count_lists(&production.arguments, left),
            });
        }
        self.counts.insert(key, count);
        count
    }

    /// The size of the smallest program of this type, unless there is no small one.
    pub fn least(&mut self, ty: &Type) -> Option<usize> {
        (1..=LARGEST_LEAST).find(|&size| self.count(ty, size) > 0)
    }

    /// Whether a program that was put together elsewhere is one that it could list: it reads no numbering, and is not redundant.
    pub fn allows(&self, term: &Term) -> bool {
        let demands = self.grammar.scope().operator(&term.head).map(|it| self.grammar.demands(it, &term.ty));
        self.admits(&term.head, demands.unwrap_or_default(), &term.ty, &term.arguments)
            && term.arguments.iter().all(|argument| self.allows(argument))
    }

    fn count_lists(&mut self, types: &[Type], size: usize) -> u128 {
        let Some((first, rest)) = types.split_first() else { return (size == 0).into() };
        let with_first_of = |own: usize| match self.count_lists(rest, size - own) {
            0 => 0,
            endings => endings.saturating_mul(self.count(first, own)),
        };
        (1..=size).map(with_first_of).fold(0, u128::saturating_add)
    }

    /// What a production leaves of `size` for its arguments.
    fn size_left(&self, production: &Production, size: usize) -> Option<usize> {
        size.checked_sub(1 + usize::from(self.counts_rarity) * production.rarity)
    }

    /// The programs of this type and size that fill in the holes of `sketch`. What it spells out is never pruned.
    pub fn completions(&mut self, sketch: &Expr, ty: &Type, size: usize) -> Result<Programs, TooMany> {
        if size == 0 || sketch.output.as_ref().is_some_and(|stated| stated != ty.output()) {
            return Ok(Rc::default());
        }
        let productions: Rc<[Production]> = match &sketch.head {
            Head::Hole => return self.programs(ty, size),
            Head::Library(name) | Head::Tuned(name) => {
                let (all, fresh) = (self.productions_of(ty), matches!(sketch.head, Head::Tuned(_)));
                let own = all.iter().filter(|production| production.head.module() == Some(name));
                own.map(|production| Production { head: sketch.head.clone(), fresh, ..production.clone() }).collect()
            }
            Head::Formula(formula) => {
                let is_stated =
                    sketch.output.is_some() || formula.parameters.is_empty() || formula.output() == *ty.output();
                let fits = size == 1 && is_stated && formula.lower(ty, &self.grammar.scope()).is_ok();
                let term = || Term {
                    head: sketch.head.clone(),
                    fresh: formula.learns(),
                    ty: ty.clone(),
                    arguments: Vec::new(),
                };
                return Ok(fits.then(term).map(Arc::new).into_iter().collect());
            }
            Head::Operator(name, literal) => {
                let (grammar, operator) = (&self.grammar, self.grammar.scope().registry.operator(name, *literal));
                let uses = || operator.map(|it| grammar.uses_of(it, *literal, ty)).unwrap_or_default().into();
                self.uses.entry((sketch.head.clone(), ty.clone())).or_insert_with(uses).clone()
            }
        };
        if productions.is_empty() {
            return Ok(Rc::default());
        }
        let (key, mut found) = ((sketch.to_string(), ty.clone(), size), Vec::new());
        if let Some(known) = self.completions.get(&key) {
            return Ok(known.clone());
        }
        for production in productions.iter().filter(|production| production.head == sketch.head) {
            let lists = self.argument_lists(&production.arguments, &sketch.arguments, size - 1)?;
            found.extend(lists.into_iter().map(|arguments| node(production, ty, arguments)));
        }
        Ok(self.completions.entry(key).or_insert(found.into()).clone())
    }

    /// Every way to fill a hole of this type.
    pub fn productions_of(&mut self, ty: &Type) -> Rc<[Production]> {
        self.productions.entry(ty.clone()).or_insert_with(|| self.grammar.productions(ty).into()).clone()
    }

    /// Every way to fill holes of these types with programs whose sizes add up to `size`.
    fn argument_lists(
        &mut self,
        types: &[Type],
        sketches: &[Expr],
        size: usize,
    ) -> Result<Vec<Vec<Arc<Term>>>, TooMany> {
        let Some((last, earlier)) = types.split_last() else {
            return Ok(if size == 0 { vec![Vec::new()] } else { Vec::new() });
        };
        let mut lists = Vec::new();
        let smallest = |at: usize| sketches.get(at).map_or(1, |sketch| sketch.nodes().len());
        let least = smallest(earlier.len()).max(if earlier.is_empty() { size } else { 0 });
        for last_size in least..=size.saturating_sub((0..earlier.len()).map(smallest).sum()) {
            let beginnings = self.argument_lists(earlier, sketches, size - last_size)?;
            if beginnings.is_empty() {
                continue;
            }
            let endings = match sketches.get(earlier.len()) {
                Some(sketch) => self.completions(sketch, last, last_size)?,
                None => self.programs(last, last_size)?,
            };
            if self.listed + lists.len() + beginnings.len() * endings.len() > MAX_PROGRAMS {
                return Err(TooMany);
            }
            for beginning in &beginnings {
                lists.extend(endings.iter().map(|ending| beginning.iter().chain([ending]).cloned().collect()));
            }
        }
        Ok(lists)
    }

    fn admits(
        &self,
        head: &Head,
        (reads_numbering, takes_reduction): (bool, bool),
        ty: &Type,
        arguments: &[Arc<Term>],
    ) -> bool {
        let laws = Laws(self.grammar.scope());
        let reduces = || arguments.first().is_some_and(|first| laws.is_reduction(&first.head));
        let is_barred = reads_numbering || takes_reduction && !reduces();
        !(is_barred || self.prune && laws.is_redundant(head, ty, arguments))
    }
}

fn node(production: &Production, ty: &Type, arguments: Vec<Arc<Term>>) -> Arc<Term> {
    Arc::new(Term { head: production.head.clone(), fresh: production.fresh, ty: ty.clone(), arguments })
}

/// How many programs of this size there are if only the number of arguments constrains them.
pub fn count_untyped(scope: &Scope<'_>, size: usize) -> u128 {
    let arities: Vec<usize> = scope
        .registry
        .operators()
        .map(|operator| operator.signature().arguments.len())
        .chain(scope.modules.iter().map(|_| 0))
        .collect();
    fn lists(counts: &[u128], length: usize, size: usize) -> u128 {
        match length {
            0 => u128::from(size == 0),
            _ => (1..=size)
                .map(|first| counts[first].saturating_mul(lists(counts, length - 1, size - first)))
                .fold(0, u128::saturating_add),
        }
    }
    let mut counts = vec![0];
    for size in 1..=size {
        counts.push(arities.iter().map(|&arity| lists(&counts, arity, size - 1)).fold(0, u128::saturating_add));
    }
    counts[size]
}
