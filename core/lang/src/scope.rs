//! The names that a program may use.

use crate::{FeatureNames, Head, Module, Operator, Registry};

/// Everything that a program can name.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The plugins.
    pub registry: &'a Registry,
    /// The library's modules.
    pub modules: &'a [Module],
    /// What formulas may call the task's features.
    pub names: &'a FeatureNames,
}

impl<'a> Scope<'a> {
    /// The scope of these plugins and modules.
    pub fn new(registry: &'a Registry, modules: &'a [Module]) -> Self {
        static UNNAMED: FeatureNames = FeatureNames { items: Vec::new(), edges: Vec::new() };
        Self { registry, modules, names: &UNNAMED }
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
