//! The primitives that formulas are made of, whichever plugins they come from.

use std::cell::RefCell;

use houdini_lang::{Column, Formula, Operator, Part, Scope, Type};

use super::machine::Machine;

pub(super) struct Function {
    pub name: String,
    pub arity: usize,
    pub cost: usize,
    pub commutes: bool,
    pub takes_truths: bool,
    pub gives_truth: bool,
    pub machine: RefCell<Machine>,
}

/// A language, and its functions of one number or two.
pub(crate) struct Kit<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) functions: Vec<Function>,
}

impl<'a> Kit<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        let uses =
            scope.registry.operators().flat_map(|operator| [1, 2].map(|arity| Function::new(operator, arity, scope)));
        let mut functions: Vec<Function> = uses.flatten().collect();
        // Of two equal columns the first is kept, and `p and q` reads better than `p * q`.
        functions.sort_by_key(|function| (!function.takes_truths, function.cost));
        Self { scope, functions }
    }
}

impl Function {
    fn new(operator: &Operator, arity: usize, scope: Scope<'_>) -> Option<Self> {
        let reals = vec![Type::real(1); arity];
        let ty = operator.type_in_formula(&reals, scope.registry)?;
        let inputs: Vec<Part> = (0..arity).map(|position| Part::Input(position, Column::Whole)).collect();
        let formula = Formula::new(&["a", "b"][..arity], [Part::call(&operator.name, inputs)]);
        let mut machine =
            Machine::new(formula.lower(&Type::Function(reals, Type::real(1).into()), &scope).ok()?, &|_| None)?;
        let (a, b) = (&[0.0, 1.0, -2.0, 0.3][..], &[1.0, 0.0, 5.0, 0.7][..]);
        Some(Self {
            name: operator.name.clone(),
            arity,
            cost: 1 + if operator.reduction().is_some() { 0 } else { operator.rarity },
            commutes: machine.run(&[a, b]).to_vec() == machine.run(&[b, a]),
            takes_truths: ty.inputs()[0] == Type::bool(),
            gives_truth: *ty.output() == Type::bool(),
            machine: machine.into(),
        })
    }
}
