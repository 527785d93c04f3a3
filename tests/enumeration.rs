//! Enumeration against brute force.

use std::collections::BTreeSet;

use houdini::{
    conformance::Trial,
    lang::{Language, Module, Registry, Scope, Term, Type, check},
    search::{Grammar, Space, count_untyped},
};

use crate::support::{random, ty};

/// Every text of this size, with each operator given the right number of arguments.
fn every_text(size: usize, leaves: &[String], forms: &[&str]) -> Vec<String> {
    let mut texts = if size == 1 { leaves.to_vec() } else { Vec::new() };
    for form in forms.iter().filter(|_| size > 1) {
        let splits = if form.contains('B') { 1..size - 1 } else { size - 1..size };
        for first in splits {
            let seconds =
                if form.contains('B') { every_text(size - 1 - first, leaves, forms) } else { vec![String::new()] };
            for a in every_text(first, leaves, forms) {
                texts.extend(seconds.iter().map(|b| form.replace('A', &a).replace('B', b)));
            }
        }
    }
    texts
}

fn only(names: &[&str]) -> Registry {
    let (all, mut some) = (Registry::linked().unwrap(), Registry::default());
    all.adts().for_each(|adt| some.add(adt.clone().into()).unwrap());
    all.operators()
        .filter(|operator| names.contains(&operator.name.as_str()))
        .for_each(|operator| some.add(operator.clone().into()).unwrap());
    some
}

fn library() -> [Module; 2] {
    [("hot", "real[16] -> bool"), ("step", "(real, real) -> real")].map(|(name, text)| Module {
        name: name.into(),
        ty: ty(text),
        graph: Default::default(),
    })
}

/// Unlike the printer's, this text keeps the nesting of pipelines.
fn tree(term: &Term) -> String {
    format!("{:?}:{}({})", term.head, term.ty, term.arguments.iter().map(|argument| tree(argument)).collect::<String>())
}

#[test]
fn enumeration_equals_generating_every_text_and_checking_it() {
    let (registry, modules) =
        (only(&["compose", "map", "fold", "conv", "repeat", "zeros", "add", "mlp", "lstm"]), library());
    let scope = Scope::new(&registry, &modules);
    let mut leaves = ["lib.hot", "lib.step", "add", "zeros(1)", "zeros(16)"].map(String::from).to_vec();
    for payload in ["real", "bool", "real[16]"] {
        leaves.extend([format!("mlp<{payload}>"), format!("lstm<{payload}>"), format!("lstm<list<{payload}>>")]);
    }
    let forms = ["compose(A, B)", "fold(A, B)", "map(A)", "conv(A)", "repeat(2, A)", "repeat(size, A)"];
    let mut total = 0;
    for size in 1..=5 {
        let programs: Vec<_> = every_text(size, &leaves, &forms).iter().map(|text| text.parse().unwrap()).collect();
        for goal in ["list<real[16]> -> real", "list<real> -> list<bool>", "real[16] -> bool"].map(ty) {
            let typed = programs.iter().filter_map(|program| check(program, Some(&goal), &scope).ok());
            let expected: BTreeSet<String> = typed.filter(|term| term.ty == goal).map(|term| tree(&term)).collect();
            let found = Space::unpruned(Grammar::new(scope, &goal)).programs(&goal, size).unwrap();
            total += expected.len();
            assert_eq!(found.iter().map(|term| tree(term)).collect::<BTreeSet<_>>(), expected, "{goal} at size {size}");
            assert_eq!(found.len(), expected.len(), "{goal} at size {size} has repeats");
            assert_eq!(Space::new(Grammar::new(scope, &goal)).count(&goal, size), expected.len() as u128);
        }
    }
    assert!(total > 200, "only {total} programs were compared");
}

#[test]
fn the_untyped_count_equals_the_number_of_texts() {
    let (registry, modules) = (only(&["compose", "map", "mlp"]), library());
    for size in 1..=6 {
        let texts = every_text(size, &["mlp", "lib.hot", "lib.step"].map(String::from), &["compose(A, B)", "map(A)"]);
        assert_eq!(count_untyped(&Scope::new(&registry, &modules), size), texts.len() as u128);
    }
}

fn texts(registry: &Registry, goal: &Type, largest: usize) -> Vec<String> {
    let levels = houdini::enumerate(Scope::new(registry, &library()), goal, largest).unwrap();
    levels.iter().flat_map(|level| &level.programs).map(|program| program.to_string()).collect()
}

#[test]
fn a_search_sees_each_program_once_and_its_text_checks_as_the_same_program() {
    let (registry, modules, goal) = (Registry::linked().unwrap(), library(), ty("list<real[16]> -> real"));
    let texts = texts(&registry, &goal, 6);
    assert_eq!(texts.iter().collect::<BTreeSet<_>>().len(), texts.len());
    assert!(texts.contains(&"map(lib.hot) |> fold(add, zeros(1))".into()));
    for text in texts {
        assert!(!text.contains("map(lib.hot) |> map(") && !text.contains("mlp<real> |> mlp"), "{text} is redundant");
        assert_eq!(
            check(&text.parse().unwrap(), Some(&goal), &Scope::new(&registry, &modules)).unwrap().to_string(),
            text
        );
    }
}

#[test]
fn no_program_that_a_search_tries_on_a_graph_can_tell_how_its_nodes_are_numbered() {
    let (registry, mut random, mut tried) = (Registry::linked().unwrap(), random(0), 0);
    for goal in ["graph<real[2], real> -> graph<real, real>", "graph<real[2]> -> bool"].map(ty) {
        let levels = houdini::enumerate(Scope::new(&registry, &[]), &goal, 7).unwrap();
        let programs: Vec<_> = levels.iter().flat_map(|level| &level.programs).collect();
        for program in programs.iter().step_by(programs.len().div_ceil(300)) {
            let mut trial = Trial::new(program, &registry, &mut random).unwrap();
            assert_eq!(trial.numbering(), Ok(()), "{program}");
            tried += 1;
        }
    }
    assert!(tried > 300, "only {tried} programs were tried");
    let ordered =
        check(&"lstm".parse().unwrap(), Some(&ty("graph<real> -> real")), &Scope::new(&registry, &[])).unwrap();
    assert!(Trial::new(&ordered, &registry, &mut random).unwrap().numbering().is_err());
}

#[test]
fn only_the_papers_language_reads_a_graph_in_the_order_of_its_nodes() {
    let (full, goal) = (Registry::linked().unwrap(), ty("graph<real> -> real"));
    let (in_full, in_paper) = (texts(&full, &goal, 3), texts(&full.restricted_to(Language::Paper), &goal, 3));
    assert!(in_full.contains(&"fold(add, zeros(1))".into()) && !in_paper.contains(&"fold(add, zeros(1))".into()));
    for ordered in ["lstm<real>", "fold(mlp<real>, zeros(1))", "fold(lib.step, zeros(1))"].map(String::from) {
        assert!(in_paper.contains(&ordered) && !in_full.contains(&ordered), "{ordered}");
    }
}
