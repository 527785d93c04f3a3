//! The paper's Table 1: how many programs there are, with and without types.

use serde::Serialize;

use crate::{
    Error, enumerate,
    lang::{Language, Module, Registry, Scope, Type},
};

const SIZES: std::ops::RangeInclusive<usize> = 4..=6;

/// The programs of one size, for one task of CS1.
#[derive(Clone, Debug, Serialize)]
pub struct Table1Row {
    /// The task, from 1 to 4.
    pub task: usize,
    /// The number of nodes.
    pub size: usize,
    /// How many programs there are if only the number of arguments is checked.
    pub untyped: u128,
    /// How many are well typed.
    pub typed: u128,
    /// How many of those a search would try.
    pub tried: usize,
}

/// Counts programs in the paper's language, with the library that the paper has before each task of CS1.
pub fn table1(registry: &Registry) -> Result<Vec<Table1Row>, Error> {
    let registry = registry.restricted_to(Language::Paper);
    let (recogniser, counter) = ("real[1,28,28] -> bool", "list<real[1,28,28]> -> real");
    // Counting needs only the modules' types.
    let module =
        |name: &str, ty: &str| ty.parse().map(|ty| Module { name: name.into(), ty, graph: Default::default() });
    let library =
        [module("first", recogniser)?, module("second", recogniser)?, module("step", "(real, bool) -> real")?];
    let mut rows = Vec::new();
    for (earlier, goal) in [recogniser, recogniser, counter, counter].into_iter().enumerate() {
        let levels = enumerate(Scope::new(&registry, &library[..earlier]), &goal.parse::<Type>()?, *SIZES.end())?;
        let wanted = levels.into_iter().filter(|level| SIZES.contains(&level.size));
        rows.extend(wanted.map(|level| Table1Row {
            task: earlier + 1,
            size: level.size,
            untyped: level.untyped,
            typed: level.typed,
            tried: level.programs.len(),
        }));
    }
    Ok(rows)
}
