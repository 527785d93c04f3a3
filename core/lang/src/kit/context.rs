//! One use of an operator, while its meaning is recorded.

use std::{cell::RefCell, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{Tensor, Value, input_forms, tensor::Tape, value::payload_forms};
use crate::{
    Literal, Type,
    ir::{Array, Dim, Form, Graph, Id, Op, Reduction},
    types::comma_separated,
};

/// What a combinator is told of an argument program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// Its type.
    pub ty: Type,
    /// The reduction that it is, if any. Folding it needs no loop.
    pub reduction: Option<Reduction>,
}

/// The use of an operator that IR is wanted for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The type at this use, with no variables.
    pub ty: Type,
    /// The literal argument, if the operator takes one.
    pub literal: Option<Literal>,
    /// The argument programs.
    pub arguments: Vec<Argument>,
}

/// An operator's IR, in which [`Op::Call`] stands for the argument programs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Template {
    /// The whole.
    pub graph: Graph,
    /// Parts that later programs may use alone, each with its name and output type.
    pub parts: Vec<(String, Type, Graph)>,
}

/// What an operator's meaning is given: its inputs, its types and its arguments.
pub struct Context {
    request: Request,
    tape: Rc<RefCell<Tape>>,
    inputs: Vec<Value>,
    parts: RefCell<Vec<(String, Type, Value)>>,
}

impl Context {
    pub(crate) fn new(request: Request) -> Self {
        let tape = Rc::default();
        let forms = input_forms(request.ty.inputs()).into_iter().enumerate();
        let mut parts = forms.map(|(position, form)| Tensor::record(&tape, Op::Input { position, form }, &[]));
        let inputs = request.ty.inputs().iter().map(|ty| Value::assemble(ty, &mut parts)).collect();
        Self { request, tape, inputs, parts: RefCell::default() }
    }

    /// The operator's type at this use.
    pub fn ty(&self) -> &Type {
        &self.request.ty
    }

    /// One of the inputs.
    pub fn input(&self, position: usize) -> Value {
        self.inputs[position].clone()
    }

    /// All the inputs.
    pub fn inputs(&self) -> &[Value] {
        &self.inputs
    }

    /// The literal argument, or 0 if the operator takes no number.
    pub fn number(&self) -> f32 {
        self.request.literal.and_then(Literal::value).unwrap_or(0.0)
    }

    /// What is known of an argument program.
    pub fn argument(&self, position: usize) -> &Argument {
        &self.request.arguments[position]
    }

    /// A tensor of `shape`, filled with `value`. A constant program returns one row.
    pub fn constant(&self, shape: &[usize], value: f32) -> Tensor {
        Tensor::record(&self.tape, Op::Constant(Array::new(shape, vec![value; shape.iter().product()])), &[])
    }

    /// Runs an argument program on a batch. A constant takes no inputs and gives one row.
    pub fn call(&self, argument: usize, inputs: &[Value]) -> Value {
        let output = self.argument(argument).ty.output();
        let (layers, results) = result_forms(inputs, output);
        let operands: Vec<Tensor> = inputs.iter().flat_map(Value::flatten).collect();
        let call = Tensor::record(&self.tape, Op::Call { argument, results }, &operands.iter().collect::<Vec<_>>());
        let payloads = (0..).map(|position| call.apply(Op::Result(position), &[]));
        Value::assemble(output, &mut layers.into_iter().chain(payloads))
    }

    /// Offers an inner value of a module, of type `ty`, to later programs as `lib.MODULE.name`.
    pub fn share(&self, name: &str, ty: Type, value: impl Into<Value>) {
        self.parts.borrow_mut().push((name.into(), ty, value.into()));
    }

    /// Checks what the meaning returned against its type. `None` means that it panicked.
    pub(crate) fn finish(self, result: Option<Value>) -> Result<Template, String> {
        if let Some(error) = &self.tape.borrow().error {
            return Err(error.to_string());
        }
        let graph = self.graph_of(&result.ok_or("it panicked")?, self.ty().output())?;
        let part = |(name, ty, value): (String, Type, Value)| self.graph_of(&value, &ty).map(|graph| (name, ty, graph));
        Ok(Template { graph, parts: self.parts.take().into_iter().map(part).collect::<Result<_, _>>()? })
    }

    fn graph_of(&self, value: &Value, ty: &Type) -> Result<Graph, String> {
        let (_, expected) = result_forms(&self.inputs, ty);
        let tensors = value.tensors();
        let forms: Vec<Form> = tensors.iter().map(Tensor::form).collect();
        if forms != expected {
            return Err(format!("it returns {}, but {ty} is {}", comma_separated(&forms), comma_separated(&expected)));
        }
        let outputs: Vec<Id> = tensors.iter().map(|tensor| tensor.id).collect();
        self.tape.borrow().graph.with_outputs(&outputs).map_err(|error| error.to_string())
    }
}

/// The layers and payload forms of a function's result. No function makes a structure: it keeps its first input's.
fn result_forms(inputs: &[Value], output: &Type) -> (Vec<Tensor>, Vec<Form>) {
    let structures = inputs.first().map(Value::structures).unwrap_or_default();
    let layers: Vec<Tensor> =
        structures.into_iter().take(output.layers().len()).map(|structure| structure.token).collect();
    let rows = match (layers.last(), inputs.first()) {
        (Some(innermost), _) => innermost.form().dims[1].clone(),
        (None, Some(first)) => first.flatten()[0].form().dims[0].clone(),
        (None, None) => Dim::Fixed(1),
    };
    let forms = payload_forms(output, &rows);
    (layers, forms)
}
