//! NumPy's `.npy` and `.npz` files.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
};

use houdini_lang::limits::{self, DATA_BYTES, NESTING, VALUES};
use npyz::{DType, NpyFile, NpyHeader, Order, TypeChar, WriterBuilder};

use crate::{Arrays, DataError, NdArray, Numbers};

/// NumPy itself refuses a longer header.
const HEADER_BYTES: usize = 10_000;
/// The header's parser takes twice as long for each bracket. A numeric array's header has two.
const HEADER_BRACKETS: usize = 8;

fn convert<T: npyz::Deserialize, U>(file: NpyFile<impl Read>, change: fn(T) -> U) -> io::Result<Numbers>
where
    Numbers: From<Vec<U>>,
{
    let mut values = Vec::new();
    values.try_reserve_exact(file.len() as usize).map_err(|_| io::Error::other("it does not fit in memory"))?;
    for value in file.data::<T>().map_err(io::Error::other)? {
        values.push(change(value?));
    }
    Ok(values.into())
}

fn not_numeric(what: &str) -> io::Error {
    io::Error::other(format!("its type {what} is not numeric; save ragged lists as `items` and `offsets`"))
}

/// The header of a file of `bytes`, once it is known to promise no more than the limits allow and the file holds.
fn read_header(reader: &mut impl Read, bytes: u64) -> io::Result<NpyHeader> {
    let mut start = vec![0; 12];
    reader.read_exact(&mut start)?;
    let length = match start[..] {
        [0x93, b'N', b'U', b'M', b'P', b'Y', 1, _, a, b, ..] => 10 + usize::from(u16::from_le_bytes([a, b])),
        [0x93, b'N', b'U', b'M', b'P', b'Y', _, _, a, b, c, d] => 12 + u32::from_le_bytes([a, b, c, d]) as usize,
        _ => return Err(io::Error::other("this is not an .npy file")),
    };
    if length > HEADER_BYTES {
        return Err(io::Error::other(format!("its header is over the limit of {HEADER_BYTES} bytes")));
    }
    reader.take(length.saturating_sub(start.len()) as u64).read_to_end(&mut start)?;
    let text = &start[10..];
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > HEADER_BRACKETS {
        return Err(not_numeric("of records"));
    }
    // The parser multiplies the sizes without a check.
    let text = String::from_utf8_lossy(&start[if start[6] == 1 { 10 } else { 12 }..]);
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let mut sizes = words.filter(|word| word.starts_with(|it: char| it.is_ascii_digit()));
    if sizes.try_fold(1u64, |count, size| count.checked_mul(size.parse::<u64>().ok()?.max(1))).is_none() {
        return Err(io::Error::other(format!(
            "its shape is not plain numbers, or is over the limit of {VALUES} values"
        )));
    }
    let header = NpyHeader::from_reader(&start[..])?;
    let count = header.shape().iter().try_fold(1u64, |count, &size| count.checked_mul(size.max(1)));
    if count.is_none_or(|count| count > VALUES) || header.shape().len() > NESTING {
        let shape = header.shape();
        return Err(io::Error::other(format!(
            "its shape {shape:?} is over the limit of {VALUES} values or {NESTING} axes"
        )));
    }
    let needed = header.len().saturating_mul(header.dtype().num_bytes().unwrap_or(0) as u64);
    if needed > bytes.saturating_sub(length as u64) {
        return Err(io::Error::other(format!("it is cut short: its shape {:?} needs {needed} bytes", header.shape())));
    }
    Ok(header)
}

impl NdArray {
    /// Reads an `.npy` file.
    pub fn read(path: &Path) -> io::Result<Self> {
        let file = limits::open(path, DATA_BYTES)?;
        Self::read_npy(&file, file.metadata()?.len())
    }

    /// Reads the contents of an `.npy` file of so many bytes, of any numeric type, byte order and axis order.
    pub fn read_npy(reader: impl Read, bytes: u64) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        let header = read_header(&mut reader, bytes)?;
        let mut shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
        let (order, dtype) = (header.order(), header.dtype());
        let file = NpyFile::with_header(header, reader);
        let kind = if let DType::Plain(plain) = &dtype { Some((plain.type_char(), plain.size_field())) } else { None };
        let numbers = match kind {
            Some((TypeChar::Bool, 1)) => convert(file, |value: bool| value),
            Some((TypeChar::Uint, 1)) => convert(file, |value: u8| value),
            Some((TypeChar::Uint, 2)) => convert(file, |value: u16| i64::from(value)),
            Some((TypeChar::Uint, 4)) => convert(file, |value: u32| i64::from(value)),
            Some((TypeChar::Uint, 8)) => convert(file, |value: u64| i64::try_from(value).unwrap_or(i64::MAX)),
            Some((TypeChar::Int, 1)) => convert(file, |value: i8| i64::from(value)),
            Some((TypeChar::Int, 2)) => convert(file, |value: i16| i64::from(value)),
            Some((TypeChar::Int, 4)) => convert(file, |value: i32| i64::from(value)),
            Some((TypeChar::Int, 8)) => convert(file, |value: i64| value),
            Some((TypeChar::Float, 2)) => convert(file, half::f16::to_f32),
            Some((TypeChar::Float, 4)) => convert(file, |value: f32| value),
            Some((TypeChar::Float, 8)) => convert(file, |value: f64| value as f32),
            _ => Err(not_numeric(&dtype.descr())),
        }?;
        if order == Order::C {
            return Ok(Self { shape, numbers });
        }
        shape.reverse();
        let axes: Vec<usize> = (0..shape.len()).rev().collect();
        Ok(Self { shape, numbers }.permuted(&axes))
    }

    /// Writes the contents of an `.npy` file.
    pub fn write_npy(&self, writer: impl Write) -> io::Result<()> {
        fn write<T: npyz::AutoSerialize + Copy>(values: &[T], shape: &[u64], writer: impl Write) -> io::Result<()> {
            let mut buffered = BufWriter::new(writer);
            let mut file =
                npyz::WriteOptions::<T>::new().default_dtype().shape(shape).writer(&mut buffered).begin_nd()?;
            file.extend(values.iter().copied())?;
            file.finish()?;
            buffered.flush()
        }
        let shape: Vec<u64> = self.shape.iter().map(|&size| size as u64).collect();
        match &self.numbers {
            Numbers::Bools(values) => write(values, &shape, writer),
            Numbers::Bytes(values) => write(values, &shape, writer),
            Numbers::Integers(values) => write(values, &shape, writer),
            Numbers::Floats(values) => write(values, &shape, writer),
        }
    }
}

impl Arrays {
    /// Reads an `.npz` file.
    pub fn read(path: &Path) -> Result<Self, DataError> {
        let file = limits::open(path, DATA_BYTES).map_err(|error| DataError::at(path, error))?;
        Self::read_npz(BufReader::new(file)).map_err(|cause| DataError::at(path, cause))
    }

    /// Reads the contents of an `.npz` file.
    pub fn read_npz(reader: impl Read + Seek) -> Result<Self, String> {
        let damaged = |error| format!("this is not a whole .npz file, as numpy.savez writes it ({error})");
        let mut archive = zip::ZipArchive::new(reader).map_err(damaged)?;
        let (mut arrays, mut unpacked) = (Self::default(), 0u64);
        for position in 0..archive.len() {
            unpacked = unpacked.saturating_add(archive.by_index_raw(position).map_err(damaged)?.size());
        }
        limits::check_bytes("it unpacks to", unpacked, DATA_BYTES).map_err(|error| error.to_string())?;
        for position in 0..archive.len() {
            let entry = archive.by_index(position).map_err(damaged)?;
            let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_lowercase();
            // The checksum is compared only once an entry has been read to its end. One that runs on is not read further.
            let bytes = entry.size();
            let mut entry = entry.take(bytes + 1);
            let array = NdArray::read_npy(&mut entry, bytes).and_then(|array| {
                io::copy(&mut entry, &mut io::sink())?;
                if entry.limit() == 0 { Err(io::Error::other("it is longer than the archive says")) } else { Ok(array) }
            });
            if arrays
                .by_name
                .insert(name.clone(), array.map_err(|error| format!("`{name}` cannot be read: {error}")))
                .is_some()
            {
                return Err(format!("two arrays are named `{name}`"));
            }
        }
        Ok(arrays)
    }

    /// Writes an `.npz` file.
    pub fn write(&self, path: &Path) -> Result<(), DataError> {
        let write = || {
            let mut archive = zip::ZipWriter::new(File::create(path)?);
            for (name, array) in &self.by_name {
                archive.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default().large_file(true))?;
                array.as_ref().map_err(|cause| io::Error::other(cause.clone()))?.write_npy(&mut archive)?;
            }
            archive.finish()?.sync_all()
        };
        write().map_err(|error: io::Error| DataError::at(path, error))
    }
}
