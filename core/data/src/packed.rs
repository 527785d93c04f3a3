//! Vectors of numbers as their bytes, for `#[serde(with)]`. It is many times faster than number by number.

use bytemuck::Pod;
use serde::{Deserialize, Deserializer, Serializer};
use serde_bytes::ByteBuf;

/// Writes the numbers in this machine's byte order.
pub fn serialize<T: Pod, S: Serializer>(values: &[T], into: S) -> Result<S::Ok, S::Error> {
    into.serialize_bytes(bytemuck::cast_slice(values))
}

/// Reads what [`serialize`] wrote.
pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    Ok(bytemuck::pod_collect_to_vec(&ByteBuf::deserialize(from)?))
}
