//! Making someone else's ONNX model into an encoder.

use std::{cell::Cell, path::Path};

use houdini_lang::limits::{self, MODEL_BYTES};
use prost::Message;
use tract_onnx::pb::{
    GraphProto, ModelProto, TensorProto, ValueInfoProto,
    tensor_proto::{DataLocation, DataType},
    tensor_shape_proto::dimension,
    type_proto,
};

use crate::{
    emitter::Emitter,
    encoder::{splice, wrap},
    proto,
};

/// Older opsets spell too many operations in other ways.
const OLDEST_OPSET: i64 = 13;

/// How raw items become what a pretrained model was trained on: `(item / scale - mean) / std`.
#[derive(Clone, Debug, Default)]
pub struct Preparation {
    /// The height and width of an image, if the model leaves them open.
    pub size: Option<[usize; 2]>,
    /// What is divided by first. The default is 255 for images, and 1 for vectors.
    pub scale: Option<f32>,
    /// One number, or one for each channel or feature. The default is ImageNet's for colour images, and otherwise 0.
    pub mean: Option<Vec<f32>>,
    /// Likewise. The default is ImageNet's for colour images, and otherwise 1.
    pub std: Option<Vec<f32>>,
    /// Which of the model's outputs to take. The default is the first.
    pub output: Option<String>,
}

/// A model from raw items to vectors, in one file.
pub struct Imported {
    /// The ONNX file.
    pub model: Vec<u8>,
    /// The shape of an item.
    pub takes: Vec<usize>,
    /// The preparation, with its defaults filled in.
    pub preparation: Preparation,
}

/// Reads an ONNX file, with any weights that it keeps beside it.
pub fn import(path: &Path, preparation: &Preparation) -> Result<Imported, String> {
    let file = limits::read(path, MODEL_BYTES).map_err(|error| error.to_string())?;
    let model = ModelProto::decode(&file[..]).map_err(|error| format!("this is not a whole ONNX file ({error})"))?;
    let opset = model
        .opset_import
        .iter()
        .find(|set| ["", "ai.onnx"].contains(&set.domain.as_str()))
        .map_or(0, |set| set.version);
    let mut graph = model.graph.ok_or("this is not a whole ONNX file (it has no graph)")?;
    if opset < OLDEST_OPSET {
        return Err(format!(
            "it has opset {opset}; export it with opset {OLDEST_OPSET} or later, or use onnx.version_converter"
        ));
    }
    graph.input.retain(|input| graph.initializer.iter().all(|constant| constant.name != input.name));
    let takes = item_shape(&graph.input, preparation.size)?;
    limits::tensor_size(takes.iter().copied()).ok_or("its input is over the limit of 2^28 numbers")?;
    if let Some(wanted) = &preparation.output {
        let names: Vec<String> = graph.output.iter().map(|output| output.name.clone()).collect();
        graph.output.retain(|output| output.name == *wanted);
        graph.output.first().ok_or_else(|| format!("it has no output `{wanted}`; it has [{}]", names.join(", ")))?;
    }
    let is_float =
        |output: &&ValueInfoProto| tensor_type(output).is_some_and(|tensor| tensor.elem_type == DataType::Float as i32);
    graph.output.first().filter(is_float).ok_or("its output must be float32")?;
    modernise(&mut graph, opset, path)?;

    let is_image = takes.len() == 3;
    let usual = |imagenet: [f32; 3], otherwise: f32| {
        if is_image && takes[0] == 3 { imagenet.to_vec() } else { vec![otherwise] }
    };
    let scale = preparation.scale.unwrap_or(if is_image { 255.0 } else { 1.0 });
    let mean = preparation.mean.clone().unwrap_or_else(|| usual([0.485, 0.456, 0.406], 0.0));
    let std = preparation.std.clone().unwrap_or_else(|| usual([0.229, 0.224, 0.225], 1.0));
    if [&mean, &std].iter().any(|numbers| ![1, takes[0]].contains(&numbers.len()))
        || !std.iter().all(|std| (std * scale).is_normal())
    {
        return Err(format!(
            "the mean and std need 1 or {} numbers each, and neither std nor scale may be 0",
            takes[0]
        ));
    }
    let counter = Cell::new(0);
    let out = Emitter::new(&counter);
    let [shift, unit] = [&mean, &std].map(|numbers| {
        let shape = [vec![numbers.len()], vec![1; takes.len() - 1]].concat();
        out.constant(proto::float_tensor(&shape, &numbers.iter().map(|number| number * scale).collect::<Vec<_>>()))
    });
    let encoded = splice(graph, &(&(&out.wire("items") - shift) / unit));
    let preparation = Preparation { scale: Some(scale), mean: Some(mean), std: Some(std), ..preparation.clone() };
    Ok(Imported { model: wrap(&encoded, &takes, opset.max(proto::OPSET)), takes, preparation })
}

fn tensor_type(value: &ValueInfoProto) -> Option<&type_proto::Tensor> {
    if let Some(type_proto::Value::TensorType(tensor)) = &value.r#type.as_ref()?.value { Some(tensor) } else { None }
}

fn item_shape(inputs: &[ValueInfoProto], size: Option<[usize; 2]>) -> Result<Vec<usize>, String> {
    let [input] = inputs else { return Err(format!("it has {} inputs, and an encoder has one", inputs.len())) };
    let tensor = tensor_type(input).ok_or("its input is not a tensor")?;
    let fixed = |value: &Option<_>| {
        if let Some(dimension::Value::DimValue(size @ 1..)) = value { Some(*size as usize) } else { None }
    };
    let axes: Vec<Option<usize>> =
        tensor.shape.iter().flat_map(|shape| &shape.dim).skip(1).map(|dim| fixed(&dim.value)).collect();
    match (&axes[..], size) {
        _ if tensor.elem_type != DataType::Float as i32 => Err("its input must be float32".into()),
        (&[Some(width)], None) => Ok(vec![width]),
        (&[Some(channels @ ..=4), _, _], Some([height, width]))
        | (&[Some(channels @ ..=4), Some(height), Some(width)], None) => Ok(vec![channels, height, width]),
        (&[Some(..=4), _, _], None) => Err("it leaves the size of an image open; choose one, as in --size 224".into()),
        _ => {
            Err("its input must be [batch, features], or [batch, channels, height, width] with up to 4 channels".into())
        }
    }
}

/// Brings outside weights in, and respells the operations that changed with opset 18.
fn modernise(graph: &mut GraphProto, opset: i64, path: &Path) -> Result<(), String> {
    graph.initializer.iter_mut().try_for_each(|tensor| read_outside_data(tensor, path))?;
    for node in &mut graph.node {
        if !["", "ai.onnx"].contains(&node.domain.as_str()) {
            return Err(format!(
                "it uses {} from `{}`; export it with standard operations alone",
                node.op_type, node.domain
            ));
        }
        let axes = node.attribute.iter().position(|attribute| attribute.name == "axes");
        match (node.op_type.as_str(), axes) {
            (name, Some(axes)) if name.starts_with("Reduce") && !node.output.is_empty() => {
                let (axes, name) = (node.attribute.remove(axes).ints, format!("{}_axes", node.output[0]));
                graph.initializer.push(TensorProto { name: name.clone(), ..proto::int_tensor(&[axes.len()], &axes) });
                node.input.push(name);
            }
            ("Split", _) if opset < proto::OPSET && node.input.len() == 1 => {
                node.attribute.push(proto::int("num_outputs", node.output.len() as i64))
            }
            _ => {}
        }
        for attribute in &mut node.attribute {
            attribute.t.iter_mut().try_for_each(|tensor| read_outside_data(tensor, path))?;
            attribute.g.iter_mut().try_for_each(|body| modernise(body, opset, path))?;
        }
    }
    Ok(())
}

fn read_outside_data(tensor: &mut TensorProto, model: &Path) -> Result<(), String> {
    use std::io::{Read, Seek, SeekFrom};
    if tensor.data_location.take() != Some(DataLocation::External as i32) {
        return Ok(());
    }
    let entries = std::mem::take(&mut tensor.external_data);
    let entry = |key: &str| entries.iter().find(|entry| entry.key == key).map(|entry| entry.value.as_str());
    let number = |key: &str| entry(key).and_then(|text| text.parse::<u64>().ok());
    // A model that someone sent must not be able to copy any other file into a library.
    let name = entry("location").filter(|name| Path::new(name).file_name().is_some_and(|bare| bare == *name));
    let path = model.with_file_name(name.ok_or("it keeps weights outside its own folder")?);
    let mut read = || {
        let mut file = limits::open(&path, MODEL_BYTES)?;
        file.seek(SeekFrom::Start(number("offset").unwrap_or(0)))?;
        file.take(number("length").unwrap_or(u64::MAX)).read_to_end(&mut tensor.raw_data)
    };
    read().map(drop).map_err(|error| format!("its weights are in {}: {error}", path.display()))
}
