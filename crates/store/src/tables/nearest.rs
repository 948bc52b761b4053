//! The pairs nearest to some vectors: by a scan while they are few, and then by LanceDB's index.

use factloom_core::{Matrix, PairVector};
use lancedb::DistanceType;
use lancedb::index::vector::IvfSqIndexBuilder;
use lancedb::index::{Index, IndexConfig};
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
/// New pairs make a segment of the index. A search opens every one, so this many are merged.
const SEGMENTS: usize = 4;

impl Tables {
    /// Makes the index if the pairs need one, or adds the new pairs to it.
    pub fn index_pairs(&self) -> Result<()> {
        match self.index()? {
            Some(index) => {
                // The first segment is the large one. Unless it is told how many to merge, LanceDB
                // also splits the partitions, by k-means over each.
                let later = index.num_segments.map_or(0, |all| all as usize - 1);
                let options = OptimizeOptions::merge(if later < SEGMENTS { 0 } else { later });
                RUNTIME
                    .block_on(self.table(Name::Pairs).optimize(OptimizeAction::Index(options)))?;
                Ok(())
            }
            None if self.count(Name::Pairs)? >= INDEXED_PAIRS => self.make_index(),
            None => Ok(()),
        }
    }

    fn make_index(&self) -> Result<()> {
        let index = IvfSqIndexBuilder::default().distance_type(DistanceType::L2);
        let index = index.num_partitions(PARTITIONS).sample_rate(128).max_iterations(12);
        let table = self.table(Name::Pairs);
        Ok(RUNTIME.block_on(table.create_index(&["vector"], Index::IvfSq(index)).execute())?)
    }

    pub(super) fn drop_index(&self) -> Result<()> {
        let Some(index) = self.index()? else { return Ok(()) };
        Ok(RUNTIME.block_on(self.table(Name::Pairs).drop_index(&index.name))?)
    }

    fn index(&self) -> Result<Option<IndexConfig>> {
        Ok(RUNTIME.block_on(self.table(Name::Pairs).list_indices())?.pop())
    }

    /// For each of `vectors`, the `k` pairs with the highest cosine, or nearly those.
    pub fn nearest_pairs(&self, vectors: &[PairVector], k: usize) -> Result<Vec<Vec<StoredPair>>> {
        if self.index()?.is_none() {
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

#[cfg(test)]
mod tests {
    use factloom_core::{Argument, DocumentNumber, PAIR_DIMENSIONS, Pair};
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use walkdir::WalkDir;

    use super::*;

    fn pairs_of(document: u64, count: u32) -> Vec<StoredPair> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(document);
        let row = |mention| {
            let values = [(); PAIR_DIMENSIONS].map(|()| rng.random_range(-1.0..1.0));
            let (end, vector) = (Argument { mention, kind: None }, PairVector::new(&values));
            StoredPair {
                document: DocumentNumber(document),
                pair: Pair { subject: end, object: end, vector },
            }
        };
        (0..count).map(row).collect()
    }

    #[test]
    fn the_index_follows_new_pairs_in_few_segments_and_compaction_erases_it() {
        let folder = tempfile::tempdir().unwrap();
        let tables = Tables::write(folder.path(), None).unwrap();
        tables.add(&[], &pairs_of(0, 600)).unwrap();
        tables.make_index().unwrap();
        for document in 1..8 {
            let rows = pairs_of(document, 20);
            tables.add(&[], &rows).unwrap();
            tables.index_pairs().unwrap();
            let index = tables.index().unwrap().unwrap();
            assert_eq!(index.num_unindexed_rows, Some(0));
            assert!(index.num_segments.unwrap() as usize <= 1 + SEGMENTS);
            let found = tables.nearest_pairs(&[rows[3].pair.vector.clone()], 1).unwrap();
            assert_eq!(found[0][0].pair.vector, rows[3].pair.vector);
        }

        let has_index_files = || {
            let mut all = WalkDir::new(folder.path()).into_iter().map(Result::unwrap);
            all.any(|own| {
                own.file_type().is_file() && own.path().iter().any(|part| part == "_indices")
            })
        };
        assert!(has_index_files());
        tables.delete(&[DocumentNumber(1)]).unwrap();
        tables.compact().unwrap();
        tables.erase_history().unwrap();
        assert!(!has_index_files());
    }
}
