//! The two ends that every network has: typed values in, and a typed value out.

use crate::{Atom, Tensor, Type, Value, ir::Init};

/// How many numbers stand for a token among other features.
const TOKEN_WIDTH: usize = 16;

/// Whether this shape has channels and two sides that can be pooled twice.
pub fn is_image(shape: &[usize]) -> bool {
    matches!(*shape, [_, height, width] if height.min(width) >= 4)
}

/// Whether a dense layer can read values of this type. Larger images are left to convolutions.
pub fn is_dense(ty: &Type) -> bool {
    let is_small = |shape: &[usize]| shape.iter().product::<usize>() <= 512;
    ty.is_flat()
        && ty
            .tensors()
            .iter()
            .all(|(_, shape)| shape.len() < 3 || is_small(shape) || shape.len() == 3 && !is_image(shape))
}

/// Whether [`activate`] can give values of this type.
pub fn is_answer(ty: &Type) -> bool {
    is_dense(ty) && ty.tensors().iter().all(|(atom, _)| *atom != Atom::Token)
}

/// Flat values as one vector a row. Reals are standardised, tokens embedded, and probabilities are already near 1.
pub fn features(types: &[Type], values: &[Value]) -> Tensor {
    let tensors = types.iter().flat_map(Type::fields).zip(values.iter().flat_map(Value::tensors));
    let scaled = tensors.enumerate().map(|(position, (ty, tensor))| match (ty, format!("input{position}")) {
        (Type::Tensor(Atom::Real, _), name) => tensor.flatten().standardise(&name),
        (Type::Tensor(Atom::Token, count), name) => {
            tensor.embed(&name, count[0], TOKEN_WIDTH, Init::Uniform { fan_in: TOKEN_WIDTH })
        }
        _ => tensor,
    });
    Tensor::concat(&scaled.collect::<Vec<_>>())
}

/// Columns as a value of the flat type `ty`. `finish` gets each tensor's atom, position and columns.
pub fn split(columns: &Tensor, ty: &Type, finish: impl Fn(Atom, usize, Tensor) -> Tensor) -> Value {
    let mut end = 0;
    Value::build(ty, &mut |atom, shape| {
        let start = end;
        end += shape.iter().product::<usize>();
        finish(atom, start, columns.slice(start..end)).reshape(shape)
    })
}

/// The last layer's columns as a value of the flat type `ty`, each tensor through the activation of its atom.
pub fn activate(columns: &Tensor, ty: &Type) -> Value {
    split(columns, ty, |atom, position, part| match atom {
        Atom::Real => part.in_target_units(&format!("output{position}")),
        Atom::Bool => part.sigmoid(),
        Atom::Class => part.softmax(),
        Atom::Token => panic!("a network cannot give a token"),
    })
}
