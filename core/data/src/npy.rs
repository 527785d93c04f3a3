//! NumPy's `.npy` and `.npz` files.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    path::Path,
};

use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};

use crate::{Arrays, DataError, NdArray, Numbers};

/// Positions are 32-bit, and no array needs to be longer.
const MAX_VALUES: u64 = u32::MAX as u64;

fn convert<T: npyz::Deserialize, U>(file: NpyFile<impl Read>, change: fn(T) -> U) -> io::Result<Numbers>
where
    Numbers: From<Vec<U>>,
{
    let values = file.data::<T>().map_err(io::Error::other)?;
    Ok(values.map(|value| value.map(change)).collect::<io::Result<Vec<U>>>()?.into())
}

impl NdArray {
    /// Reads the contents of an `.npy` file, of any numeric type, byte order and axis order.
    pub fn read_npy(reader: impl Read) -> io::Result<Self> {
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        let header = npyz::NpyHeader::from_reader(&mut reader)?;
        let count = header.shape().iter().try_fold(1u64, |count, &size| count.checked_mul(size.max(1)));
        if count.is_none_or(|count| count > MAX_VALUES) {
            return Err(io::Error::other(format!(
                "its shape {:?} is over the limit of {MAX_VALUES} values",
                header.shape()
            )));
        }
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
            _ => Err(io::Error::other(format!(
                "its type {} is not numeric; save ragged lists as `items` and `offsets`",
                dtype.descr()
            ))),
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
        let file = File::open(path).map_err(|error| DataError::at(path, error))?;
        Self::read_npz(BufReader::new(file)).map_err(|cause| DataError::at(path, cause))
    }

    /// Reads the contents of an `.npz` file.
    pub fn read_npz(reader: impl Read + Seek) -> Result<Self, String> {
        let damaged = |error| format!("this is not a whole .npz file, as numpy.savez writes it ({error})");
        let mut archive = zip::ZipArchive::new(reader).map_err(damaged)?;
        let mut arrays = Self::default();
        for position in 0..archive.len() {
            let mut entry = archive.by_index(position).map_err(damaged)?;
            let name = String::from_utf8_lossy(entry.name_raw()).trim_end_matches(".npy").to_lowercase();
            // The checksum is compared only once an entry has been read to its end.
            let array =
                NdArray::read_npy(&mut entry).and_then(|array| io::copy(&mut entry, &mut io::sink()).map(|_| array));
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
