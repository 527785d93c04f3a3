//! How large an input may be. Each limit is far above real use, and is checked before the work that it bounds.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::Path,
};

/// Levels of brackets in a program or a type, and axes of an array.
pub const NESTING: usize = 64;
/// Arrows in a program or a type.
pub const ARROWS: usize = 256;
/// Bytes of a formula.
pub const FORMULA_BYTES: usize = 4_096;
/// Bytes of a program or a type.
pub const PROGRAM_BYTES: usize = 65_536;
/// Nodes in a program's IR.
pub const NODES: usize = 100_000;
/// Numbers in one item, one weight, one image, or the input of a model with fixed sizes.
pub const TENSOR: usize = 1 << 28;
/// Values in an array. Positions are 32-bit.
pub const VALUES: u64 = u32::MAX as u64;
/// Bytes of a data file, and of all that it decompresses to.
pub const DATA_BYTES: u64 = 16 << 30;
/// Bytes of an ONNX file or a stored module. Protocol Buffers allow no more.
pub const MODEL_BYTES: u64 = 2 << 30;
/// Bytes of a task file or a library's `library.toml`.
pub const TOML_BYTES: u64 = 64 << 20;

/// How many numbers a tensor of this shape holds, if that is within [`TENSOR`]. An empty axis hides no other.
pub fn tensor_size(shape: impl IntoIterator<Item = usize> + Clone) -> Option<usize> {
    let most = shape.clone().into_iter().try_fold(1usize, |size, axis| size.checked_mul(axis.max(1)))?;
    (most <= TENSOR).then(|| shape.into_iter().product())
}

/// Fails if `bytes` is over `limit`. `what` starts the message, as in "it unpacks to".
pub fn check_bytes(what: &str, bytes: u64, limit: u64) -> io::Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(io::Error::other(format!("{what} {} MiB, over the limit of {} MiB", bytes.div_ceil(1 << 20), limit >> 20)))
}

/// Opens a regular file of at most `limit` bytes. A pipe or a device might never end.
pub fn open(path: &Path, limit: u64) -> io::Result<File> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other(if found.is_dir() { "it is a folder" } else { "it is not a regular file" }));
    }
    check_bytes("it holds", found.len(), limit)?;
    File::open(path)
}

/// The contents of a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, limit)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}
