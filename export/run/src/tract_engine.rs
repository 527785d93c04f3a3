//! tract.

use std::sync::Arc;

use houdini_data::{NdArray, Numbers};
use tract_onnx::prelude::{
    Framework, InferenceModelExt, IntoRunnable, TValue, Tensor, TractResult, TypedRunnableModel,
};

use crate::Engine;

pub(crate) struct Tract(Arc<TypedRunnableModel>);

impl Tract {
    pub fn load(mut file: &[u8]) -> Result<Self, String> {
        let model =
            tract_onnx::onnx().model_for_read(&mut file).and_then(|model| model.into_optimized()?.into_runnable());
        model.map(Self).map_err(|error| format!("{error:#}"))
    }

    fn try_run(&self, inputs: Vec<(&str, NdArray)>) -> TractResult<Vec<Vec<f32>>> {
        let convert = |(_, array): &(&str, NdArray)| match array.numbers() {
            Numbers::Integers(values) => Tensor::from_shape(array.shape(), values).map(TValue::from),
            Numbers::Floats(values) => Tensor::from_shape(array.shape(), values).map(TValue::from),
            _ => unreachable!("an input holds indices or floats"),
        };
        // `run` starts from a fresh state, which a Scan needs.
        let outputs = self.0.run(inputs.iter().map(convert).collect::<TractResult<_>>()?)?;
        outputs.iter().map(|output| Ok(output.to_plain_array_view::<f32>()?.iter().copied().collect())).collect()
    }
}

impl Engine for Tract {
    fn run(&self, inputs: Vec<(&str, NdArray)>) -> Result<Vec<Vec<f32>>, String> {
        self.try_run(inputs).map_err(|error| format!("{error:#}"))
    }
}
