//! The tables whose rows are JSON: each document's findings, the files' stamps, and the log.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use factloom_core::{DocumentNumber, Evidence};
use rayon::prelude::*;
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

/// Hashes of a file that was read whole, and of the documents that it gave.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u128,
    pub documents: u128,
}

pub type Stamps = BTreeMap<String, Stamp>;

pub(super) fn batch<T: Serialize>(rows: &[T], document: impl Fn(&T) -> Option<u64>) -> RecordBatch {
    columns::batch([
        ("document", columns::numbers(rows.iter().map(document))),
        ("record", columns::texts(rows.iter().map(|row| serde_json::to_string(row).ok()))),
    ])
}

impl Tables {
    fn records<T: DeserializeOwned + Send>(
        &self,
        name: Name,
        documents: Option<&[DocumentNumber]>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.scan_of(name, documents, |batch| {
            let record = Columns(batch).texts("record")?;
            let texts: Vec<&str> = (0..batch.num_rows()).filter_map(record).collect();
            let parsed: Result<Vec<T>, _> =
                texts.into_par_iter().map(serde_json::from_str).collect();
            found.extend(parsed.map_err(damaged)?);
            Ok(())
        })?;
        Ok(found)
    }

    /// A page at a time, as a column of text can hold only 2 GiB.
    fn append_records<T: Serialize>(
        &self,
        name: Name,
        rows: &[T],
        document: fn(&T) -> Option<u64>,
    ) -> Result<()> {
        rows.chunks(name.page()).try_for_each(|rows| self.append(name, batch(rows, document)))
    }

    fn replace_records<T: Serialize>(
        &self,
        name: Name,
        rows: &[T],
        document: fn(&T) -> Option<u64>,
    ) -> Result<()> {
        let (first, rest) = rows.split_at(rows.len().min(name.page()));
        self.replace(name, batch(first, document))?;
        self.append_records(name, rest, document)
    }

    /// Those of these documents, or else all.
    pub fn findings(&self, documents: Option<&[DocumentNumber]>) -> Result<Vec<Findings>> {
        self.records(Name::Findings, documents)
    }

    /// Writes the findings that are `new`. With `all` beside them, they are those of every document.
    pub fn write_findings(&self, new: &[&Findings], all: &[&Findings]) -> Result<()> {
        let document = |row: &&Findings| Some(row.document.0);
        if 2 * new.len() >= all.len() {
            return self.replace_records(Name::Findings, all, document);
        }
        self.delete_of(Name::Findings, &new.iter().map(|row| row.document).collect::<Vec<_>>())?;
        self.append_records(Name::Findings, new, document)
    }

    pub fn stamps(&self) -> Result<Stamps> {
        self.records::<(String, Stamp)>(Name::Files, None).map(Stamps::from_iter)
    }

    pub fn replace_stamps(&self, stamps: &Stamps) -> Result<()> {
        self.replace_records(Name::Files, &Vec::from_iter(stamps), |_| None)
    }

    pub fn log(&self) -> Result<Log> {
        let mut entries: Vec<FactChange> = self.records(Name::Log, None)?;
        entries.sort_by_key(|entry| (entry.revision, entry.time));
        Ok(Log(entries))
    }

    pub(crate) fn append_log(&self, entries: &[FactChange]) -> Result<()> {
        self.append_records(Name::Log, entries, |_| None)
    }

    pub(super) fn forget_gone_facts(&self) -> Result<()> {
        self.replace_records(Name::Log, &self.log()?.forgetting(), |_| None)
    }
}
