//! The plugins in force, and the names that a program may use.

use std::{fmt, str::FromStr};

use crate::{Adt, Diagnostic, Head, Literal, Module, Operator};

/// Anything that can be registered.
#[derive(Clone)]
pub enum Plugin {
    /// A data structure.
    Adt(Adt),
    /// A combinator, primitive or module family.
    Operator(Operator),
}

impl From<Adt> for Plugin {
    fn from(adt: Adt) -> Self {
        Self::Adt(adt)
    }
}

impl From<Operator> for Plugin {
    fn from(operator: Operator) -> Self {
        Self::Operator(operator)
    }
}

/// What [`register!`](crate::register) leaves for [`Registry::linked`] to find.
pub struct Registration(pub fn() -> Plugin);

inventory::collect!(Registration);

/// Registers an [`Adt`] or an [`Operator`] with every program that links this crate.
#[macro_export]
macro_rules! register {
    ($plugin:expr) => {
        $crate::inventory::submit!($crate::Registration(|| $plugin.into()));
    };
}

/// Which operators a search may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// Everything. A search never depends on how an unordered structure is numbered.
    #[default]
    Full,
    /// Only what the HOUDINI paper has. Every structure is read in the order of its elements.
    Paper,
}

impl FromStr for Language {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "full" => Ok(Self::Full),
            "paper" => Ok(Self::Paper),
            _ => Err("the languages are full and paper".into()),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Full { "full" } else { "paper" })
    }
}

/// Why a plugin was refused.
#[derive(Debug, thiserror::Error)]
pub enum RegistryError {
    /// The name is taken.
    #[error("two plugins are named `{0}`; rename one")]
    Duplicate(String),
    /// The type rule does not parse.
    #[error("the type rule of plugin `{0}` is malformed: {1}")]
    Rule(String, Diagnostic),
}

/// A set of plugins, sorted by name.
#[derive(Clone, Default)]
pub struct Registry {
    adts: Vec<Adt>,
    operators: Vec<Operator>,
    language: Language,
}

impl Registry {
    /// Every plugin that a linked crate has registered.
    pub fn linked() -> Result<Self, RegistryError> {
        let mut registry = Self::default();
        inventory::iter::<Registration>().try_for_each(|registration| registry.add(registration.0()))?;
        Ok(registry)
    }

    /// Adds a plugin. Operators may share a name only if their literals tell them apart.
    pub fn add(&mut self, plugin: Plugin) -> Result<(), RegistryError> {
        match plugin {
            Plugin::Adt(adt) => {
                if self.adt(&adt.name).is_some() {
                    return Err(RegistryError::Duplicate(adt.name));
                }
                self.adts.push(adt);
                self.adts.sort_by(|a, b| a.name.cmp(&b.name));
            }
            Plugin::Operator(mut operator) => {
                let literals = [None, Some(Literal::Size), Some(Literal::Number(1))];
                if literals
                    .into_iter()
                    .any(|literal| operator.takes(literal) && self.operator(&operator.name, literal).is_some())
                {
                    return Err(RegistryError::Duplicate(operator.name));
                }
                operator.parse_rule().map_err(|error| RegistryError::Rule(operator.name.clone(), error))?;
                self.operators.push(operator);
                self.operators.sort_by_key(Operator::usage);
            }
        }
        Ok(())
    }

    /// The part of this registry that `language` has.
    pub fn restricted_to(&self, language: Language) -> Self {
        let operators = self.operators().filter(|operator| language == Language::Full || operator.in_paper);
        Self { adts: self.adts.clone(), operators: operators.cloned().collect(), language }
    }

    /// The language that this registry was restricted to.
    pub fn language(&self) -> Language {
        self.language
    }

    /// Every ADT.
    pub fn adts(&self) -> impl Iterator<Item = &Adt> {
        self.adts.iter()
    }

    /// Every operator.
    pub fn operators(&self) -> impl Iterator<Item = &Operator> {
        self.operators.iter()
    }

    /// The ADT of this name.
    pub fn adt(&self, name: &str) -> Option<&Adt> {
        self.adts().find(|adt| adt.name == name)
    }

    /// The operator that a call with this name and literal means.
    pub fn operator(&self, name: &str, literal: Option<Literal>) -> Option<&Operator> {
        self.operators().find(|operator| operator.name == name && operator.takes(literal))
    }
}

/// Everything that a program can name.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The plugins.
    pub registry: &'a Registry,
    /// The library's modules.
    pub modules: &'a [Module],
}

impl<'a> Scope<'a> {
    /// The scope of these plugins and modules.
    pub fn new(registry: &'a Registry, modules: &'a [Module]) -> Self {
        Self { registry, modules }
    }

    /// The operator that a head means, if it means one.
    pub fn operator(&self, head: &Head) -> Option<&'a Operator> {
        if let Head::Operator(name, literal) = head { self.registry.operator(name, *literal) } else { None }
    }

    /// The module that `lib.NAME` means.
    pub fn module(&self, name: &str) -> Option<&'a Module> {
        self.modules.iter().find(|module| module.name == name)
    }
}
