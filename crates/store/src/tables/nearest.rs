//! The pairs nearest to some vectors: by a scan while they are few, and then by LanceDB's index.

use factloom_core::{Matrix, PairVector};
use lancedb::DistanceType;
use lancedb::index::Index;
use lancedb::index::vector::IvfSqIndexBuilder;
use lancedb::query::QueryBase;
use lancedb::table::{OptimizeAction, OptimizeOptions};

use super::{Name, RUNTIME, StoredPair, Tables, pairs};
use crate::error::Result;

/// Below this, one scan for all of a round's vectors is as quick as the index, and exact.
const INDEXED_PAIRS: usize = 1_000_000;
/// LanceDB compares each new pair with every partition's centre, and is slow at that in f16. With a
/// fixed number of them, indexing stays a small share of encoding.
const PARTITIONS: u32 = 128;
/// How many of them a search reads.
const PROBES: usize = 6;

impl Tables {
    /// Makes the index if the pairs need one, or adds the new pairs to it.
    pub fn index_pairs(&self) -> Result<()> {
        let (table, count) = (self.table(Name::Pairs), self.count(Name::Pairs)?);
        if self.is_indexed()? {
            // By default it would also split the partitions, by k-means over each.
            RUNTIME.block_on(table.optimize(OptimizeAction::Index(OptimizeOptions::append())))?;
        } else if count >= INDEXED_PAIRS {
            let index = IvfSqIndexBuilder::default().distance_type(DistanceType::L2);
            let index = index.num_partitions(PARTITIONS).sample_rate(128).max_iterations(12);
            RUNTIME.block_on(table.create_index(&["vector"], Index::IvfSq(index)).execute())?;
        }
        Ok(())
    }

    fn is_indexed(&self) -> Result<bool> {
        Ok(!RUNTIME.block_on(self.table(Name::Pairs).list_indices())?.is_empty())
    }

    /// For each of `vectors`, the `k` pairs with the highest cosine, or nearly those.
    pub fn nearest_pairs(&self, vectors: &[PairVector], k: usize) -> Result<Vec<Vec<StoredPair>>> {
        if !self.is_indexed()? {
            return self.exactly_nearest_pairs(vectors, k);
        }
        // The vectors have length 1, so distance ranks them as their cosine does.
        let search = |vector: &PairVector| {
            let query = self.table(Name::Pairs).vector_search(&vector.0[..])?.nprobes(PROBES)?;
            let mut found = Vec::new();
            self.scan(query.limit(k), |batch| pairs::read(batch).map(|rows| found.extend(rows)))
                .map(|()| found)
        };
        vectors.iter().map(search).collect()
    }

    /// One scan serves all the vectors, with a matrix product for each batch. LanceDB's own exact
    /// search converts f16 a value at a time.
    pub fn exactly_nearest_pairs(
        &self,
        vectors: &[PairVector],
        k: usize,
    ) -> Result<Vec<Vec<StoredPair>>> {
        let queries = PairVector::stack(vectors);
        let mut nearest = vec![Nearest { k, floor: f32::MIN, found: Vec::new() }; vectors.len()];
        self.scan_pairs(None, |rows| {
            for rows in rows.chunks(1024) {
                let pool = PairVector::stack(rows.iter().map(|row| &row.pair.vector));
                let cosines = Matrix::product(pool.view(), queries.transposed());
                for (row, cosines) in rows.iter().zip(cosines.iter_rows()) {
                    nearest
                        .iter_mut()
                        .zip(cosines)
                        .for_each(|(nearest, &cosine)| nearest.offer(cosine, row));
                }
            }
        })?;
        nearest.iter_mut().for_each(Nearest::trim);
        Ok(nearest
            .into_iter()
            .map(|own| own.found.into_iter().map(|(_, row)| row).collect())
            .collect())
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
