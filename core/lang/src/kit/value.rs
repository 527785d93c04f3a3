//! Values: flat payloads under layers of structure.

use super::{Groups, Tensor};
use crate::{
    ELEMENTS, Grouping, Type,
    ir::{Dim, Form, Kind},
};

/// A batch of values of one type.
#[derive(Clone)]
pub enum Value {
    /// One row a value.
    Tensor(Tensor),
    /// A batch of each field.
    Tuple(Vec<Value>),
    /// A batch of structures, and the batch of all their elements.
    Adt(Structure, Box<Value>),
}

/// How a batch's elements are arranged into structures.
#[derive(Clone)]
pub struct Structure {
    pub(super) token: Tensor,
    pub(super) edge_width: usize,
}

impl Structure {
    /// Each structure's elements, for work that does not care about their order.
    pub fn elements(&self) -> Groups {
        self.per_structure(ELEMENTS)
    }

    /// A view with one group a structure, such as `order` or `roots`.
    pub fn per_structure(&self, view: &str) -> Groups {
        Groups::new(self, view, Grouping::PerStructure)
    }

    /// A view with one group an element, such as `neighbours`.
    pub fn per_element(&self, view: &str) -> Groups {
        Groups::new(self, view, Grouping::PerElement)
    }

    /// The same structures around other elements.
    pub fn wrap(&self, elements: impl Into<Value>) -> Value {
        Value::Adt(self.clone(), Box::new(elements.into()))
    }
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(tensor)
    }
}

impl Value {
    /// The tensor that this is.
    ///
    /// # Panics
    /// If it is not one, which the operator's type rule should have ruled out.
    #[track_caller]
    pub fn tensor(&self) -> Tensor {
        let Self::Tensor(tensor) = self else { panic!("this value is not a tensor") };
        tensor.clone()
    }

    /// The outermost structure and its elements.
    ///
    /// # Panics
    /// If this is not an ADT, which the operator's type rule should have ruled out.
    #[track_caller]
    pub fn peel(&self) -> (Structure, Value) {
        let Self::Adt(structure, elements) = self else { panic!("this value is not an ADT") };
        (structure.clone(), (**elements).clone())
    }

    /// One field of the tuple that this is.
    ///
    /// # Panics
    /// If it has no such field, which the operator's type rule should have ruled out.
    #[track_caller]
    pub fn field(&self, position: usize) -> Value {
        let Self::Tuple(fields) = self else { panic!("this value is not a tuple") };
        fields[position].clone()
    }

    /// The payload tensors, in order.
    pub fn tensors(&self) -> Vec<Tensor> {
        match self {
            Self::Tensor(tensor) => vec![tensor.clone()],
            Self::Tuple(fields) => fields.iter().flat_map(Self::tensors).collect(),
            Self::Adt(_, elements) => elements.tensors(),
        }
    }

    /// The same value with `change` applied to each payload tensor, in order.
    pub fn map(&self, change: &mut dyn FnMut(&Tensor) -> Tensor) -> Value {
        match self {
            Self::Tensor(tensor) => change(tensor).into(),
            Self::Tuple(fields) => Self::Tuple(fields.iter().map(|field| field.map(change)).collect()),
            Self::Adt(structure, elements) => structure.wrap(elements.map(change)),
        }
    }

    /// The same value with `combine` applied to each payload tensor and its counterpart in `other`.
    pub fn zip(&self, other: &Value, combine: impl Fn(&Tensor, &Tensor) -> Tensor) -> Value {
        let mut others = other.tensors().into_iter();
        self.map(&mut |tensor| combine(tensor, &others.next().expect("both values have the same type")))
    }

    /// Zeros of the flat type `ty`, with as many rows as this value's payload.
    pub fn zeros_like(&self, ty: &Type) -> Value {
        Self::build(ty, &mut |_, shape| self.tensors()[0].filled(shape, 0.0))
    }

    /// A flat value of type `ty`, with each tensor made by `make` from its atom and shape.
    pub fn build(ty: &Type, make: &mut dyn FnMut(crate::Atom, &[usize]) -> Tensor) -> Value {
        match ty {
            Type::Tensor(atom, _) => make(*atom, ty.tensors()[0].1).into(),
            _ => Self::Tuple(ty.parts().into_iter().map(|field| Self::build(field, make)).collect()),
        }
    }

    pub(super) fn structures(&self) -> Vec<Structure> {
        match self {
            Self::Adt(structure, elements) => [vec![structure.clone()], elements.structures()].concat(),
            _ => Vec::new(),
        }
    }

    /// The IR values that carry this one, in the order of [`input_forms`].
    pub(super) fn flatten(&self) -> Vec<Tensor> {
        self.structures().into_iter().map(|structure| structure.token).chain(self.tensors()).collect()
    }

    /// Reads a value of type `ty` from the IR values that carry it.
    pub(super) fn assemble(ty: &Type, parts: &mut dyn Iterator<Item = Tensor>) -> Value {
        let mut next = || parts.next().expect("there is an IR value for each part of a type");
        match ty {
            Type::Adt { element, edge, .. } => {
                Structure { token: next(), edge_width: edge.width() }.wrap(Self::assemble(element, parts))
            }
            flat => Self::build(flat, &mut |_, _| next()),
        }
    }
}

pub(super) fn payload_forms(ty: &Type, rows: &Dim) -> Vec<Form> {
    ty.tensors().into_iter().map(|(_, shape)| Form::new(Kind::Float, std::slice::from_ref(rows), shape)).collect()
}

/// The IR inputs of a function: for each of its inputs, the layers of structure and then the payloads.
pub(crate) fn input_forms(inputs: &[Type]) -> Vec<Form> {
    let mut forms = Vec::new();
    for input in inputs {
        let mut rows = Dim::Symbol("batch".into());
        for _ in input.layers() {
            let elements = Dim::Symbol(format!("n{}", forms.len()).into());
            forms.push(Form::new(Kind::Structure, &[rows, elements.clone()], &[]));
            rows = elements;
        }
        forms.extend(payload_forms(input, &rows));
    }
    forms
}
