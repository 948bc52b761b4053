//! The table of pairs: a row and a vector for each unordered pair of mentions.

use arrow::array::RecordBatch;
use factloom_core::{Argument, DocumentNumber, MentionType, Pair};

use super::columns::{self, Columns};
use super::{Name, Tables, mention_type};
use crate::error::Result;

#[derive(Clone, Debug)]
pub struct StoredPair {
    pub document: DocumentNumber,
    pub pair: Pair,
}

pub(crate) fn batch(rows: &[StoredPair]) -> RecordBatch {
    let pairs = || rows.iter().map(|row| &row.pair);
    columns::batch([
        ("document", columns::numbers(rows.iter().map(|row| Some(row.document.0)))),
        ("subject", columns::positions(pairs().map(|pair| pair.subject.mention))),
        ("object", columns::positions(pairs().map(|pair| pair.object.mention))),
        (
            "subject_type",
            columns::texts(pairs().map(|pair| pair.subject.kind.map(MentionType::name))),
        ),
        (
            "object_type",
            columns::texts(pairs().map(|pair| pair.object.kind.map(MentionType::name))),
        ),
        ("vector", columns::vectors(pairs().map(|pair| &pair.vector))),
    ])
}

pub(crate) fn read(batch: &RecordBatch) -> Result<Vec<StoredPair>> {
    let columns = Columns(batch);
    let (document, vector) = (columns.numbers("document")?, columns.vectors("vector")?);
    let (subject, subject_type) = (columns.positions("subject")?, columns.texts("subject_type")?);
    let (object, object_type) = (columns.positions("object")?, columns.texts("object_type")?);
    let end = |mention, name: Option<&str>| Argument { mention, kind: name.and_then(mention_type) };
    let row = |row| StoredPair {
        document: DocumentNumber(document(row).unwrap_or_default()),
        pair: Pair {
            subject: end(subject(row), subject_type(row)),
            object: end(object(row), object_type(row)),
            vector: vector(row),
        },
    };
    Ok((0..batch.num_rows()).map(row).collect())
}

impl Tables {
    /// Gives `each` the pairs of these documents, or else all, some at a time.
    pub fn scan_pairs(
        &self,
        documents: Option<&[DocumentNumber]>,
        mut each: impl FnMut(Vec<StoredPair>),
    ) -> Result<()> {
        self.scan_of(Name::Pairs, documents, |batch| read(batch).map(&mut each))
    }

    pub fn pairs_of(&self, documents: &[DocumentNumber]) -> Result<Vec<StoredPair>> {
        let mut found = Vec::new();
        self.scan_pairs(Some(documents), |rows| found.extend(rows)).map(|()| found)
    }
}
