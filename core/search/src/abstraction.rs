//! Compressing solved programs into named patterns with holes, after DreamCoder and Stitch.

use std::{cmp::Reverse, collections::BTreeMap};

use houdini_lang::{COMPOSE, Expr, Head, Term};

/// How many are learned. Each makes every later search list a little more.
const MOST: usize = 12;
/// A pattern that spells out fewer nodes saves nothing.
const SMALLEST: usize = 3;
/// How many fragments of one outline are compared with each other, the newest first.
const COMPARED: usize = 24;

/// A part that several solved programs share. A search takes it as one step.
#[derive(Clone, Debug)]
pub struct Abstraction {
    /// The names of its operators, joined by `_`. A sketch may call it by this, with an argument for each hole.
    pub name: String,
    /// What it stands for, with holes where the programs differ.
    pub body: Expr,
    /// How many of the programs have it.
    pub uses: usize,
}

/// The patterns that shorten `programs` most, each chosen once those before it have been put in.
pub fn abstractions(programs: &[Expr]) -> Vec<Abstraction> {
    let (mut programs, mut learned) = (programs.iter().map(without_modules).collect::<Vec<_>>(), Vec::new());
    while learned.len() < MOST
        && let Some((pattern, uses)) = best_pattern(&programs)
    {
        let body = expanded(&pattern, &learned).unwrap_or_else(|_| pattern.clone());
        let name = name_for(&body, &learned);
        programs = programs.iter().map(|program| rewritten(program, &pattern, &name)).collect();
        learned.push(Abstraction { name, body, uses });
    }
    learned
}

/// `program` with each call of an abstraction written out. It fails with a call that has the wrong number of arguments.
pub fn expanded(program: &Expr, abstractions: &[Abstraction]) -> Result<Expr, String> {
    let arguments: Vec<Expr> =
        program.arguments.iter().map(|argument| expanded(argument, abstractions)).collect::<Result<_, _>>()?;
    match abstractions.iter().find(|it| program.head == Head::Operator(it.name.clone(), None)) {
        Some(it) if it.holes() != arguments.len() => {
            Err(format!("`{}` takes {} program(s) as arguments, not {}", it.name, it.holes(), arguments.len()))
        }
        Some(it) => Ok(filled(&it.body, &mut arguments.into_iter())),
        None if program.head.is_pipe() => Ok(joined(arguments.iter().flat_map(stages).cloned().collect())),
        None => Ok(Expr { arguments, ..program.clone() }),
    }
}

impl Abstraction {
    /// How many arguments it takes.
    pub fn holes(&self) -> usize {
        self.body.nodes().len() - spelled_out(&self.body)
    }

    /// If `term` starts with it: what fills the holes, and then any stages that follow.
    pub(crate) fn split<'t>(&self, term: &'t Term) -> Option<(Vec<&'t Term>, Option<&'t Term>)> {
        let (mut pattern, mut term, mut fillings) = (&self.body, term, Vec::new());
        while pattern.head.is_pipe() {
            (term.head.is_pipe() && fits(&pattern.arguments[0], &term.arguments[0], &mut fillings)).then_some(())?;
            (pattern, term) = (&pattern.arguments[1], &term.arguments[1]);
        }
        let (last, rest) =
            if term.head.is_pipe() { (&*term.arguments[0], Some(&*term.arguments[1])) } else { (term, None) };
        fits(pattern, last, &mut fillings).then_some((fillings, rest))
    }

    /// It as the start of a longer pipeline.
    pub(crate) fn continued(&self) -> Expr {
        joined(stages(&self.body).into_iter().cloned().chain([Head::Hole.into()]).collect())
    }
}

/// Whether `term` is `pattern` with its holes filled. What fills them is added to `fillings`.
pub(crate) fn fits<'t>(pattern: &Expr, term: &'t Term, fillings: &mut Vec<&'t Term>) -> bool {
    if pattern.head == Head::Hole {
        fillings.push(term);
        return true;
    }
    pattern.head == term.head && pattern.arguments.iter().zip(&term.arguments).all(|(own, it)| fits(own, it, fillings))
}

/// The number of nodes that are not holes.
pub(crate) fn spelled_out(pattern: &Expr) -> usize {
    pattern.nodes().iter().filter(|node| node.head != Head::Hole).count()
}

/// A module is one task's own, so a pattern has a hole in its place.
fn without_modules(program: &Expr) -> Expr {
    match program.head.module() {
        Some(_) => Head::Hole.into(),
        None => Expr { arguments: program.arguments.iter().map(without_modules).collect(), ..program.clone() },
    }
}

fn best_pattern(programs: &[Expr]) -> Option<(Expr, usize)> {
    let fragments: Vec<Vec<Expr>> = programs.iter().map(fragments_of).collect();
    let mut by_outline = BTreeMap::<String, Vec<&Expr>>::new();
    for fragment in fragments.iter().rev().flatten() {
        let outline: Vec<&Head> = stages(fragment).into_iter().map(|stage| &stage.head).collect();
        let alike = by_outline.entry(format!("{:?}", (outline.len(), outline[0], outline.last()))).or_default();
        if alike.len() < COMPARED && alike.iter().all(|other| !covers(other, fragment) || !covers(fragment, other)) {
            alike.push(fragment);
        }
    }
    let pairs = by_outline.values().flat_map(|alike| alike.iter().flat_map(move |a| alike.iter().map(move |b| (a, b))));
    let patterns: BTreeMap<String, Expr> = pairs.map(|(a, b)| common(a, b)).map(|it| (it.to_string(), it)).collect();
    let uses = |pattern: &Expr| fragments.iter().filter(|own| own.iter().any(|it| covers(pattern, it))).count();
    let counted = patterns.into_values().filter(|it| spelled_out(it) >= SMALLEST).map(|it| (uses(&it), it));
    let saving = |(uses, pattern): &(usize, Expr)| Reverse(uses.saturating_sub(1) * (spelled_out(pattern) - 1));
    counted.filter(|(uses, _)| *uses > 1).min_by_key(saving).map(|(uses, pattern)| (pattern, uses))
}

/// Every run of stages, at any depth, that neither starts nor ends with a hole.
fn fragments_of(program: &Expr) -> Vec<Expr> {
    let stages = stages(program);
    let ends = || (0..stages.len()).filter(|&at| stages[at].head != Head::Hole);
    let runs = ends().flat_map(|first| ends().filter(move |&last| last >= first).map(move |last| first..=last));
    let inner = stages.iter().flat_map(|stage| &stage.arguments).flat_map(fragments_of);
    runs.map(|run| joined(stages[run].iter().copied().cloned().collect())).chain(inner).collect()
}

/// The most specific pattern that covers both.
fn common(a: &Expr, b: &Expr) -> Expr {
    if a.head != b.head || stages(a).len() != stages(b).len() {
        return Head::Hole.into();
    }
    let arguments: Vec<Expr> = a.arguments.iter().zip(&b.arguments).map(|(a, b)| common(a, b)).collect();
    let is_idle = a.head.is_pipe() && arguments.iter().all(|argument| argument.head == Head::Hole);
    if is_idle { Head::Hole.into() } else { Expr { arguments, ..a.clone() } }
}

fn covers(pattern: &Expr, program: &Expr) -> bool {
    arguments_in(pattern, program).is_some()
}

fn arguments_in<'p>(pattern: &Expr, program: &'p Expr) -> Option<Vec<&'p Expr>> {
    if pattern.head == Head::Hole {
        return Some(vec![program]);
    }
    let each = pattern.arguments.iter().zip(&program.arguments).map(|(own, it)| arguments_in(own, it));
    (pattern.head == program.head).then(|| each.collect::<Option<Vec<_>>>())?.map(|each| each.concat())
}

/// `program` with a call of `name` wherever it has `pattern`.
fn rewritten(program: &Expr, pattern: &Expr, name: &str) -> Expr {
    let (mut waiting, length, mut done) = (&stages(program)[..], stages(pattern).len(), Vec::new());
    while let Some(first) = waiting.first() {
        let run = waiting.get(..length).map(|run| joined(run.iter().copied().cloned().collect()));
        let (stage, taken) = match run.as_ref().and_then(|run| arguments_in(pattern, run)) {
            Some(arguments) => (Expr::call(name, arguments.into_iter().cloned().collect::<Vec<_>>()), length),
            None => ((*first).clone(), 1),
        };
        done.push(Expr { arguments: stage.arguments.iter().map(|it| rewritten(it, pattern, name)).collect(), ..stage });
        waiting = &waiting[taken..];
    }
    joined(done)
}

fn name_for(body: &Expr, taken: &[Abstraction]) -> String {
    let word = |node: &Expr| match &node.head {
        // Constants and joins would only make a name longer.
        Head::Operator(name, literal) if !node.head.is_pipe() && (literal.is_none() || !node.arguments.is_empty()) => {
            Some(name.clone())
        }
        Head::Formula(_) => Some("rule".into()),
        _ => None,
    };
    let words: Vec<String> = body.nodes().into_iter().filter_map(word).collect();
    // A lone word is an operator's own name.
    let stem = if words.len() > 1 { words.join("_") } else { format!("{}_pattern", words.concat()) };
    let mut names = (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}{count}") });
    names.find(|name| taken.iter().all(|other| other.name != *name)).expect("numbers do not run out")
}

fn filled(pattern: &Expr, arguments: &mut dyn Iterator<Item = Expr>) -> Expr {
    match pattern.head {
        Head::Hole => arguments.next().unwrap_or_else(|| pattern.clone()),
        _ => Expr { arguments: pattern.arguments.iter().map(|it| filled(it, arguments)).collect(), ..pattern.clone() },
    }
}

fn stages(program: &Expr) -> Vec<&Expr> {
    if program.head.is_pipe() { program.arguments.iter().flat_map(stages).collect() } else { vec![program] }
}

fn joined(stages: Vec<Expr>) -> Expr {
    stages.into_iter().rev().reduce(|rest, first| Expr::call(COMPOSE, [first, rest])).expect("a program has a stage")
}
