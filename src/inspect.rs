//! Looking at programs without training them.

use std::sync::Arc;

use houdini_lang::{Language, Module, Program, Scope, Term, Type, check, rule_of};
use houdini_search::{Abstraction, Grammar, Space, abstractions, count_untyped};
use serde::Serialize;

use crate::{Error, Houdini};

/// The programs of one size.
#[derive(Debug, Serialize)]
pub struct Level {
    /// The number of nodes.
    pub size: usize,
    /// How many there are if only the number of arguments is checked.
    pub untyped: u128,
    /// How many are well typed.
    pub typed: u128,
    /// Those that a search tries, which leaves out the redundant ones.
    #[serde(serialize_with = "as_text")]
    pub programs: Vec<Arc<Term>>,
}

/// An abstraction that the library's programs share.
#[derive(Debug, Serialize)]
pub struct Pattern {
    /// What a sketch calls it.
    pub name: String,
    /// The types of its arguments, and then its own. It is empty if a plugin that it needs is not loaded.
    #[serde(rename = "type")]
    pub ty: String,
    /// What it stands for.
    pub body: String,
    /// How many of the programs have it.
    pub uses: usize,
}

fn as_text<S: serde::Serializer>(programs: &[Arc<Term>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(programs.iter().map(|program| program.to_string()))
}

/// The programs of type `ty`, for each size up to `largest`.
pub fn enumerate(scope: Scope<'_>, ty: &Type, largest: usize) -> Result<Vec<Level>, Error> {
    let unsized_class = |part: &Type| matches!(part, Type::Tensor(_, shape) if shape.is_empty());
    let unknown_adt = |part: &Type| matches!(part, Type::Adt { name, .. } if scope.registry.adt(name).is_none());
    if !ty.is_ground() || ty.inputs().is_empty() || ty.any(&unsized_class) || ty.any(&unknown_adt) {
        return Err(Error::Module(
            ty.to_string(),
            "give a whole function type over known structures, such as `list<real[3]> -> class[4]`".into(),
        ));
    }
    let mut space = Space::new(Grammar::new(scope, ty).with_variants());
    let level = |size| {
        Ok(Level {
            size,
            untyped: count_untyped(&scope, size),
            typed: space.count(ty, size),
            programs: space.programs(ty, size)?.to_vec(),
        })
    };
    (1..=largest).map(level).collect()
}

impl Houdini {
    /// Infers a program's type, as one of type `goal` if that is given.
    pub fn check(&self, program: &Program, goal: Option<&Type>, language: Language) -> Result<Term, Error> {
        let modules = self.modules_for(Some(program), "", goal)?;
        Ok(check(program, goal, &Scope::new(&self.registry.restricted_to(language), &modules))?)
    }

    /// The programs of type `ty` over the plugins and the library, for each size up to `largest`.
    pub fn enumerate(&self, ty: &Type, largest: usize, language: Language) -> Result<Vec<Level>, Error> {
        enumerate(
            Scope::new(&self.registry.restricted_to(language), &self.modules_for(None, "", Some(ty))?),
            ty,
            largest,
        )
    }

    /// The abstractions that later searches take as one step.
    pub fn abstractions(&self) -> Result<Vec<Pattern>, Error> {
        let programs: Vec<_> = self.winners("")?.into_iter().map(|winner| winner.program.root).collect();
        let describe = |Abstraction { name, body, uses }| {
            let ty = rule_of(&body.clone().into(), &Scope::new(&self.registry, &[])).unwrap_or_default();
            Pattern { name, ty, body: body.to_string(), uses }
        };
        Ok(abstractions(&programs).into_iter().map(describe).collect())
    }

    /// The newest modules that owe nothing to the task `learning`, and any earlier versions that `program` names.
    ///
    /// An imported encoder is adapted to the items that `goal` takes.
    pub(crate) fn modules_for(
        &self,
        program: Option<&Program>,
        learning: &str,
        goal: Option<&Type>,
    ) -> Result<Vec<Module>, Error> {
        let records = self.library.tasks_apart_from(learning).flat_map(|task| &task.modules);
        let mut modules = records.map(|record| self.library.load(record)).collect::<Result<Vec<_>, _>>()?;
        for node in program.iter().flat_map(|program| program.root.nodes()) {
            if let Some(name) = node.head.module()
                && modules.iter().all(|module| module.name != *name)
                && let Ok((task, record)) = self.library.find(name)
            {
                if !name.contains('@') {
                    let cause = format!(
                        "it comes from `{learning}`, which is being learned again; to use it anyway, write lib.{name}@{}",
                        task.version
                    );
                    return Err(Error::Module(name.clone(), cause));
                }
                modules.push(Module { name: name.clone(), ..self.library.load(record)? });
            }
        }
        let items = goal.and_then(|goal| goal.inputs().first());
        Ok(modules
            .into_iter()
            .map(|module| items.and_then(|items| module.adapted_to(items)).unwrap_or(module))
            .collect())
    }
}
