//! Frozen functions.

use std::sync::Arc;

use crate::{
    Atom, Type,
    ir::{Array, Binary, Encoder, Graph, Init, IrError, Op},
    kit::input_forms,
};

/// A trained function with its weights built in. It needs no plugin to run.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// Its name after `lib.`.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Its meaning.
    pub graph: Arc<Graph>,
}

impl Module {
    /// The module that runs an imported network on items of type `item`.
    pub fn of_encoder(name: &str, encoder: Encoder, item: &Type) -> Result<Self, IrError> {
        let (mut graph, ty) = (Graph::default(), Type::function(item.clone(), Type::real(encoder.gives)));
        let items = graph.add(Op::Input { position: 0, form: input_forms(ty.inputs()).remove(0) }, &[])?;
        let encoded = graph.add(Op::Encoder(encoder), &[items])?;
        Ok(Self { name: name.into(), ty, graph: Arc::new(graph.with_outputs(&[encoded])?) })
    }

    /// The module that is one dense layer on vectors of type `item`.
    pub fn of_layer(name: &str, item: &Type, weight: Array, bias: Array) -> Result<Self, IrError> {
        let (mut graph, ty) = (Graph::default(), Type::function(item.clone(), Type::real(bias.values().len())));
        let items = graph.add(Op::Input { position: 0, form: input_forms(ty.inputs()).remove(0) }, &[])?;
        let operands = [items, graph.add(Op::Constant(weight), &[])?, graph.add(Op::Constant(bias), &[])?];
        let result = graph.add(Op::Linear, &operands)?;
        Ok(Self { name: name.into(), ty, graph: Arc::new(graph.with_outputs(&[result])?) })
    }

    /// If this is an imported network and nothing more, the same for one of the tensors of `items`, if it can take any.
    pub fn adapted_to(&self, items: &Type) -> Option<Self> {
        let Op::Encoder(encoder) = &self.graph[*self.graph.outputs().first()?].op else { return None };
        let mut reals = items.fields().into_iter().filter(|field| matches!(field, Type::Tensor(Atom::Real, _)));
        reals
            .find_map(|item| Self::of_encoder(&self.name, encoder.clone(), item).ok())
            .filter(|_| self.ty.inputs()[0].is_flat())
    }

    /// Its graph with a parameter added to each weight of its layers, if it has any.
    ///
    /// They start at zero, so weight decay pulls the copy back toward the original.
    pub fn tunable(&self) -> Result<Option<Graph>, IrError> {
        let graph = self.graph.transform(&mut |graph, op, operands| {
            if !matches!(op, Op::Linear | Op::Conv2d { .. }) {
                return Ok(None);
            }
            let mut operands = operands.to_vec();
            for operand in &mut operands[1..] {
                let Op::Constant(array) = &graph[*operand].op else { continue };
                let (name, shape) = (format!("change{operand}"), array.shape().to_vec());
                let change = graph.add(Op::Parameter { name, shape, init: Init::Zeros }, &[])?;
                *operand = graph.add(Op::Binary(Binary::Add), &[*operand, change])?;
            }
            Ok(Some(vec![graph.add(op.clone(), &operands)?]))
        })?;
        Ok(Some(graph).filter(|graph| graph.trained_weights() > 0))
    }

    /// Whether the graph takes and returns what the type says, with nothing left to train or to call.
    pub fn is_well_typed(&self) -> bool {
        let (inputs, outputs) = (input_forms(self.ty.inputs()), self.ty.output().tensors());
        let returned = self.graph.outputs().iter().map(|&output| self.graph[output].form.fixed_from(1));
        let sound = |op: &Op| match op {
            Op::Input { position, form } => inputs.get(*position) == Some(form),
            Op::Parameter { .. } | Op::Call { .. } => false,
            _ => true,
        };
        returned.eq(outputs.iter().map(|(_, shape)| Some(shape.to_vec())))
            && self.graph.nodes().iter().all(|node| sound(&node.op))
    }
}
