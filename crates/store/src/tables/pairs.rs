//! The table of pairs: a row and a vector for each unordered pair of mentions.

use arrow::array::RecordBatch;
use factloom_core::{Argument, DocumentNumber, MentionType, Pair, PairVector};
use lancedb::DistanceType;
use lancedb::query::QueryBase;

use super::columns::{self, Columns};
use super::{Tables, among};
use crate::error::Result;

#[derive(Clone, Debug)]
pub struct StoredPair {
    pub document: DocumentNumber,
    pub pair: Pair,
}

pub(super) fn batch(rows: &[StoredPair]) -> RecordBatch {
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

fn read(batch: &RecordBatch) -> Result<Vec<StoredPair>> {
    let columns = Columns(batch);
    let (document, vector) = (columns.numbers("document")?, columns.vectors("vector")?);
    let (subject, subject_type) = (columns.positions("subject")?, columns.texts("subject_type")?);
    let (object, object_type) = (columns.positions("object")?, columns.texts("object_type")?);
    let end = |mention, name: Option<&str>| Argument {
        mention,
        kind: MentionType::ALL.into_iter().find(|kind| Some(kind.name()) == name),
    };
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
    /// Gives `each` all the pairs, some at a time.
    pub fn scan_pairs(&self, mut each: impl FnMut(Vec<StoredPair>)) -> Result<()> {
        self.scan(self.pairs.query(), |batch| read(batch).map(&mut each))
    }

    pub fn pairs_of(&self, documents: &[DocumentNumber]) -> Result<Vec<StoredPair>> {
        let mut found = Vec::new();
        if let Some(filter) = among("document", documents) {
            self.scan(self.pairs.query().only_if_expr(filter), |batch| {
                read(batch).map(|rows| found.extend(rows))
            })?;
        }
        Ok(found)
    }

    /// The `k` pairs with the highest cosine to each of `vectors`. A pair may come several times.
    pub fn nearest_pairs(&self, vectors: &[PairVector], k: usize) -> Result<Vec<StoredPair>> {
        let Some((first, rest)) = vectors.split_first() else { return Ok(Vec::new()) };
        let search =
            rest.iter().try_fold(self.pairs.vector_search(&first.0)?, |search, vector| {
                search.add_query_vector(&vector.0)
            })?;
        let mut found = Vec::new();
        self.scan(search.distance_type(DistanceType::Cosine).limit(k), |batch| {
            read(batch).map(|rows| found.extend(rows))
        })?;
        Ok(found)
    }
}
