//! The programs that a plugin is tested in.

use std::sync::Arc;

use houdini_lang::{Adt, ArrayRole, Operator, Plugin, Registry, Term, Type};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::Writer;

/// How many programs an operator is tested in.
const PROGRAMS: usize = 8;
const DEEPEST: usize = 4;
const ITEMS: [&str; 8] = ["real[3]", "real", "real[2]", "real[8]", "bool", "class[3]", "token[7]", "real[2,9,12]"];
const ANSWERS: [&str; 5] = ["real", "real[3]", "real[8]", "bool", "class[3]"];

/// Function types over each ADT that is `chosen`, alone and nested, and over single items.
pub(super) fn goals(registry: &Registry, chosen: impl Fn(&Adt) -> bool) -> Vec<Type> {
    let mut shells = vec!["#".to_owned()];
    for adt in registry.adts().filter(|adt| chosen(adt)) {
        shells.extend([format!("{}<#>", adt.name), format!("{0}<{0}<#>>", adt.name)]);
        if adt.arrays.iter().any(|array| array.role == ArrayRole::Links) {
            shells.push(format!("{}<#, real[2]>", adt.name));
        }
    }
    let parse = |text: &str| text.parse::<Type>().expect("these types are well formed");
    let inputs = shells.iter().flat_map(|shell| ITEMS.map(|item| parse(&shell.replace('#', item))));
    let mut goals = Vec::new();
    for input in inputs {
        for depth in 0..=input.layers().len() {
            goals.extend(ANSWERS.map(|answer| Type::function(input.clone(), input.around(depth, parse(answer)))));
        }
    }
    goals
}

/// Small programs that use an operator at varied types, or that use each operator on an ADT.
pub(super) fn of(plugin: &Plugin, registry: &Registry, writer: &mut Writer<'_>) -> Result<Vec<Arc<Term>>, String> {
    let terms = match plugin {
        Plugin::Operator(operator) => using(operator, goals(registry, |_| true), writer, PROGRAMS, DEEPEST),
        Plugin::Adt(adt) => {
            let mut goals = goals(registry, |other| other.name == adt.name);
            goals.retain(|goal| goal.inputs()[0].layers().len() == 1);
            let on_structures = registry
                .operators()
                .filter(|operator| operator.signature().result.inputs().iter().any(|ty| !ty.is_flat()));
            on_structures.flat_map(|operator| using(operator, goals.clone(), writer, 1, 2)).collect()
        }
    };
    if terms.is_empty() {
        return Err(format!("no program can use it on items of any of the types {}", ITEMS.join(", ")));
    }
    Ok(terms)
}

/// Up to `count` programs with the operator in them, the shallowest first, each at another type.
fn using(
    operator: &Operator,
    mut goals: Vec<Type>,
    writer: &mut Writer<'_>,
    count: usize,
    deepest: usize,
) -> Vec<Arc<Term>> {
    let mut random = ChaCha8Rng::seed_from_u64(operator.name.bytes().map(u64::from).sum());
    goals.shuffle(&mut random);
    let mut terms: Vec<Arc<Term>> = Vec::new();
    for depth in 1..=deepest {
        // At most a third come from one depth, since a family's use as a step is found only inside a combinator.
        let wanted = (count - terms.len()).min(count.div_ceil(3));
        goals.retain(|goal| terms.iter().all(|term| term.ty != *goal));
        terms.extend(
            goals.iter().filter_map(|goal| writer.write(goal, depth, Some(operator), &mut random)).take(wanted),
        );
    }
    terms
}
