//! The tables whose rows are JSON: each document's findings, the files' stamps, and the log.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use factloom_core::{DocumentNumber, Evidence};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::columns::{self, Columns};
use super::{Name, Tables};
use crate::error::{Result, damaged};
use crate::log::{FactChange, Log};

/// What the classifier last found in a document. It spares the next commit the same work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    pub document: DocumentNumber,
    /// The relations whose exemplars could change them, by position in the schema.
    pub open: Vec<usize>,
    /// A hash of the predictions that the evidence was read from.
    pub predictions: String,
    pub evidence: Vec<Evidence>,
}

/// For each file that was read whole, a number that stands for its bytes and its documents.
pub type Stamps = BTreeMap<String, u128>;

pub(super) fn batch<T: Serialize>(rows: &[T], document: impl Fn(&T) -> Option<u64>) -> RecordBatch {
    columns::batch([
        ("document", columns::numbers(rows.iter().map(document))),
        ("record", columns::texts(rows.iter().map(|row| serde_json::to_string(row).ok()))),
    ])
}

impl Tables {
    fn records<T: DeserializeOwned>(
        &self,
        name: Name,
        documents: Option<&[DocumentNumber]>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.scan_of(name, documents, |batch| {
            let record = Columns(batch).texts("record")?;
            for row in 0..batch.num_rows() {
                found.push(serde_json::from_str(record(row).unwrap_or_default()).map_err(damaged)?);
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// Those of these documents, or else all.
    pub fn findings(&self, documents: Option<&[DocumentNumber]>) -> Result<Vec<Findings>> {
        self.records(Name::Findings, documents)
    }

    /// Writes the findings that are `new`. With `all` beside them, they are those of every document.
    pub fn write_findings(&self, new: &[&Findings], all: &[&Findings]) -> Result<()> {
        let rows = |own: &[&Findings]| batch(own, |row| Some(row.document.0));
        if 2 * new.len() >= all.len() {
            return self.replace(Name::Findings, rows(all));
        }
        self.delete_of(Name::Findings, &new.iter().map(|row| row.document).collect::<Vec<_>>())?;
        self.append(Name::Findings, rows(new))
    }

    pub fn stamps(&self) -> Result<Stamps> {
        self.records::<(String, u128)>(Name::Files, None).map(Stamps::from_iter)
    }

    pub fn replace_stamps(&self, stamps: &Stamps) -> Result<()> {
        self.replace(Name::Files, batch(&Vec::from_iter(stamps), |_| None))
    }

    pub fn log(&self) -> Result<Log> {
        let mut entries: Vec<FactChange> = self.records(Name::Log, None)?;
        entries.sort_by_key(|entry| (entry.revision, entry.time));
        Ok(Log(entries))
    }

    pub(crate) fn append_log(&self, entries: &[FactChange]) -> Result<()> {
        self.append(Name::Log, batch(entries, |_| None))
    }

    pub(super) fn forget_gone_facts(&self) -> Result<()> {
        self.replace(Name::Log, batch(&self.log()?.forgetting(), |_| None))
    }
}
