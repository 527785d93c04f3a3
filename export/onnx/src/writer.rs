//! A whole model.

use std::{
    cell::Cell,
    collections::{HashMap, HashSet},
};

use houdini_card::{Card, FORMAT, Fixed, KEY, Source};
use houdini_data::{Batch, Schema};
use houdini_lang::{
    Module, Plain, Registry,
    ir::{Dim, Form, Graph, Id, Kind, Layout, Node, Op, Table},
};
use prost::Message;
use tract_onnx::pb::{ModelProto, StringStringEntryProto};

use crate::{
    emitter::{Emitter, Wire},
    encoder,
    indices::name_open_axes,
    inputs::Inputs,
    proto,
    prune::prune,
    views::Layer,
};

/// A program to write, and how.
#[derive(Clone, Copy)]
pub struct Export<'a> {
    /// The frozen program, of one input and one output tensor.
    pub module: &'a Module,
    /// Its text, for the card.
    pub program: &'a str,
    /// The ADTs, which say how their views follow from plain inputs.
    pub registry: &'a Registry,
    /// The names of its features and classes.
    pub schema: Option<&'a Schema>,
    /// A part of the program that gives a value for each element, as a second output.
    pub elements: Option<&'a Module>,
    /// Examples whose structure is built in. The model then has fixed sizes, and no loop.
    pub fixed: Option<&'a Batch<'a>>,
}

impl<'a> Export<'a> {
    /// The plain export of a program.
    pub fn new(module: &'a Module, program: &'a str, registry: &'a Registry) -> Self {
        Self { module, program, registry, schema: None, elements: None, fixed: None }
    }

    /// The contents of the ONNX file.
    pub fn write(&self) -> Result<Vec<u8>, String> {
        let (graph, counter) = (self.graph()?, Cell::new(0));
        let out = Emitter::new(&counter);
        let fixed_items = self.fixed.map(|batch| batch.items().len());
        let inputs = Inputs {
            out: &out,
            ty: &self.module.ty.inputs()[0],
            schema: self.schema,
            fixed_items,
            declared: Default::default(),
        };
        let table = |(id, node): (Id, &Node)| {
            if let Op::Table(table) = &node.op { Some((graph.layer_of(id), table.clone())) } else { None }
        };
        let tables: Vec<(usize, Table)> = graph.nodes().iter().enumerate().filter_map(table).collect();
        let mut writer = Writer {
            graph: &graph,
            outermost: Layer { inputs: &inputs, registry: self.registry, tables: &tables, depth: 0 },
            fixed: self.fixed,
            names: vec![Vec::new(); graph.nodes().len()],
            sizes: HashMap::new(),
            ticks: HashMap::new(),
            holes: HashSet::new(),
            opset: proto::OPSET,
        };
        writer.block(&out, None)?;
        let types = [Some(self.module), self.elements].into_iter().flatten().map(|module| module.ty.output());
        for ((name, &output), ty) in ["output", "elements"].into_iter().zip(graph.outputs()).zip(types) {
            let mut dims = graph[output].form.dims.clone();
            dims[0] = match self.fixed {
                Some(batch) => Dim::Fixed(batch.rows_at(ty.layers().len())),
                None => inputs.axis(ty.layers().len()),
            };
            out.node("Identity", &[&writer.names[output][0]], vec![name.into()], Vec::new());
            out.graph.borrow_mut().output.push(proto::declare(name, Kind::Float, Some(&dims)));
        }
        let mut onnx = out.graph.take();
        prune(&mut onnx);
        name_open_axes(&mut onnx);
        onnx.input.sort_by_key(|input| (!input.name.starts_with("items"), input.name.clone()));
        let declared = inputs.declared.take();
        let built_in = tables.iter().filter(|(_, table)| !matches!(table.layout, Layout::Features(_)));
        let built_in = built_in.map(|(layer, table)| Source::Table { layer: *layer, table: table.clone() }).collect();
        let card = Card {
            format: FORMAT,
            name: self.module.name.clone(),
            program: self.program.into(),
            ty: self.module.ty.clone(),
            inputs: onnx
                .input
                .iter()
                .filter_map(|input| declared.iter().find(|it| it.name == input.name).cloned())
                .collect(),
            elements: self.elements.map(|module| module.ty.output().clone()),
            schema: self.schema.cloned(),
            fixed: self.fixed.map(|batch| Fixed::of(batch, built_in)).transpose()?,
        };
        let value = serde_json::to_string(&card).expect("a card is plain data");
        let model = ModelProto {
            doc_string: format!("{} : {}", self.program, self.module.ty),
            metadata_props: vec![StringStringEntryProto { key: KEY.into(), value }],
            ..proto::model(onnx, writer.opset)
        };
        Ok(model.encode_to_vec())
    }

    /// The program, simplified, with the value for each element as a second output if that is wanted.
    fn graph(&self) -> Result<Graph, String> {
        let graph = self
            .elements
            .map_or_else(|| Ok((*self.module.graph).clone()), |part| self.module.graph.beside(&part.graph));
        graph.and_then(|graph| graph.simplified()).map_err(|error| error.to_string())
    }
}

pub(crate) struct Writer<'a> {
    pub graph: &'a Graph,
    outermost: Layer<'a>,
    fixed: Option<&'a Batch<'a>>,
    /// The ONNX names of each node's values. A loop has its states and rows, and a scan its results.
    pub names: Vec<Vec<String>>,
    /// If sizes are fixed, that of each axis of a table.
    pub sizes: HashMap<Dim, usize>,
    /// 0, 1, … along each axis whose size only the data shows.
    pub ticks: HashMap<Dim, String>,
    /// The tables of entries that have padding among them.
    pub holes: HashSet<Id>,
    opset: i64,
}

impl Writer<'_> {
    pub fn is_fixed(&self) -> bool {
        self.fixed.is_some()
    }

    /// The value of a node that has been emitted.
    pub fn wire<'e>(&self, out: &'e Emitter<'e>, id: Id) -> Wire<'e> {
        out.wire(&self.names[id][0])
    }

    pub fn row_shape(&self, id: Id) -> Vec<usize> {
        self.graph[id].form.fixed_from(1).unwrap_or_default()
    }

    pub fn readers(&self, id: Id) -> impl Iterator<Item = (Id, &Node)> {
        self.graph.nodes().iter().enumerate().filter(move |(_, node)| node.operands.contains(&id))
    }

    /// The model's own graph.
    pub fn outside(&self) -> &Emitter<'_> {
        self.outermost.inputs.out
    }

    /// Where work on one node alone belongs: outside all loops, unless the node changes with their steps.
    pub fn home<'e>(&'e self, out: &'e Emitter<'e>, id: Id) -> &'e Emitter<'e> {
        if self.graph[id].scope().is_none() { self.outside() } else { out }
    }

    /// A row of `shape`, filled with `value`, for each row of `like`.
    ///
    /// Inside a loop, tract knows only the sizes of the tensors that the loop reads, so it is made outside.
    pub fn filled<'e>(&self, out: &'e Emitter<'e>, like: Id, shape: &[usize], value: f32) -> Wire<'e> {
        self.rows_of(self.home(out, like), like).filled_rows(shape, value).on(out)
    }

    /// The layer for whose elements `table` says which structure they are in, if it is such a table.
    pub fn layer_stored_by(&self, table: Id) -> Option<Layer<'_>> {
        let Op::Table(Table { view, layout: Layout::Owners, .. }) = &self.graph[table].op else { return None };
        Some(Layer { depth: self.graph.layer_of(table), ..self.outermost })
            .filter(|layer| layer.plain(view) == Some(Plain::Stored))
    }

    /// Emits the nodes of the top level, or of one loop's body.
    pub fn block<'e>(&mut self, out: &'e Emitter<'e>, scope: Option<Id>) -> Result<(), String> {
        let (graph, inputs) = (self.graph, self.outermost.inputs);
        for (id, node) in graph.nodes().iter().enumerate().filter(|(_, node)| node.scope() == scope) {
            self.names[id] = match &node.op {
                Op::Input { form: Form { kind: Kind::Structure, .. }, .. } | Op::Loop { .. } => continue,
                Op::Input { position, .. } => vec![inputs.items(position - inputs.layers()).name],
                Op::Table(table) => vec![self.table(id, table)?],
                Op::Step(position) | Op::Result(position) => vec![self.names[node.operands[0]][*position].clone()],
                Op::Scan => self.scan(out, id)?,
                Op::Encoder(encoder) => {
                    let items = node.operands[0];
                    let (encoded, opset) = encoder::inline(encoder, &self.wire(out, items), &self.row_shape(items))?;
                    self.opset = self.opset.max(opset);
                    vec![encoded.name]
                }
                _ => vec![self.tensor_op(out, id).name],
            };
        }
        Ok(())
    }

    fn table(&mut self, id: Id, table: &Table) -> Result<String, String> {
        let (layer, form) = (Layer { depth: self.graph.layer_of(id), ..self.outermost }, &self.graph[id].form);
        let Some(batch) = self.fixed else {
            let laid = layer.lay_out(table, form);
            self.ticks.extend(laid.ticks.map(|(axis, ticks)| (axis, ticks.name)));
            self.holes.extend(laid.has_holes.then_some(id));
            return Ok(laid.table.name);
        };
        let array = batch.table(layer.depth, table)?;
        self.sizes.extend(form.dims.iter().cloned().zip(array.shape().iter().copied()));
        Ok(if form.kind == Kind::Float {
            let form = Form { kind: form.kind, dims: array.shape().iter().map(|&size| Dim::Fixed(size)).collect() };
            layer
                .edge_features(table, &form, "of each edge, in order of where they end and then of where they start")
                .name
        } else {
            layer.inputs.out.constant(proto::int_tensor(array.shape(), &array.integers("a table")?)).name
        })
    }

    /// A node's number of rows, as a shape. It is taken from an input if it can be, so that the node need not be computed.
    pub fn rows_of<'e>(&self, out: &'e Emitter<'e>, id: Id) -> Wire<'e> {
        let axis = &self.graph[id].form.dims[0];
        let like = self.graph.nodes().iter().find_map(|node| match &node.op {
            Op::Input { position, form } if form.kind == Kind::Structure && !self.is_fixed() => {
                let layer = Layer { depth: *position, ..self.outermost };
                form.dims
                    .iter()
                    .position(|dim| dim == axis)
                    .map(|at| if at == 0 { layer.each_structure() } else { layer.each_element() })
            }
            _ => None,
        });
        match self.sizes.get(axis) {
            Some(&size) => out.ints(&[size as i64]),
            None => out.wire(like.as_ref().map_or(&self.names[id][0], |like| &like.name)).rows(),
        }
    }
}
