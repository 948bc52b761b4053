//! Parquet, a row at a time.

use std::fs::File;
use std::io;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use serde_json::Value;

use crate::part::Part;

pub(super) fn read(file: File, part: &mut Part) -> io::Result<()> {
    part.format = "Parquet".into();
    let reader = SerializedFileReader::new(file)?;
    let columns = reader.metadata().file_metadata().schema().get_fields();
    part.check_columns(columns.iter().map(|column| column.name()))?;
    for (number, row) in (1..).zip(reader.get_row_iter(None)?) {
        let fields = row?.into_columns().into_iter().map(|(name, field)| (name, value(field)));
        part.record(&format!(", row {number}"), fields.collect())?;
    }
    Ok(())
}

/// Older writers do not mark their strings as text.
fn value(field: Field) -> Value {
    match field {
        Field::Str(text) => text.into(),
        Field::Bytes(bytes) => bytes.as_utf8().ok().into(),
        other => other.to_json_value(),
    }
}
