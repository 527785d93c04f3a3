//! Putting an imported network inside another model.

use std::cell::Cell;

use houdini_lang::ir::{Dim, Encoder, Kind};
use prost::Message;
use tract_onnx::pb::{GraphProto, ModelProto, TensorProto};

use crate::{
    emitter::{Emitter, Wire},
    proto,
};

/// A model from `items` of this shape to what the encoder makes of them.
pub fn standalone(encoder: &Encoder, shape: &[usize]) -> Result<Vec<u8>, String> {
    let counter = Cell::new(0);
    let out = Emitter::new(&counter);
    let (encoded, opset) = inline(encoder, &out.wire("items"), shape)?;
    Ok(wrap(&encoded, shape, opset))
}

/// The model that computes `output` from `items` of this shape.
pub(crate) fn wrap(output: &Wire<'_>, shape: &[usize], opset: i64) -> Vec<u8> {
    let dims: Vec<Dim> =
        std::iter::once(Dim::Symbol("rows".into())).chain(shape.iter().map(|&size| Dim::Fixed(size))).collect();
    let mut graph = output.out.graph.take();
    graph.input.push(proto::declare("items", Kind::Float, Some(&dims)));
    graph.output.push(proto::declare(&output.name, Kind::Float, None));
    proto::model(graph, opset).encode_to_vec()
}

/// Emits the encoder on `items` of this shape, and returns its result and the opset that it needs.
pub(crate) fn inline<'e>(encoder: &Encoder, items: &Wire<'e>, shape: &[usize]) -> Result<(Wire<'e>, i64), String> {
    let model = ModelProto::decode(&encoder.model.bytes[..]).map_err(|error| error.to_string())?;
    let graph = model
        .graph
        .filter(|graph| graph.input.len() == 1 && !graph.output.is_empty())
        .ok_or("the encoder is damaged")?;
    let (out, mut items) = (items.out, items.clone());
    let opset = model.opset_import.first().map_or(proto::OPSET, |set| set.version);
    if shape[1..] != encoder.takes[1..] {
        let [down, across] = [1, 2].map(|axis| resizing(shape[axis], encoder.takes[axis]));
        let across = out.constant(across).op("Transpose", &[]);
        items = out.constant(down).op("MatMul", &[&items]).op("MatMul", &[&across]);
    }
    if shape[0] != encoder.takes[0] {
        items = items.concat(&vec![&items; encoder.takes[0] - 1], 1);
    }
    Ok((splice(graph, &items).along("Reshape", &[-1, encoder.gives as i64]), opset))
}

/// The matrix that resamples `from` pixels to `to`, bilinearly and without aliasing. tract refuses `Resize` on an open batch.
fn resizing(from: usize, to: usize) -> TensorProto {
    let (step, mut weights) = (from as f32 / to as f32, Vec::new());
    for centre in (0..to).map(|pixel| (pixel as f32 + 0.5) * step - 0.5) {
        let row = (0..from).map(|pixel| (1.0 - (pixel as f32 - centre).abs() / step.max(1.0)).max(0.0));
        let total: f32 = row.clone().sum();
        weights.extend(row.map(|weight| weight / total));
    }
    proto::float_tensor(&[to, from], &weights)
}

/// Copies a graph of one input in, under names of its own, and returns its first output.
pub(crate) fn splice<'e>(mut graph: GraphProto, input: &Wire<'e>) -> Wire<'e> {
    let (prefix, own_input) = (input.out.name("encoder"), graph.input.remove(0).name);
    rename(&mut graph, &|name| match name.as_str() {
        "" => {}
        _ if *name == own_input => name.clone_from(&input.name),
        _ => *name = format!("{prefix}/{name}"),
    });
    let mut into = input.out.graph.borrow_mut();
    into.node.extend(graph.node);
    into.initializer.extend(graph.initializer);
    input.out.wire(&graph.output[0].name)
}

fn rename(graph: &mut GraphProto, change: &dyn Fn(&mut String)) {
    graph.value_info.clear();
    graph.input.iter_mut().chain(&mut graph.output).for_each(|value| change(&mut value.name));
    graph.initializer.iter_mut().for_each(|constant| change(&mut constant.name));
    for node in &mut graph.node {
        node.input.iter_mut().chain(&mut node.output).for_each(change);
        node.name = node.output.first().map(|output| format!("{output}_node")).unwrap_or_default();
        node.attribute.iter_mut().filter_map(|attribute| attribute.g.as_mut()).for_each(|body| rename(body, change));
    }
}
