//! Short ways to make ONNX's protobuf messages.

use houdini_lang::ir::{Dim, Kind};
use tract_onnx::pb::{
    AttributeProto, GraphProto, ModelProto, OperatorSetIdProto, TensorProto, TensorShapeProto, TypeProto,
    ValueInfoProto,
    attribute_proto::AttributeType,
    tensor_proto::DataType,
    tensor_shape_proto::{Dimension, dimension},
    type_proto,
};

pub(crate) fn data_type(kind: Kind) -> i32 {
    match kind {
        Kind::Index => DataType::Int64 as i32,
        Kind::Mask => DataType::Bool as i32,
        _ => DataType::Float as i32,
    }
}

pub(crate) fn sizes(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

pub(crate) fn float_tensor(shape: &[usize], values: &[f32]) -> TensorProto {
    let raw_data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    TensorProto { dims: sizes(shape), data_type: data_type(Kind::Float), raw_data, ..Default::default() }
}

pub(crate) fn int_tensor(shape: &[usize], values: &[i64]) -> TensorProto {
    TensorProto {
        dims: sizes(shape),
        data_type: data_type(Kind::Index),
        int64_data: values.into(),
        ..Default::default()
    }
}

/// A value's declaration. Without `dims`, its shape is left to the runtime.
pub(crate) fn declare(name: &str, kind: Kind, dims: Option<&[Dim]>) -> ValueInfoProto {
    let dimension = |dim: &Dim| Dimension {
        value: Some(match dim {
            Dim::Fixed(size) => dimension::Value::DimValue(*size as i64),
            Dim::Symbol(name) => dimension::Value::DimParam(name.to_string()),
        }),
        ..Default::default()
    };
    let tensor = type_proto::Tensor {
        elem_type: data_type(kind),
        shape: dims.map(|dims| TensorShapeProto { dim: dims.iter().map(dimension).collect() }),
    };
    let ty = TypeProto { value: Some(type_proto::Value::TensorType(tensor)), ..Default::default() };
    ValueInfoProto { name: name.into(), r#type: Some(ty), ..Default::default() }
}

fn attribute(name: &str, kind: AttributeType) -> AttributeProto {
    AttributeProto { name: name.into(), r#type: kind as i32, ..Default::default() }
}

pub(crate) fn int(name: &str, i: i64) -> AttributeProto {
    AttributeProto { i, ..attribute(name, AttributeType::Int) }
}

pub(crate) fn ints(name: &str, values: &[i64]) -> AttributeProto {
    AttributeProto { ints: values.into(), ..attribute(name, AttributeType::Ints) }
}

pub(crate) fn text(name: &str, value: &str) -> AttributeProto {
    AttributeProto { s: value.into(), ..attribute(name, AttributeType::String) }
}

pub(crate) fn tensor(name: &str, value: TensorProto) -> AttributeProto {
    AttributeProto { t: Some(value), ..attribute(name, AttributeType::Tensor) }
}

pub(crate) fn graph(name: &str, value: GraphProto) -> AttributeProto {
    AttributeProto { g: Some(value), ..attribute(name, AttributeType::Graph) }
}

/// The oldest opset that a model is written in. An inlined encoder may raise it.
pub(crate) const OPSET: i64 = 18;

pub(crate) fn model(graph: GraphProto, opset: i64) -> ModelProto {
    ModelProto {
        // The first version of the file format that has each opset.
        ir_version: [(18, 8), (20, 9), (22, 10), (23, 11)]
            .iter()
            .find(|(last, _)| opset <= *last)
            .map_or(12, |(_, version)| *version),
        opset_import: vec![OperatorSetIdProto { domain: String::new(), version: opset }],
        producer_name: "houdini".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: Some(graph),
        ..Default::default()
    }
}
