//! The tables whose rows are JSON: each document's findings, the files' stamps, and the log.

use std::collections::BTreeMap;

use arrow::array::RecordBatch;
use factloom_core::{DocumentNumber, Evidence};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::columns::{self, Columns};
use super::{Name, StoredDocument, Tables, documents};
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
    fn scan_records<T: DeserializeOwned + Send>(
        &self,
        name: Name,
        documents: Option<&[DocumentNumber]>,
        mut each: impl FnMut(Vec<T>),
    ) -> Result<()> {
        self.scan_of(name, documents, |batch| {
            let record = Columns(batch).texts("record")?;
            let texts: Vec<&str> = (0..batch.num_rows()).filter_map(record).collect();
            let parsed: Result<Vec<T>, _> =
                texts.into_par_iter().map(serde_json::from_str).collect();
            parsed.map(&mut each).map_err(damaged)
        })
    }

    fn records<T: DeserializeOwned + Send>(
        &self,
        name: Name,
        documents: Option<&[DocumentNumber]>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.scan_records(name, documents, |rows| found.extend(rows)).map(|()| found)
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

    fn replace_records<T: Serialize>(&self, name: Name, rows: &[T]) -> Result<()> {
        let (first, rest) = rows.split_at(rows.len().min(name.page()));
        self.replace(name, batch(first, |_| None))?;
        self.append_records(name, rest, |_| None)
    }

    pub fn findings(&self, documents: &[DocumentNumber]) -> Result<Vec<Findings>> {
        self.records(Name::Findings, Some(documents))
    }

    /// Gives `each` all of them, some at a time.
    pub fn scan_findings(&self, each: impl FnMut(Vec<Findings>)) -> Result<()> {
        self.scan_records(Name::Findings, None, each)
    }

    /// Those of these documents, or else all.
    pub fn delete_findings(&self, documents: Option<&[DocumentNumber]>) -> Result<()> {
        match documents {
            Some(documents) => self.delete_of(Name::Findings, documents),
            None => self.replace(Name::Findings, Name::Findings.empty()),
        }
    }

    /// Stores what `find` makes of these documents, which it is given some at a time.
    pub fn add_findings(
        &self,
        numbers: &[DocumentNumber],
        mut find: impl FnMut(Vec<StoredDocument>) -> Vec<Findings>,
    ) -> Result<()> {
        let write = |rows: Vec<Findings>| {
            self.append_records(Name::Findings, &rows, |row| Some(row.document.0))
        };
        let mut found = Vec::new();
        self.scan_of(Name::Documents, Some(numbers), |batch| {
            found.extend(find(documents::read(batch)?));
            let is_full = found.len() >= Name::Findings.page() / 2;
            if is_full { write(std::mem::take(&mut found)) } else { Ok(()) }
        })?;
        write(found)
    }

    pub fn stamps(&self) -> Result<Stamps> {
        self.records::<(String, Stamp)>(Name::Files, None).map(Stamps::from_iter)
    }

    pub fn replace_stamps(&self, stamps: &Stamps) -> Result<()> {
        self.replace_records(Name::Files, &Vec::from_iter(stamps))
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
        self.replace_records(Name::Log, &self.log()?.forgetting())
    }
}
