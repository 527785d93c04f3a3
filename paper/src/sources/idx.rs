//! MNIST's idx files.

use std::{
    io::{self, BufReader, Read},
    path::Path,
};

use flate2::bufread::GzDecoder;
use houdini_data::{DataError, NdArray};
use houdini_lang::limits;

use crate::corpus::Split;

/// Parses `folder/name`, or else `folder/name.gz`.
pub(crate) fn parse_file<T>(
    folder: &Path,
    name: &str,
    parse: impl FnOnce(&mut dyn Read) -> io::Result<T>,
) -> Result<T, DataError> {
    let (plain, packed) = (folder.join(name), folder.join(format!("{name}.gz")));
    let path = if plain.is_file() { &plain } else { &packed };
    let parsed = limits::open(path, limits::DATA_BYTES)
        .map(BufReader::new)
        .and_then(|mut file| if *path == plain { parse(&mut file) } else { parse(&mut GzDecoder::new(file)) });
    parsed.map_err(|error| DataError::at(path, error))
}

pub(crate) fn word(file: &mut dyn Read) -> io::Result<[u8; 4]> {
    let mut word = [0; 4];
    file.read_exact(&mut word).map(|()| word)
}

fn array(file: &mut dyn Read) -> io::Result<NdArray> {
    let [0, 0, 8, rank @ 1..=3] = word(file)? else { return Err(io::Error::other("this is not an idx file of bytes")) };
    let shape =
        (0..rank).map(|_| word(file).map(|size| u32::from_be_bytes(size) as usize)).collect::<io::Result<Vec<_>>>()?;
    let promised = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    limits::check_bytes("it unpacks to", promised as u64, limits::DATA_BYTES)?;
    let mut values = Vec::new();
    file.take((promised as u64).saturating_add(1)).read_to_end(&mut values)?;
    if values.len() != promised {
        return Err(io::Error::other(format!(
            "its header promises the shape {shape:?}, which the data does not fill exactly"
        )));
    }
    Ok(NdArray::new(&shape, values))
}

pub(crate) fn read(folder: &Path, test: bool) -> Result<Split, DataError> {
    let stem = if test { "t10k" } else { "train" };
    let images = parse_file(folder, &format!("{stem}-images-idx3-ubyte"), array)?;
    let labels = parse_file(folder, &format!("{stem}-labels-idx1-ubyte"), |file| {
        array(file)?.integers("labels").map_err(io::Error::other)
    })?;
    Ok(Split { images, labels, groups: Vec::new() })
}
