//! Between plain numbers and tensors.

use houdini_data::{NdArray, Numbers};
use tch::{Device, Kind, Tensor};

pub(crate) fn sizes(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

pub(crate) fn tensor<T: tch::kind::Element>(values: &[T], shape: &[usize], device: Device) -> Tensor {
    // A blocking copy would have a GPU finish all its work first.
    Tensor::from_slice(values).view(sizes(shape).as_slice()).to_device_(device, T::KIND, true, false)
}

pub(crate) fn table(array: &NdArray, device: Device) -> Tensor {
    match array.numbers() {
        Numbers::Integers(values) => tensor(values, array.shape(), device),
        Numbers::Floats(values) => tensor(values, array.shape(), device),
        _ => unreachable!("a table holds indices or floats"),
    }
}

pub(crate) fn floats(tensor: &Tensor) -> Vec<f32> {
    let mut values = vec![0.0; tensor.numel()];
    tensor.to_kind(Kind::Float).copy_data(&mut values, tensor.numel());
    values
}
