//! Type inference.

use std::{ops::Range, sync::Arc};

use crate::{
    Diagnostic, Expr, Formula, Head, Literal, LiteralKind, Operator, OperatorKind, Program, Scope, Term, Type, Unifier,
    types::comma_separated,
};

/// Infers the type of every node of `program`, as a program of type `goal` if one is given.
///
/// Whatever the text and the goal leave open stays a variable.
pub fn check(program: &Program, goal: Option<&Type>, scope: &Scope<'_>) -> Result<Term, Diagnostic> {
    let (mut term, unifier) = infer(program, goal, scope)?;
    [term.ty] = unifier.present([&term.ty]);
    Ok(term)
}

/// A program with holes as a type rule: the types of the holes, and then its own.
pub fn rule_of(program: &Program, scope: &Scope<'_>) -> Result<String, Diagnostic> {
    let (term, unifier) = infer(program, None, scope)?;
    let holes = term.nodes().into_iter().filter(|node| node.head == Head::Hole).map(|hole| hole.ty.clone());
    let [all] = unifier.present([&Type::Tuple(holes.chain([term.ty.clone()]).collect())]);
    Ok(match &all.parts()[..] {
        [holes @ .., own] if !holes.is_empty() => format!("({}) => {own}", comma_separated(holes)),
        own => comma_separated(own),
    })
}

fn infer(program: &Program, goal: Option<&Type>, scope: &Scope<'_>) -> Result<(Term, Unifier), Diagnostic> {
    let mut checker = Checker {
        scope,
        unifier: Unifier::default(),
        inputs: Vec::new(),
        fresh: Vec::new(),
        formulas: Vec::new(),
        owners: Vec::new(),
    };
    let term = checker.run(&program.root, goal);
    Ok((term.map_err(|(span, message)| Diagnostic { message, text: program.text.clone(), span })?, checker.unifier))
}

type Failure = (Range<usize>, String);

/// A value that flows into a leaf, or out of the program. Only here may a `bool` become a `real`.
struct Passing<'a> {
    expected: Type,
    given: Type,
    to: &'a Expr,
}

struct Checker<'a> {
    scope: &'a Scope<'a>,
    unifier: Unifier,
    inputs: Vec<Passing<'a>>,
    fresh: Vec<(&'a Operator, Type, &'a Expr)>,
    formulas: Vec<(&'a Formula, Type, &'a Expr)>,
    /// The node that brought each of the unifier's bounds.
    owners: Vec<&'a Expr>,
}

fn fail<T>(expr: &Expr, message: String) -> Result<T, Failure> {
    Err((expr.span.clone(), message))
}

impl<'a> Checker<'a> {
    fn run(&mut self, root: &'a Expr, goal: Option<&Type>) -> Result<Term, Failure> {
        let output = self.unifier.variable();
        let ty = match goal {
            Some(Type::Function(inputs, _)) => Type::Function(inputs.clone(), output.clone().into()),
            _ => output.clone(),
        };
        let term = self.infer(root, ty)?;
        self.pass_known_inputs()?;
        if let Some(goal) = goal
            && !self.unifier.accept(goal.output(), &output)
        {
            let [output] = self.unifier.present([&output]);
            return fail(root, format!("this gives {output}, but {} is wanted", goal.output()));
        }
        while !self.inputs.is_empty() {
            self.pass(0)?;
            self.pass_known_inputs()?;
        }
        self.check_leaves_and_bounds()?;
        Ok(self.resolve(&term))
    }

    fn infer(&mut self, expr: &'a Expr, expected: Type) -> Result<Term, Failure> {
        let mut fresh = matches!(expr.head, Head::Tuned(_));
        let (argument_types, ty) = match &expr.head {
            Head::Hole => (Vec::new(), expected.clone()),
            Head::Library(name) | Head::Tuned(name) => match self.scope.module(name) {
                Some(module) => (Vec::new(), module.ty.clone()),
                None => {
                    let known: Vec<&str> = self.scope.modules.iter().map(|module| module.name.as_str()).collect();
                    let has = if known.is_empty() {
                        "it is empty".into()
                    } else {
                        format!("it has {}", comma_separated(&known))
                    };
                    return fail(expr, format!("the library has no module `{name}`; {has}"));
                }
            },
            Head::Formula(formula) => {
                fresh = formula.learns();
                (Vec::new(), self.formula_type(formula, expr, &expected))
            }
            Head::Operator(name, literal) => {
                let operator = self.operator(expr, name, *literal)?;
                fresh = operator.kind == OperatorKind::Family;
                if fresh {
                    (Vec::new(), self.fresh_type(operator, expr, &expected))
                } else {
                    self.rule_type(operator, expr, *literal)?
                }
            }
        };
        if argument_types.len() != expr.arguments.len() {
            return fail(
                expr,
                format!("this takes {} program(s) as arguments, not {}", argument_types.len(), expr.arguments.len()),
            );
        }
        let is_leaf = expr.head.module().is_some()
            || expr.arguments.is_empty() && !fresh && matches!(expr.head, Head::Operator(..));
        let loose = if is_leaf { self.loosen_inputs(&ty, expr) } else { ty.clone() };
        if !self.unifier.unify(&expected, &loose) {
            let [ty, expected] = self.unifier.present([&ty, &expected]);
            return fail(expr, format!("this has type {ty}, but {expected} is needed here"));
        }
        if let Some(stated) = &expr.output
            && !self.unifier.unify(stated, self.unifier.resolve(&loose).output())
        {
            let [needed] = self.unifier.present([self.unifier.resolve(&loose).output()]);
            return fail(expr, format!("this is said to give {stated}, but {needed} is needed here"));
        }
        let arguments =
            expr.arguments.iter().zip(argument_types).map(|(argument, ty)| self.infer(argument, ty).map(Arc::new));
        Ok(Term { head: expr.head.clone(), fresh, ty: expected, arguments: arguments.collect::<Result<_, _>>()? })
    }

    fn operator(&self, expr: &Expr, name: &str, literal: Option<Literal>) -> Result<&'a Operator, Failure> {
        let registry = self.scope.registry;
        registry.operator(name, literal).map_or_else(
            || {
                let forms: Vec<String> =
                    registry.operators().filter(|other| other.name == name).map(Operator::usage).collect();
                if !forms.is_empty() {
                    return fail(expr, format!("write this as {}", forms.join(" or ")));
                }
                let mut known: Vec<&str> = registry.operators().map(|operator| operator.name.as_str()).collect();
                known.dedup();
                fail(expr, format!("unknown name `{name}`; the language has {}, and lib.NAME", comma_separated(&known)))
            },
            Ok,
        )
    }

    fn rule_type(
        &mut self,
        operator: &Operator,
        expr: &'a Expr,
        literal: Option<Literal>,
    ) -> Result<(Vec<Type>, Type), Failure> {
        let (arguments, result) = self.unifier.instantiate(operator.signature());
        self.owners.resize(self.unifier.bound_count(), expr);
        if let (Some(Literal::Number(number)), false) = (literal, operator.literal == Some(LiteralKind::Ceiling)) {
            if !(1..=LiteralKind::MAX).contains(&number) {
                return fail(expr, format!("the number must be from 1 to {}", LiteralKind::MAX));
            }
            if operator.literal == Some(LiteralKind::Width) {
                self.unifier.unify(result.output(), &Type::real(number));
            }
        }
        Ok((arguments, result))
    }

    fn fresh_type(&mut self, family: &'a Operator, expr: &'a Expr, expected: &Type) -> Type {
        let arity = self.unifier.resolve(expected).inputs().len().max(1);
        let ty = Type::Function((0..arity).map(|_| self.unifier.variable()).collect(), self.unifier.variable().into());
        self.fresh.push((family, ty.clone(), expr));
        ty
    }

    /// A formula takes whatever it is given. A constant may also be any flat type that is needed.
    fn formula_type(&mut self, formula: &'a Formula, expr: &'a Expr, expected: &Type) -> Type {
        let (expected, output) =
            (self.unifier.resolve(expected), expr.output.clone().unwrap_or_else(|| formula.output()));
        let ty = match (formula.parameters.len(), expected.inputs().len()) {
            (0, 0) if expected.is_ground() => expected,
            (0, _) => output,
            (count, 0) | (_, count) => {
                Type::Function((0..count).map(|_| self.unifier.variable()).collect(), output.into())
            }
        };
        self.formulas.push((formula, ty.clone(), expr));
        ty
    }

    fn loosen_inputs(&mut self, ty: &Type, to: &'a Expr) -> Type {
        let Type::Function(inputs, output) = ty else { return ty.clone() };
        let loosen = |expected: &Type| {
            let given = self.unifier.variable();
            self.inputs.push(Passing { expected: expected.clone(), given: given.clone(), to });
            given
        };
        Type::Function(inputs.iter().map(loosen).collect(), output.clone())
    }

    fn pass_known_inputs(&mut self) -> Result<(), Failure> {
        while let Some(next) = self.inputs.iter().position(|passing| self.unifier.resolve(&passing.given).is_ground()) {
            self.pass(next)?;
        }
        Ok(())
    }

    fn pass(&mut self, position: usize) -> Result<(), Failure> {
        let Passing { expected, given, to } = self.inputs.remove(position);
        if self.unifier.accept(&expected, &given) {
            return Ok(());
        }
        let [expected, given] = self.unifier.present([&expected, &given]);
        fail(to, format!("this takes {expected}, but is given {given}"))
    }

    fn check_leaves_and_bounds(&self) -> Result<(), Failure> {
        if let Some((position, ty, bound)) = self.unifier.broken_bound(self.scope.registry) {
            let [ty] = if matches!(ty, Type::Variable(_)) { [ty] } else { self.unifier.present([&ty]) };
            return fail(self.owners[position], format!("this needs {bound}, which {ty} is not"));
        }
        for (family, ty, expr) in &self.fresh {
            let ty = self.unifier.resolve(ty);
            if ty.is_ground() && !family.proposes(&ty) {
                return fail(expr, format!("no {} has type {ty}", family.name));
            }
        }
        for (formula, ty, expr) in &self.formulas {
            let ty = self.unifier.resolve(ty);
            if let Some(Err(cause)) = ty.is_ground().then(|| formula.lower(&ty, self.scope)) {
                return fail(expr, cause);
            }
        }
        Ok(())
    }

    fn resolve(&self, term: &Term) -> Term {
        let arguments = term.arguments.iter().map(|argument| Arc::new(self.resolve(argument))).collect();
        Term { head: term.head.clone(), fresh: term.fresh, ty: self.unifier.resolve(&term.ty), arguments }
    }
}
