//! Unification, shared by the type checker and by enumeration.

use std::collections::HashMap;

use crate::{
    Atom, Bound, Registry, Signature, Type,
    types::{HIDDEN_EDGE, is_variable},
};

/// A growing substitution, with the bounds that its variables must meet.
///
/// An ADT variable is bound to `Type::Variable(name of the ADT)`.
#[derive(Clone, Debug, Default)]
pub struct Unifier {
    bindings: HashMap<String, Type>,
    bounds: Vec<(Type, Bound)>,
    instances: usize,
}

impl Unifier {
    /// A type variable that has not been used before.
    pub fn variable(&mut self) -> Type {
        self.instances += 1;
        Type::Variable(format!("t{}", self.instances))
    }

    /// The argument and result types of `signature`, with variables of their own.
    pub fn instantiate(&mut self, signature: &Signature) -> (Vec<Type>, Type) {
        self.instances += 1;
        let instance = self.instances;
        let rename = &mut |name: &str| Type::Variable(format!("{name}{instance}"));
        self.bounds.extend(signature.bounds.iter().map(|(name, bound)| (rename(name), bound.clone())));
        (signature.arguments.iter().map(|ty| ty.substitute(rename)).collect(), signature.result.substitute(rename))
    }

    /// `ty` with everything known so far filled in.
    pub fn resolve(&self, ty: &Type) -> Type {
        ty.substitute(&mut |name| match self.bindings.get(name) {
            Some(bound) => self.resolve(bound),
            None => Type::Variable(name.into()),
        })
    }

    /// Makes two types equal, or returns false.
    pub fn unify(&mut self, left: &Type, right: &Type) -> bool {
        self.relate(left, right, false)
    }

    /// Like [`unify`](Self::unify), but a `bool` in `given` may stand for a `real` in `expected`.
    pub fn accept(&mut self, expected: &Type, given: &Type) -> bool {
        self.relate(expected, given, true)
    }

    fn relate(&mut self, expected: &Type, given: &Type, widen: bool) -> bool {
        let (expected, given) = (self.resolve(expected), self.resolve(given));
        match (&expected, &given) {
            _ if expected == given => true,
            (Type::Variable(name), Type::Tensor(Atom::Bool, shape)) if widen && self.must_be_real(&expected) => {
                self.bind(name, Type::Tensor(Atom::Real, shape.clone()))
            }
            (Type::Variable(name), other) | (other, Type::Variable(name)) => self.bind(name, other.clone()),
            (Type::Tensor(Atom::Real, expected), Type::Tensor(Atom::Bool, given)) => widen && expected == given,
            (Type::Adt { name: left, .. }, Type::Adt { name: right, .. }) => {
                self.unify_names(left, right) && self.relate_parts(&expected, &given, widen)
            }
            (Type::Tuple(_), Type::Tuple(_)) => self.relate_parts(&expected, &given, widen),
            (Type::Function(..), Type::Function(..)) => self.relate_parts(&expected, &given, false),
            _ => false,
        }
    }

    fn relate_parts(&mut self, expected: &Type, given: &Type, widen: bool) -> bool {
        let (expected, given) = (expected.parts(), given.parts());
        expected.len() == given.len() && expected.iter().zip(given).all(|(a, b)| self.relate(a, b, widen))
    }

    fn unify_names(&mut self, left: &str, right: &str) -> bool {
        let (variable, other) = if is_variable(left) { (left, right) } else { (right, left) };
        left == right || is_variable(variable) && self.bind(variable, Type::Variable(other.into()))
    }

    fn bind(&mut self, name: &str, ty: Type) -> bool {
        let occurs = ty.any(&|part| matches!(part, Type::Variable(other) if other == name));
        !occurs && self.bindings.insert(name.into(), ty).is_none()
    }

    fn must_be_real(&self, variable: &Type) -> bool {
        self.bounds.iter().any(|(ty, bound)| *bound == Bound::Real && self.resolve(ty) == *variable)
    }

    /// How many bounds have been gathered, to tell whose a broken one is.
    pub(crate) fn bound_count(&self) -> usize {
        self.bounds.len()
    }

    /// The first bound that is known to fail: its position, the offending type, and the bound.
    pub fn broken_bound(&self, registry: &Registry) -> Option<(usize, Type, &Bound)> {
        self.bounds.iter().enumerate().find_map(|(position, (ty, bound))| {
            let ty = self.resolve(ty);
            let holds = match (bound, &ty) {
                (Bound::View(view), Type::Variable(name)) => {
                    is_variable(name) || registry.adt(name).is_some_and(|adt| adt.offers(view))
                }
                (_, Type::Variable(_)) => true,
                (Bound::Real, ty) => matches!(ty, Type::Tensor(Atom::Real, _)),
                (Bound::Tensor, ty) => matches!(ty, Type::Tensor(atom, _) if *atom != Atom::Token),
                (Bound::Class | Bound::Chance, Type::Tensor(Atom::Class, _)) => true,
                (Bound::Class | Bound::Chance, ty) => *bound == Bound::Chance && *ty == Type::bool(),
                (_, ty) => ty.is_flat(),
            };
            (!holds).then_some((position, ty, bound))
        })
    }

    /// Resolves `types` for people: the variables left are lettered in order of appearance.
    pub(crate) fn present<const N: usize>(&self, types: [&Type; N]) -> [Type; N] {
        let (mut values, mut adts) = (Vec::new(), Vec::new());
        let mut letter = |name: &str| {
            let (seen, first) = if is_variable(name) { (&mut adts, b'F') } else { (&mut values, b'a') };
            if !name.starts_with(HIDDEN_EDGE) && !seen.iter().any(|other| other == name) {
                seen.push(name.to_owned());
            }
            Type::Variable(match seen.iter().position(|other| other == name) {
                Some(position) => char::from(first + (position % 20) as u8).into(),
                None => name.into(),
            })
        };
        types.map(|ty| self.resolve(ty).substitute(&mut letter))
    }
}
