//! One use of an operator, while its meaning is recorded.

use std::{cell::RefCell, rc::Rc};

use super::{Argument, Request, Template, Tensor, Value, input_forms, template::result_forms, tensor::Tape};
use crate::{
    Literal, SettingValue, Type,
    ir::{Array, Form, Id, Op},
};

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
    #[track_caller]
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

    /// A setting that is a whole number.
    ///
    /// # Panics
    /// Like the other readers of settings, if the operator declares no such setting.
    #[track_caller]
    pub fn whole(&self, setting: &str) -> usize {
        self.real(setting) as usize
    }

    /// A setting that is a number.
    #[track_caller]
    pub fn real(&self, setting: &str) -> f32 {
        let Some(SettingValue::Number(number)) = self.setting(setting) else {
            panic!("`{setting}` is no number setting")
        };
        *number as f32
    }

    /// A setting that is a switch.
    #[track_caller]
    pub fn flag(&self, setting: &str) -> bool {
        let Some(SettingValue::Flag(flag)) = self.setting(setting) else { panic!("`{setting}` is no flag setting") };
        *flag
    }

    /// A setting that is one of some words.
    #[track_caller]
    pub fn word(&self, setting: &str) -> &str {
        let Some(SettingValue::Word(word)) = self.setting(setting) else { panic!("`{setting}` is no word setting") };
        word
    }

    fn setting(&self, name: &str) -> Option<&SettingValue> {
        self.request.settings.iter().find(|setting| setting.name == name).map(|setting| &setting.value)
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
        let operands: Vec<Tensor> = inputs.iter().flat_map(Value::flatten).collect();
        let results = result_forms(&operands.iter().map(Tensor::form).collect::<Vec<Form>>(), output);
        let layers = operands.iter().take(output.layers().len()).cloned();
        let call = Tensor::record(&self.tape, Op::Call { argument, results }, &operands.iter().collect::<Vec<_>>());
        let payloads = (0..).map(|position| call.apply(Op::Result(position), &[]));
        Value::assemble(output, &mut layers.chain(payloads))
    }

    /// Offers an inner value of a module, of type `ty`, to later programs as `lib.MODULE.name`.
    pub fn share(&self, name: &str, ty: Type, value: impl Into<Value>) {
        self.parts.borrow_mut().push((name.into(), ty, value.into()));
    }

    /// What the meaning recorded. A shape error comes first, since a panic may only follow from it.
    pub(crate) fn finish(self, result: Result<Value, String>) -> Result<Template, String> {
        let tape = self.tape.borrow();
        if let Some(error) = &tape.error {
            return Err(error.to_string());
        }
        let graph_of = |value: &Value| {
            let outputs: Vec<Id> = value.tensors().iter().map(|tensor| tensor.id).collect();
            tape.graph.with_outputs(&outputs).map_err(|error| error.to_string())
        };
        let part = |(name, ty, value): (String, Type, Value)| graph_of(&value).map(|graph| (name, ty, graph));
        Ok(Template {
            graph: graph_of(&result?)?,
            parts: self.parts.take().into_iter().map(part).collect::<Result<_, _>>()?,
        })
    }
}
