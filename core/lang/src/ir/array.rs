//! Constant tensors.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

/// The values of a program's parameters, by name.
pub type Weights = BTreeMap<String, Array>;

/// An immutable tensor of `f32`, cheap to clone and to hash.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "(Vec<usize>, Vec<f32>)", from = "(Vec<usize>, Vec<f32>)")]
pub struct Array {
    shape: Vec<usize>,
    values: Arc<[f32]>,
    digest: u64,
}

impl Array {
    /// An array of `values` in row-major order. A graph refuses it if they do not fill `shape`.
    pub fn new(shape: &[usize], values: impl Into<Arc<[f32]>>) -> Self {
        let values: Arc<[f32]> = values.into();
        let mut hasher = DefaultHasher::new();
        shape.hash(&mut hasher);
        hasher.write(bytemuck::cast_slice(&values));
        Self { shape: shape.to_vec(), values, digest: hasher.finish() }
    }

    /// Zeros of this shape.
    pub fn zeros(shape: &[usize]) -> Self {
        Self::new(shape, vec![0.0; shape.iter().product()])
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The values in row-major order.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest && self.shape == other.shape
    }
}

impl Eq for Array {}

impl Hash for Array {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array{:?}", self.shape)
    }
}

impl From<Array> for (Vec<usize>, Vec<f32>) {
    fn from(array: Array) -> Self {
        (array.shape, array.values.to_vec())
    }
}

impl From<(Vec<usize>, Vec<f32>)> for Array {
    fn from((shape, values): (Vec<usize>, Vec<f32>)) -> Self {
        Self::new(&shape, values)
    }
}
