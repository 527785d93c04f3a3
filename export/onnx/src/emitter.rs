//! An ONNX graph under construction.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use houdini_lang::ir::Kind;
use prost::Message;
use tract_onnx::pb::{AttributeProto, GraphProto, NodeProto, TensorProto};

use crate::proto;

/// Appends nodes to one graph: the model's, or the body of a `Scan` or an `If`. Asking twice for a node gives the same one.
pub(crate) struct Emitter<'a> {
    pub graph: RefCell<GraphProto>,
    known: RefCell<HashMap<Vec<u8>, String>>,
    /// Shared with every body, since a name must be unique across them all.
    counter: &'a Cell<usize>,
}

/// A value, and the graph that further operations on it go into.
#[derive(Clone)]
pub(crate) struct Wire<'a> {
    pub out: &'a Emitter<'a>,
    pub name: String,
}

impl<'a> Emitter<'a> {
    pub fn new(counter: &'a Cell<usize>) -> Self {
        let this = Self { graph: RefCell::default(), known: RefCell::default(), counter };
        this.graph.borrow_mut().name = this.name("graph");
        this
    }

    pub fn body(&self) -> Self {
        Self::new(self.counter)
    }

    pub fn name(&self, hint: &str) -> String {
        format!("{}_{}", hint.to_lowercase(), self.counter.replace(self.counter.get() + 1))
    }

    pub fn wire(&'a self, name: &str) -> Wire<'a> {
        Wire { out: self, name: name.into() }
    }

    /// Adds a node with these outputs. It is named after the first.
    pub fn node(&self, op: &str, inputs: &[&str], output: Vec<String>, attribute: Vec<AttributeProto>) {
        let (name, input) = (format!("{}_node", output[0]), inputs.iter().map(|&name| name.into()).collect());
        self.graph.borrow_mut().node.push(NodeProto {
            name,
            op_type: op.into(),
            input,
            output,
            attribute,
            ..Default::default()
        });
    }

    fn once(&'a self, key: Vec<u8>, hint: &str, add: impl FnOnce(String)) -> Wire<'a> {
        let mut known = self.known.borrow_mut();
        self.wire(known.entry(key).or_insert_with(|| {
            let name = self.name(hint);
            add(name.clone());
            name
        }))
    }

    /// Adds a node of one output.
    pub fn op(&'a self, op: &str, inputs: &[&str], attributes: Vec<AttributeProto>) -> Wire<'a> {
        let key =
            attributes.iter().flat_map(Message::encode_to_vec).chain(format!("{op}{inputs:?}").into_bytes()).collect();
        self.once(key, op, |name| self.node(op, inputs, vec![name], attributes))
    }

    /// Adds a node of two outputs, of which only the second is wanted. Its inputs tell it from all others.
    pub fn second_of(&'a self, op: &str, inputs: &[&str], attributes: Vec<AttributeProto>) -> Wire<'a> {
        self.once(format!("{op}{inputs:?}").into_bytes(), op, |name| {
            self.node(op, inputs, vec![self.name(op), name], attributes)
        })
    }

    /// Adds a node that fails on bad input. Runtimes then print its name, which should say what is wrong.
    pub fn check(&'a self, name: &str, op: &str, inputs: &[&str]) -> Wire<'a> {
        if self.graph.borrow().node.iter().all(|node| node.output[0] != name) {
            self.node(op, inputs, vec![name.into()], Vec::new());
        }
        self.wire(name)
    }

    pub fn constant(&'a self, value: TensorProto) -> Wire<'a> {
        self.once(value.encode_to_vec(), "constant", |name| {
            self.graph.borrow_mut().initializer.push(TensorProto { name, ..value })
        })
    }

    pub fn ints(&'a self, values: &[i64]) -> Wire<'a> {
        self.constant(proto::int_tensor(&[values.len()], values))
    }

    pub fn int(&'a self, value: i64) -> Wire<'a> {
        self.constant(proto::int_tensor(&[], &[value]))
    }

    pub fn floats(&'a self, shape: &[usize], value: f32) -> Wire<'a> {
        self.constant(proto::float_tensor(shape, &vec![value; shape.iter().product()]))
    }
}

impl<'a> Wire<'a> {
    /// The same value, for operations that go into another graph.
    pub fn on<'b>(&self, out: &'b Emitter<'b>) -> Wire<'b> {
        out.wire(&self.name)
    }

    /// The floats that `then` emits and names if this one truth value holds, or else those of `otherwise`.
    pub fn choose(&self, then: impl Fn(&Emitter<'_>) -> String, otherwise: impl Fn(&Emitter<'_>) -> String) -> Self {
        let branch = |name: &str, emit: &dyn Fn(&Emitter<'_>) -> String| {
            let body = self.out.body();
            let result = emit(&body);
            body.graph.borrow_mut().output.push(proto::declare(&result, Kind::Float, None));
            proto::graph(name, body.graph.take())
        };
        self.op_with("If", &[], vec![branch("then_branch", &then), branch("else_branch", &otherwise)])
    }

    /// Applies an op to this value and then `others`.
    pub fn op_with(&self, op: &str, others: &[&Wire<'_>], attributes: Vec<AttributeProto>) -> Self {
        let inputs: Vec<&str> =
            std::iter::once(&self.name).chain(others.iter().map(|other| &other.name)).map(String::as_str).collect();
        self.out.op(op, &inputs, attributes)
    }

    pub fn op(&self, op: &str, others: &[&Wire<'_>]) -> Self {
        self.op_with(op, others, Vec::new())
    }

    /// Applies an op that takes a list of whole numbers, such as axes or a shape.
    pub fn along(&self, op: &str, numbers: &[i64]) -> Self {
        self.op(op, &[&self.out.ints(numbers)])
    }

    pub fn concat(&self, others: &[&Wire<'_>], axis: i64) -> Self {
        self.op_with("Concat", others, vec![proto::int("axis", axis)])
    }

    pub fn slice(&self, axis: i64, start: i64, end: i64) -> Self {
        self.op("Slice", &[&self.out.ints(&[start]), &self.out.ints(&[end]), &self.out.ints(&[axis])])
    }

    pub fn gather(&self, indices: &Wire<'_>) -> Self {
        self.op("Gather", &[indices])
    }

    pub fn cast(&self, to: tract_onnx::pb::tensor_proto::DataType) -> Self {
        self.op_with("Cast", &[], vec![proto::int("to", to as i64)])
    }

    /// Its number of rows, as a shape of one axis.
    pub fn rows(&self) -> Self {
        self.op_with("Shape", &[], vec![proto::int("end", 1)])
    }

    /// A tensor of this shape, filled with the one number in `value`.
    pub fn fill(&self, value: TensorProto) -> Self {
        self.op_with("ConstantOfShape", &[], vec![proto::tensor("value", value)])
    }

    /// This many rows of `shape`, filled with `value`.
    pub fn filled_rows(&self, shape: &[usize], value: f32) -> Self {
        self.concat(&[&self.out.ints(&proto::sizes(shape))], 0).fill(proto::float_tensor(&[1], &[value]))
    }

    /// These rows of `shape`, and then one that is filled with `value`. An index of -1 reads it.
    pub fn then_row(&self, shape: &[usize], value: f32) -> Self {
        self.concat(&[&self.out.floats(&[&[1], shape].concat(), value)], 0)
    }
}
