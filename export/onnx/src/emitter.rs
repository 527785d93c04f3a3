//! An ONNX graph under construction.

use std::cell::Cell;

use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto, TensorProto};

use crate::proto;

/// Appends nodes to one graph: the model's, or the body of a `Scan`.
pub(crate) struct Emitter<'a> {
    pub graph: GraphProto,
    /// Shared with every body, since a name must be unique across them all.
    counter: &'a Cell<usize>,
}

impl<'a> Emitter<'a> {
    pub fn new(counter: &'a Cell<usize>) -> Self {
        let mut this = Self { graph: GraphProto::default(), counter };
        this.graph.name = this.name("graph");
        this
    }

    pub fn body(&self) -> Self {
        Self::new(self.counter)
    }

    pub fn name(&self, hint: &str) -> String {
        format!("{}_{}", hint.to_lowercase(), self.counter.replace(self.counter.get() + 1))
    }

    pub fn node(&mut self, op: &str, inputs: &[&str], output: Vec<String>, attribute: Vec<AttributeProto>) {
        let input = inputs.iter().map(|&name| name.into()).collect();
        self.graph.node.push(NodeProto {
            name: self.name(op),
            op_type: op.into(),
            input,
            output,
            attribute,
            ..Default::default()
        });
    }

    /// Adds a node of one output, and returns that output's name.
    pub fn op_with(&mut self, op: &str, inputs: &[&str], attributes: Vec<AttributeProto>) -> String {
        let output = self.name(op);
        self.node(op, inputs, vec![output.clone()], attributes);
        output
    }

    pub fn op(&mut self, op: &str, inputs: &[&str]) -> String {
        self.op_with(op, inputs, Vec::new())
    }

    pub fn constant(&mut self, value: TensorProto) -> String {
        let name = self.name("constant");
        self.graph.initializer.push(TensorProto { name: name.clone(), ..value });
        name
    }

    pub fn ints(&mut self, values: &[i64]) -> String {
        self.constant(proto::int_tensor(values))
    }

    pub fn floats(&mut self, shape: &[usize], value: f32) -> String {
        self.constant(proto::float_tensor(shape, &vec![value; shape.iter().product()]))
    }

    pub fn concat(&mut self, parts: &[&str], axis: i64) -> String {
        self.op_with("Concat", parts, vec![proto::int("axis", axis)])
    }

    pub fn slice(&mut self, x: &str, axis: i64, start: i64, end: i64) -> String {
        let [start, end, axis] = [start, end, axis].map(|value| self.ints(&[value]));
        self.op("Slice", &[x, &start, &end, &axis])
    }

    /// A tensor of `value`, with as many rows as `like` and rows of `row_shape`.
    pub fn filled(&mut self, like: &str, row_shape: &[usize], value: f32) -> String {
        let shape = self.op("Shape", &[like]);
        let (rows, row_shape) = (self.slice(&shape, 0, 0, 1), self.ints(&proto::sizes(row_shape)));
        let shape = self.concat(&[&rows, &row_shape], 0);
        self.op_with("ConstantOfShape", &[&shape], vec![proto::tensor("value", proto::float_tensor(&[1], &[value]))])
    }
}
