//! Parquet files of flat columns.

use std::path::Path;

use houdini_data::DataError;
use houdini_lang::limits::{self, DATA_BYTES};
use parquet::{
    basic::{ConvertedType, Type as Physical},
    column::reader::get_typed_column_reader,
    data_type::{BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type},
    errors::Result,
    file::reader::{FileReader, SerializedFileReader},
};

use crate::table::{Cells, Column, Table};

pub(super) fn read(path: &Path) -> Result<Table, DataError> {
    let file = limits::open(path, DATA_BYTES).map_err(|error| DataError::at(path, error))?;
    let read = || {
        let file = SerializedFileReader::new(file)?;
        limits::check_bytes("it unpacks to", unpacked_bytes(&file), DATA_BYTES)?;
        let columns =
            (0..file.metadata().file_metadata().schema_descr().num_columns()).map(|column| read_column(&file, column));
        Ok((columns.collect::<Result<Vec<_>>>()?, file.metadata().file_metadata().num_rows() as usize))
    };
    let (columns, rows) = read().map_err(|error: parquet::errors::ParquetError| DataError::at(path, error))?;
    let is_whole = |column: &Column| match &column.cells {
        Cells::Text(_, ends) => ends.len() == rows,
        Cells::Numbers(numbers) => numbers.len() == rows,
        Cells::Unreadable(_) => true,
    };
    if !columns.iter().all(is_whole) {
        return Err(DataError::at(path, "it is damaged: its columns differ in length"));
    }
    Ok(Table { columns, lines: (1..=rows).collect(), ..Table::new(path, [""; 0]) })
}

/// A run of equal values takes next to no room in the file, but each of its cells takes 8 bytes once it is read.
fn unpacked_bytes(file: &dyn FileReader) -> u64 {
    let chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    let bytes = chunks.map(|chunk| {
        let text = chunk.unencoded_byte_array_data_bytes().unwrap_or(0);
        chunk.uncompressed_size().max(chunk.num_values().saturating_mul(8)).max(text).unsigned_abs()
    });
    let rows = file.metadata().file_metadata().num_rows().unsigned_abs();
    bytes.fold(0, u64::saturating_add).max(rows.saturating_mul(8))
}

fn read_column(file: &dyn FileReader, position: usize) -> Result<Column> {
    let described = file.metadata().file_metadata().schema_descr().column(position);
    let mut column = Column::new(&described.path().parts()[0], Cells::Text(String::new(), Vec::new()));
    let (mut numbers, unit) = (Vec::new(), 10f64.powi(described.type_scale().max(0)));
    let is_unsigned = matches!(described.converted_type(), ConvertedType::UINT_32 | ConvertedType::UINT_64);
    // Whole numbers stay text, since an id can have more digits than a float keeps.
    let mut whole = |value: Option<i128>| {
        column.push(
            &value
                .map(|value| if unit == 1.0 { value.to_string() } else { (value as f64 / unit).to_string() })
                .unwrap_or_default(),
        )
    };
    match described.physical_type() {
        _ if described.max_rep_level() > 0 || described.path().parts().len() > 1 => {
            column.cells = Cells::Unreadable("is nested".into())
        }
        Physical::BOOLEAN => each::<BoolType>(file, position, |value| {
            column.push(value.map_or("", |&value| if value { "true" } else { "false" }))
        })?,
        Physical::INT32 => each::<Int32Type>(file, position, |value| {
            whole(value.map(|&value| if is_unsigned { (value as u32).into() } else { value.into() }))
        })?,
        Physical::INT64 => each::<Int64Type>(file, position, |value| {
            whole(value.map(|&value| if is_unsigned { (value as u64).into() } else { value.into() }))
        })?,
        Physical::FLOAT => {
            each::<FloatType>(file, position, |value| numbers.push(value.map_or(f64::NAN, |&value| value.into())))?
        }
        Physical::DOUBLE => {
            each::<DoubleType>(file, position, |value| numbers.push(value.map_or(f64::NAN, |&value| value)))?
        }
        Physical::BYTE_ARRAY if unit == 1.0 => {
            each::<ByteArrayType>(file, position, |value| {
                column.push(&String::from_utf8_lossy(value.map_or(&[], |bytes| bytes.data())))
            })?;
        }
        other => column.cells = Cells::Unreadable(format!("has the type {other}, and must be saved as floats or text")),
    }
    Ok(if numbers.is_empty() { column } else { Column::new(&column.name, Cells::Numbers(numbers)) })
}

/// Hands each cell of a column to `take`, as `None` if it is null.
fn each<T: DataType>(file: &dyn FileReader, position: usize, mut take: impl FnMut(Option<&T::T>)) -> Result<()> {
    for group in 0..file.num_row_groups() {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let mut reader = get_typed_column_reader::<T>(file.get_row_group(group)?.get_column_reader(position)?);
        while reader.read_records(1 << 16, Some(&mut levels), None, &mut values)?.0 > 0 {}
        // A column that cannot be null has no levels.
        levels.resize(levels.len().max(values.len()), 1);
        let mut values = values.iter();
        levels.iter().for_each(|&level| take(if level > 0 { values.next() } else { None }));
    }
    Ok(())
}
