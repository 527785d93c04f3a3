//! Pretrained networks, which the IR holds without looking inside.

use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

/// A frozen ONNX model from items to vectors, and how an item is made fit for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Encoder {
    /// The ONNX file. It has one input and one output, each with a row for each item.
    pub model: Blob,
    /// The shape of a row of its input. Images of another shape are resized, and a grey channel is repeated.
    pub takes: Vec<usize>,
    /// The width of a row of its output.
    pub gives: usize,
}

/// A file's contents, known by their hash. Only the hash is serialised, so that a library keeps one copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Blob {
    /// The BLAKE3 hash, in hexadecimal.
    pub hash: String,
    /// The contents. They are empty until the library has filled them in.
    #[serde(skip)]
    pub bytes: Arc<[u8]>,
}

impl Encoder {
    /// Whether items of this shape can be made fit for it.
    pub fn accepts(&self, shape: &[usize]) -> bool {
        shape == self.takes
            || matches!((shape, &self.takes[..]), ([given, _, _], [taken, _, _]) if [1, *taken].contains(given))
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Eq for Blob {}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.hash)
    }
}
