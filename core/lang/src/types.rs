//! Types, and how they print.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the numbers of a tensor mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// Any number.
    Real,
    /// A probability. It may stand for a real.
    Bool,
    /// One entry of a distribution over classes.
    Class,
    /// The number of one of many things, such as words. `token[n]` is one number, from 0 to n − 1.
    Token,
}

/// The type of a value or a program. It parses from and prints as text, such as `list<bool> -> real`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Type {
    /// A tensor of this shape. `real` is `real[1]`; a bare `class` has an empty shape until data sizes it.
    Tensor(Atom, Vec<usize>),
    /// Several values side by side.
    Tuple(Vec<Type>),
    /// A structure of elements.
    Adt {
        /// The ADT's name, or a variable if it starts with a capital.
        name: String,
        /// What each element holds.
        element: Box<Type>,
        /// What each link between elements holds: [`Type::UNIT`] if nothing.
        edge: Box<Type>,
    },
    /// A function of one or more inputs.
    Function(Vec<Type>, Box<Type>),
    /// A variable in a signature.
    Variable(String),
}

impl Type {
    /// The empty tuple.
    pub const UNIT: Type = Type::Tuple(Vec::new());

    /// `real[width]`.
    pub fn real(width: usize) -> Self {
        Self::Tensor(Atom::Real, vec![width])
    }

    /// `bool`.
    pub fn bool() -> Self {
        Self::Tensor(Atom::Bool, vec![1])
    }

    /// `class[count]`.
    pub fn class(count: usize) -> Self {
        Self::Tensor(Atom::Class, vec![count])
    }

    /// A structure with nothing on its edges.
    pub fn adt(name: &str, element: Type) -> Self {
        Self::Adt { name: name.into(), element: element.into(), edge: Self::UNIT.into() }
    }

    /// A function of one input.
    pub fn function(input: Type, output: Type) -> Self {
        Self::Function(vec![input], output.into())
    }

    /// A function's inputs. A constant has none.
    pub fn inputs(&self) -> &[Type] {
        match self {
            Self::Function(inputs, _) => inputs,
            _ => &[],
        }
    }

    /// A function's output. A constant is its own.
    pub fn output(&self) -> &Type {
        match self {
            Self::Function(_, output) => output,
            constant => constant,
        }
    }

    /// What lies under every layer of structure.
    pub fn payload(&self) -> &Type {
        match self {
            Self::Adt { element, .. } => element.payload(),
            flat => flat,
        }
    }

    /// The names of the layers of structure, outermost first.
    pub fn layers(&self) -> Vec<&str> {
        match self {
            Self::Adt { name, element, .. } => [vec![name.as_str()], element.layers()].concat(),
            _ => Vec::new(),
        }
    }

    /// The outermost `depth` layers of this type, around another payload.
    pub fn around(&self, depth: usize, payload: Type) -> Type {
        match self {
            Self::Adt { name, element, edge } if depth > 0 => {
                Self::Adt { name: name.clone(), element: element.around(depth - 1, payload).into(), edge: edge.clone() }
            }
            _ => payload,
        }
    }

    /// The type of each tensor in the payload, in order.
    pub fn fields(&self) -> Vec<&Type> {
        match self.payload() {
            tensor @ Self::Tensor(..) => vec![tensor],
            Self::Tuple(fields) => fields.iter().flat_map(Self::fields).collect(),
            _ => Vec::new(),
        }
    }

    /// The atom and shape of each tensor in the payload, in order.
    pub fn tensors(&self) -> Vec<(Atom, &[usize])> {
        let tensors = self.fields().into_iter().filter_map(|field| match field {
            Self::Tensor(Atom::Token, _) => Some((Atom::Token, &[1][..])),
            Self::Tensor(atom, shape) => Some((*atom, &shape[..])),
            _ => None,
        });
        tensors.collect()
    }

    /// How many numbers one element holds.
    pub fn width(&self) -> usize {
        self.tensors().iter().map(|(_, shape)| shape.iter().product::<usize>()).sum()
    }

    /// Whether this is a tensor or a tuple of tensors.
    pub fn is_flat(&self) -> bool {
        !self.any(&|part| matches!(part, Self::Adt { .. } | Self::Function(..)))
    }

    /// Whether no variable is left.
    pub fn is_ground(&self) -> bool {
        !self.any(&|part| match part {
            Self::Variable(_) => true,
            Self::Adt { name, .. } => is_variable(name),
            _ => false,
        })
    }

    /// Whether a value of this type may be passed where `expected` is asked for.
    pub fn stands_for(&self, expected: &Type) -> bool {
        crate::Unifier::default().accept(expected, self)
    }

    /// Whether `test` holds of this type or of any type inside it.
    pub fn any(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|part| part.any(test))
    }

    /// The types directly inside this one.
    pub fn parts(&self) -> Vec<&Type> {
        match self {
            Self::Tensor(..) | Self::Variable(_) => Vec::new(),
            Self::Tuple(fields) => fields.iter().collect(),
            Self::Adt { element, edge, .. } => vec![element, edge],
            Self::Function(inputs, output) => inputs.iter().chain([&**output]).collect(),
        }
    }

    /// Replaces each variable, of types or of ADTs, by what `replace` makes of its name.
    pub(crate) fn substitute(&self, replace: &mut dyn FnMut(&str) -> Type) -> Type {
        let mut all = |types: &[Type]| types.iter().map(|ty| ty.substitute(replace)).collect();
        match self {
            Self::Tensor(..) => self.clone(),
            Self::Variable(name) => replace(name),
            Self::Tuple(fields) => Self::Tuple(all(fields)),
            Self::Function(inputs, output) => Self::Function(all(inputs), output.substitute(replace).into()),
            Self::Adt { name, element, edge } => Self::Adt {
                name: if is_variable(name) { replace(name).to_string() } else { name.clone() },
                element: element.substitute(replace).into(),
                edge: edge.substitute(replace).into(),
            },
        }
    }
}

pub(crate) fn is_variable(adt: &str) -> bool {
    adt.starts_with(char::is_uppercase)
}

/// `F<a>` says nothing of edges, so it carries a hidden variable that every use of `F` shares.
pub(crate) const HIDDEN_EDGE: &str = "_edge_";

pub(crate) fn comma_separated<T: ToString>(items: &[T]) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(", ")
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(atom, shape) => {
                f.write_str(match atom {
                    Atom::Real => "real",
                    Atom::Bool => "bool",
                    Atom::Class => "class",
                    Atom::Token => "token",
                })?;
                match shape[..] {
                    [] => Ok(()),
                    [1] if matches!(atom, Atom::Real | Atom::Bool) => Ok(()),
                    _ => write!(f, "[{}]", comma_separated(shape).replace(' ', "")),
                }
            }
            Self::Tuple(fields) => write!(f, "({})", comma_separated(fields)),
            Self::Adt { name, element, edge } => match &**edge {
                Self::Variable(edge) if edge.starts_with(HIDDEN_EDGE) => write!(f, "{name}<{element}>"),
                edge if *edge == Self::UNIT => write!(f, "{name}<{element}>"),
                edge => write!(f, "{name}<{element}, {edge}>"),
            },
            Self::Function(inputs, output) => match &inputs[..] {
                [input] if !matches!(input, Self::Tuple(_) | Self::Function(..)) => write!(f, "{input} -> {output}"),
                _ => write!(f, "({}) -> {output}", comma_separated(inputs)),
            },
            Self::Variable(name) => f.write_str(name),
        }
    }
}

impl From<Type> for String {
    fn from(ty: Type) -> Self {
        ty.to_string()
    }
}

impl TryFrom<String> for Type {
    type Error = crate::Diagnostic;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
