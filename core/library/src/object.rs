//! A frozen graph as a safetensors file: its constants as tensors, and its IR as metadata.

use std::{collections::HashMap, error::Error};

use houdini_lang::ir::{Array, Graph, Init, Op};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

const IR_KEY: &str = "houdini.ir";

/// The file's bytes, and how many numbers it holds.
pub(crate) fn encode(graph: &Graph) -> Result<(Vec<u8>, usize), Box<dyn Error>> {
    let mut tensors: Vec<(String, Vec<usize>, Vec<u8>)> = Vec::new();
    let skeleton = graph.transform(&mut |skeleton, op, _| {
        let Op::Constant(array) = op else { return Ok(None) };
        let (name, shape) = (format!("w{}", tensors.len()), array.shape().to_vec());
        tensors.push((
            name.clone(),
            shape.clone(),
            array.values().iter().flat_map(|value| value.to_le_bytes()).collect(),
        ));
        Ok(Some(vec![skeleton.add(Op::Parameter { name, shape, init: Init::Zeros }, &[])?]))
    })?;
    let views = tensors
        .iter()
        .map(|(name, shape, bytes)| TensorView::new(Dtype::F32, shape.clone(), bytes).map(|view| (name, view)));
    let metadata = HashMap::from([(IR_KEY.into(), serde_json::to_string(&skeleton)?)]);
    let file = safetensors::serialize(views.collect::<Result<Vec<_>, _>>()?, Some(metadata))?;
    Ok((file, tensors.iter().map(|(.., bytes)| bytes.len() / size_of::<f32>()).sum()))
}

pub(crate) fn decode(file: &[u8]) -> Result<Graph, Box<dyn Error>> {
    let (_, header) = SafeTensors::read_metadata(file)?;
    let ir = header.metadata().as_ref().and_then(|metadata| metadata.get(IR_KEY)).ok_or("it holds no IR")?;
    let tensors = SafeTensors::deserialize(file)?;
    let weight = |name: &str| {
        let tensor = tensors.tensor(name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
        let values: Vec<f32> = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        Some(Array::new(tensor.shape(), values))
    };
    Ok(serde_json::from_str::<Graph>(ir)?.freeze(&weight)?)
}
