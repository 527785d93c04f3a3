//! Small NORB's binary matrices.

use std::{
    io::{self, Read},
    path::Path,
};

use houdini_data::{DataError, NdArray};
use houdini_lang::limits;
use image::{GrayImage, imageops};

use super::idx::{parse_file, word};
use crate::corpus::Split;

const INTEGERS: u32 = 0x1E3D_4C54;
const BYTES: u32 = 0x1E3D_4C55;
const SIDE: u32 = 28;

fn number(file: &mut dyn Read) -> io::Result<u32> {
    word(file).map(u32::from_le_bytes)
}

/// A header always has at least three sizes, whatever the rank.
fn shape(file: &mut dyn Read, kind: u32) -> io::Result<Vec<u32>> {
    let (true, rank @ 1..=4) = (number(file)? == kind, number(file)?) else {
        return Err(io::Error::other("this is not the NORB matrix that its name says"));
    };
    let sizes = (0..rank.max(3)).map(|_| number(file)).collect::<io::Result<Vec<_>>>()?;
    Ok(sizes[..rank as usize].to_vec())
}

fn first_column(file: &mut dyn Read) -> io::Result<Vec<i64>> {
    let shape = shape(file, INTEGERS)?;
    let row = |_| {
        let first = number(file)?;
        (1..shape.get(1).copied().unwrap_or(1)).try_for_each(|_| number(file).map(drop))?;
        Ok(i64::from(first))
    };
    (0..shape[0]).map(row).collect()
}

fn left_images(file: &mut dyn Read) -> io::Result<NdArray> {
    let [count, 2, height @ 1..=4096, width @ 1..=4096] = shape(file, BYTES)?[..] else {
        return Err(io::Error::other("it does not hold stereo pairs of images"));
    };
    limits::check_bytes("it unpacks to", 2 * u64::from(count) * u64::from(height * width), limits::DATA_BYTES)?;
    let (mut pair, mut pixels) = ([GrayImage::new(width, height), GrayImage::new(width, height)], Vec::new());
    for _ in 0..count {
        pair.iter_mut().try_for_each(|image| file.read_exact(image))?;
        pixels.extend(imageops::resize(&pair[0], SIDE, SIDE, imageops::Triangle).into_raw());
    }
    Ok(NdArray::new(&[count as usize, SIDE as usize, SIDE as usize], pixels))
}

pub(crate) fn read(folder: &Path, test: bool) -> Result<Split, DataError> {
    let stem =
        if test { "smallnorb-5x01235x9x18x6x2x96x96-testing" } else { "smallnorb-5x46789x9x18x6x2x96x96-training" };
    Ok(Split {
        images: parse_file(folder, &format!("{stem}-dat.mat"), left_images)?,
        labels: parse_file(folder, &format!("{stem}-cat.mat"), first_column)?,
        groups: parse_file(folder, &format!("{stem}-info.mat"), first_column)?,
    })
}
