//! The table of exemplars.

use arrow::array::RecordBatch;
use factloom_core::{DocumentNumber, Exemplar};

use super::columns::{self, Columns};
use super::{Name, Tables};
use crate::error::{Result, damaged};

pub(super) fn batch(rows: &[Exemplar]) -> RecordBatch {
    columns::batch([
        ("class", columns::texts(rows.iter().map(|row| Some(&row.record.evidence.relation)))),
        ("document", columns::numbers(rows.iter().map(|row| row.document.map(|number| number.0)))),
        ("record", columns::texts(rows.iter().map(|row| serde_json::to_string(&row.record).ok()))),
        ("vector", columns::vectors(rows.iter().map(|row| &row.vector))),
    ])
}

impl Tables {
    pub fn exemplars(&self) -> Result<Vec<Exemplar>> {
        let mut found = Vec::new();
        self.scan(self.table(Name::Exemplars).query(), |batch| {
            let columns = Columns(batch);
            let (document, record, vector) = (
                columns.numbers("document")?,
                columns.texts("record")?,
                columns.vectors("vector")?,
            );
            for row in 0..batch.num_rows() {
                let record =
                    serde_json::from_str(record(row).unwrap_or_default()).map_err(damaged)?;
                found.push(Exemplar {
                    record,
                    document: document(row).map(DocumentNumber),
                    vector: vector(row),
                });
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// There are a few thousand at most, so they are written whole.
    pub fn replace_exemplars(&self, exemplars: &[Exemplar]) -> Result<()> {
        self.replace(Name::Exemplars, batch(exemplars))
    }
}
