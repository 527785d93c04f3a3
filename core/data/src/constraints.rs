//! What must hold of a task's program on every input.

use houdini_lang::{Atom, Registry, Type, ir::Graph};
use serde::Deserialize;

/// Properties that a search guarantees by construction, and does not leave to training.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    /// No number of an answer is below this.
    pub min: Option<f32>,
    /// No number of an answer is above this.
    pub max: Option<f32>,
    /// Shuffling the elements changes no answer, beyond rounding.
    pub order_free: bool,
    /// The answer at an element depends on no later element.
    pub causal: bool,
}

impl Constraints {
    /// Says why they make no sense for programs of type `ty`, if they do not.
    pub fn check(&self, ty: &Type, registry: &Registry) -> Result<(), String> {
        let (bounds, output) = (|| self.min.iter().chain(&self.max), ty.output());
        let is_vector = matches!(output.payload(), Type::Tensor(Atom::Real, shape) if shape.len() == 1);
        if bounds().count() > 0 && !is_vector {
            Err(format!("`min` and `max` bound numbers, but the output is {output}"))
        } else if bounds().any(|bound| !bound.is_finite()) || self.min.zip(self.max).is_some_and(|(min, max)| min > max)
        {
            Err("`min` and `max` must be finite, and `min` no more than `max`".into())
        } else if self.causal
            && (output.is_flat() || (0..output.layers().len()).any(|at| is_unordered(ty, at, registry)))
        {
            Err(format!(
                "`causal` needs an answer at each element of a structure with an order, but the output is {output}"
            ))
        } else {
            Ok(())
        }
    }

    /// Which of them a program of type `ty` might break. Bounds are not among these, since a last stage enforces them.
    pub fn broken_by(&self, graph: &Graph, ty: &Type, registry: &Registry) -> Option<&'static str> {
        if self.order_free && !graph.ignores_order(|layer| is_unordered(ty, layer, registry)) {
            Some("it may depend on the order of the elements, and the task is `order_free`")
        } else if self.causal && !graph.is_causal(ty.output().layers().len()) {
            Some("it may depend on later elements, and the task is `causal`")
        } else {
            None
        }
    }
}

fn is_unordered(ty: &Type, layer: usize, registry: &Registry) -> bool {
    ty.inputs()[0].layers().get(layer).and_then(|name| registry.adt(name)).is_some_and(|adt| adt.unordered)
}
