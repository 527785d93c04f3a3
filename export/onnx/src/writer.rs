//! A whole model.

use std::cell::Cell;

use houdini_lang::{
    Module,
    ir::{Graph, Id, Kind, Layout, Op},
};
use prost::Message;
use tract_onnx::pb::{ModelProto, OperatorSetIdProto, StringStringEntryProto};

use crate::{Card, FORMAT, Input, Source, card::KEY, emitter::Emitter, ops, proto};

/// The name of a model's output.
pub const OUTPUT: &str = "output";
const OPSET: i64 = 18;
const IR_VERSION: i64 = 8;

/// The ONNX file of a module of one input and one output tensor. `program` is its text, for the card.
pub fn write(module: &Module, program: &str) -> Vec<u8> {
    let (graph, counter) = (&*module.graph, Cell::new(0));
    let mut out = Emitter::new(&counter);
    let mut writer = Writer { graph, names: vec![Vec::new(); graph.nodes().len()] };
    let inputs = writer.declare_inputs(&mut out, module.ty.inputs()[0].layers().len());
    writer.block(&mut out, None);
    let output = graph.outputs()[0];
    out.node("Identity", &[&writer.names[output][0]], vec![OUTPUT.into()], Vec::new());
    out.graph.output.push(proto::declare(OUTPUT, Kind::Float, Some(&graph[output].form.dims)));

    let card =
        Card { format: FORMAT, name: module.name.clone(), program: program.into(), ty: module.ty.clone(), inputs };
    let model = ModelProto {
        ir_version: IR_VERSION,
        opset_import: vec![OperatorSetIdProto { domain: String::new(), version: OPSET }],
        producer_name: "houdini".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        doc_string: format!("{program} : {}", module.ty),
        graph: Some(out.graph),
        metadata_props: vec![StringStringEntryProto {
            key: KEY.into(),
            value: serde_json::to_string(&card).expect("a card is plain data"),
        }],
        ..Default::default()
    };
    model.encode_to_vec()
}

pub(crate) struct Writer<'a> {
    pub graph: &'a Graph,
    /// The ONNX names of each node's values. A loop has its states and rows, and a scan its results.
    pub names: Vec<Vec<String>>,
}

impl Writer<'_> {
    fn declare_inputs(&mut self, out: &mut Emitter<'_>, layers: usize) -> Vec<Input> {
        let input = |(id, node): (Id, &houdini_lang::ir::Node)| match &node.op {
            Op::Input { form, .. } if form.kind == Kind::Float => {
                Some((id, Input { name: "items".into(), source: Source::Items }))
            }
            Op::Table(table) => {
                let layer = self.graph.layer_of(id);
                let layout = if let Layout::Features(_) = table.layout {
                    "features".into()
                } else {
                    format!("{:?}", table.layout)
                        .to_lowercase()
                        .replace('-', "m")
                        .replace(|c: char| !c.is_alphanumeric(), "")
                };
                let name = format!("{}{}_{layout}", "outer_".repeat(layers - 1 - layer), table.view);
                Some((id, Input { name, source: Source::Table { layer, table: table.clone() } }))
            }
            _ => None,
        };
        let mut inputs: Vec<(Id, Input)> = self.graph.nodes().iter().enumerate().filter_map(input).collect();
        inputs.sort_by_key(|(_, input)| (input.source != Source::Items, input.name.clone()));
        for (id, input) in &inputs {
            out.graph.input.push(proto::declare(
                &input.name,
                self.graph[*id].form.kind,
                Some(&self.graph[*id].form.dims),
            ));
            self.names[*id] = vec![input.name.clone()];
        }
        inputs.into_iter().map(|(_, input)| input).collect()
    }

    /// Emits the nodes of the top level, or of one loop's body.
    pub fn block(&mut self, out: &mut Emitter<'_>, scope: Option<Id>) {
        for (id, node) in self.graph.nodes().iter().enumerate().filter(|(_, node)| node.scope() == scope) {
            self.names[id] = match &node.op {
                Op::Input { .. } | Op::Table(_) | Op::Loop { .. } => continue,
                Op::Step(position) | Op::Result(position) => vec![self.names[node.operands[0]][*position].clone()],
                Op::Scan => self.scan(out, id),
                _ => vec![ops::emit(
                    out,
                    self.graph,
                    id,
                    &node.operands.iter().map(|&operand| self.names[operand][0].as_str()).collect::<Vec<_>>(),
                )],
            };
        }
    }
}
