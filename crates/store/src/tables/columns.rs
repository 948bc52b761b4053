//! Arrow columns to and from plain values.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, FixedSizeListArray, Float16Array, ListArray, RecordBatch,
    StringArray, UInt32Array, UInt64Array,
};
use arrow::datatypes::{DataType, Field, Float16Type, UInt32Type, UInt64Type};
use factloom_core::{PAIR_DIMENSIONS, PairVector};

use crate::error::{Result, damaged};

/// Every column may hold nulls, so that an empty batch has the schema of a full one.
pub(super) fn batch(columns: impl IntoIterator<Item = (&'static str, ArrayRef)>) -> RecordBatch {
    let columns = columns.into_iter().map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns have one length")
}

pub(super) fn texts<S: AsRef<str>>(values: impl Iterator<Item = Option<S>>) -> ArrayRef {
    Arc::new(StringArray::from_iter(values))
}

pub(super) fn numbers(values: impl Iterator<Item = Option<u64>>) -> ArrayRef {
    Arc::new(UInt64Array::from_iter(values))
}

pub(super) fn positions(values: impl Iterator<Item = u32>) -> ArrayRef {
    Arc::new(UInt32Array::from_iter_values(values))
}

pub(super) fn lists<L: Iterator<Item = u32>>(values: impl Iterator<Item = L>) -> ArrayRef {
    Arc::new(ListArray::from_iter_primitive::<UInt32Type, _, _>(
        values.map(|list| Some(list.map(Some))),
    ))
}

pub(super) fn vectors<'a>(values: impl Iterator<Item = &'a PairVector>) -> ArrayRef {
    let mut flat = Vec::new();
    values.for_each(|vector| flat.extend_from_slice(&vector.0));
    let item = Field::new_list_field(DataType::Float16, true);
    Arc::new(FixedSizeListArray::new(
        item.into(),
        PAIR_DIMENSIONS as i32,
        Arc::new(Float16Array::new(flat.into(), None)),
        None,
    ))
}

/// Reads a batch's columns. Each method gives a function from a row to its value.
pub(super) struct Columns<'a>(pub &'a RecordBatch);

impl<'a> Columns<'a> {
    fn typed<T>(&self, name: &str, cast: impl Fn(&'a ArrayRef) -> Option<T>) -> Result<T> {
        self.0
            .column_by_name(name)
            .and_then(cast)
            .ok_or_else(|| damaged(format!("a table lacks its column {name}")))
    }

    pub fn texts(&self, name: &str) -> Result<impl Fn(usize) -> Option<&'a str> + use<'a>> {
        let column = self.typed(name, |column| column.as_string_opt::<i32>())?;
        Ok(move |row| column.is_valid(row).then(|| column.value(row)))
    }

    pub fn numbers(&self, name: &str) -> Result<impl Fn(usize) -> Option<u64> + use<'a>> {
        let column = self.typed(name, |column| column.as_primitive_opt::<UInt64Type>())?;
        Ok(move |row| column.is_valid(row).then(|| column.value(row)))
    }

    pub fn positions(&self, name: &str) -> Result<impl Fn(usize) -> u32 + use<'a>> {
        let column = self.typed(name, |column| column.as_primitive_opt::<UInt32Type>())?;
        Ok(move |row| column.value(row))
    }

    pub fn lists(&self, name: &str) -> Result<impl Fn(usize) -> &'a [u32] + use<'a>> {
        let column = self.typed(name, |column| column.as_list_opt::<i32>())?;
        let flat = self.typed(name, |_| column.values().as_primitive_opt::<UInt32Type>())?.values();
        let starts = column.value_offsets();
        Ok(move |row: usize| &flat[starts[row] as usize..starts[row + 1] as usize])
    }

    pub fn vectors(&self, name: &str) -> Result<impl Fn(usize) -> PairVector + use<'a>> {
        let column = self.typed(name, |column| {
            column
                .as_fixed_size_list_opt()
                .filter(|list| list.value_length() as usize == PAIR_DIMENSIONS)
        })?;
        let rows = self
            .typed(name, |_| column.values().as_primitive_opt::<Float16Type>())?
            .values()
            .as_chunks()
            .0;
        Ok(move |row: usize| PairVector(rows[row]))
    }
}
