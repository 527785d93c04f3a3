//! Storing weights in a byte each.

use std::cell::Cell;

use prost::Message;
use tract_onnx::pb::{ModelProto, TensorProto, tensor_proto::DataType};

use crate::{emitter::Emitter, proto};

/// Smaller tensors would save next to nothing.
const SMALLEST: usize = 256;

/// The model with each large matrix or kernel as `int8`, and a scale for each of its rows.
///
/// The weights are widened again with `Cast` and `Mul`, which every runtime has and does once, as it loads.
pub fn with_int8_weights(file: &[u8]) -> Result<Vec<u8>, String> {
    let mut model = ModelProto::decode(file).map_err(|error| error.to_string())?;
    let graph = model.graph.as_mut().ok_or("it has no graph")?;
    // Numbering from the file's length keeps the new names clear of those that it has.
    let counter = Cell::new(file.len());
    let out = Emitter::new(&counter);
    graph.initializer.retain(|tensor| {
        let values: Vec<f32> = tensor.raw_data.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        let is_weight =
            tensor.data_type == DataType::Float as i32 && tensor.dims.len() >= 2 && values.len() >= SMALLEST;
        if is_weight {
            let rows = || values.chunks(values.len() / tensor.dims[0] as usize);
            let scales: Vec<f32> = rows()
                .map(|row| row.iter().fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs() / 127.0)))
                .collect();
            let raw_data = rows()
                .zip(&scales)
                .flat_map(|(row, scale)| row.iter().map(move |value| (value / scale).round() as i8 as u8))
                .collect();
            let bytes = TensorProto {
                dims: tensor.dims.clone(),
                data_type: DataType::Int8 as i32,
                raw_data,
                ..Default::default()
            };
            let scales = proto::float_tensor(&[vec![scales.len()], vec![1; tensor.dims.len() - 1]].concat(), &scales);
            let [wide, scales] = [out.constant(bytes).cast(DataType::Float), out.constant(scales)];
            out.node("Mul", &[&wide.name, &scales.name], vec![tensor.name.clone()], Vec::new());
        }
        !is_weight
    });
    let widening = out.graph.take();
    graph.initializer.extend(widening.initializer);
    graph.node.splice(..0, widening.node);
    Ok(model.encode_to_vec())
}
