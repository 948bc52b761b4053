//! The table of pairs: a row and a vector for each unordered pair of mentions.

use arrow::array::RecordBatch;
use factloom_core::{Argument, DocumentNumber, Matrix, MentionType, Pair, PairVector};
use lancedb::query::QueryBase;

use super::columns::{self, Columns};
use super::{Tables, among, mention_type};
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
    ///
    /// One scan serves all the vectors, with a matrix product for each batch. LanceDB's own exact
    /// search converts f16 a value at a time, and is about fifty times slower.
    pub fn nearest_pairs(&self, vectors: &[PairVector], k: usize) -> Result<Vec<StoredPair>> {
        let queries = PairVector::stack(vectors);
        let mut nearest = vec![Nearest { k, floor: f32::MIN, found: Vec::new() }; vectors.len()];
        self.scan_pairs(|rows| {
            let pool = PairVector::stack(rows.iter().map(|row| &row.pair.vector));
            let cosines = Matrix::product(pool.view(), queries.transposed());
            for (row, cosines) in rows.iter().zip(cosines.iter_rows()) {
                nearest
                    .iter_mut()
                    .zip(cosines)
                    .for_each(|(nearest, &cosine)| nearest.offer(cosine, row));
            }
        })?;
        nearest.iter_mut().for_each(Nearest::trim);
        Ok(nearest.into_iter().flat_map(|nearest| nearest.found).map(|(_, row)| row).collect())
    }
}

/// The best `k` rows so far, among at most twice as many.
#[derive(Clone)]
struct Nearest {
    k: usize,
    floor: f32,
    found: Vec<(f32, StoredPair)>,
}

impl Nearest {
    fn offer(&mut self, cosine: f32, row: &StoredPair) {
        if cosine > self.floor {
            self.found.push((cosine, row.clone()));
            if self.found.len() >= 2 * self.k {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        self.found.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.floor = self.found.get(self.k).map_or(self.floor, |&(cosine, _)| cosine);
        self.found.truncate(self.k);
    }
}
