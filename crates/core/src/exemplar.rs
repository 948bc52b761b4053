//! Exemplar sets, and how like them a pair is.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{DocumentNumber, Evidence, Matrix, NO_RELATION, PairVector, Schema};

/// The k of Eq. 1.
pub const TOP_K: usize = 3;

/// What an exemplar is an example of. Relations are known by their position in the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Relation(usize),
    /// The relation read from object to subject, which is its nearest wrong answer.
    Reverse(usize),
    NoRelation,
}

impl Class {
    pub fn name(self, schema: &Schema) -> String {
        match self {
            Class::Relation(r) => schema.relations[r].name.clone(),
            Class::Reverse(r) => format!("{}:reverse", schema.relations[r].name),
            Class::NoRelation => NO_RELATION.into(),
        }
    }

    /// The class of a stored exemplar. Reverse sets are derived, so they are never stored.
    pub fn from_name(name: &str, schema: &Schema) -> Option<Class> {
        schema
            .position(name)
            .map(Class::Relation)
            .or((name == NO_RELATION).then_some(Class::NoRelation))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Seed,
    Expanded,
}

/// An exemplar as users see it. The record's relation is the name of its class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExemplarRecord {
    #[serde(flatten)]
    pub evidence: Evidence,
    pub origin: Origin,
    /// The round of expansion that added it; 0 for a seed.
    pub round: u32,
    /// S of Eq. 5, divided by the number of samplings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exemplar {
    pub record: ExemplarRecord,
    /// Where it was found; `None` for a schema's example.
    pub document: Option<DocumentNumber>,
    pub vector: PairVector,
}

/// All exemplars as one matrix, grouped by class.
pub struct ExemplarSets {
    vectors: Matrix,
    sets: Vec<(Class, Range<usize>)>,
}

impl ExemplarSets {
    /// Adds each relation's reverse: as a class of its own, or to the relation's set if it is
    /// symmetric. A pair with no relation has none in either direction.
    pub fn new<'a>(
        schema: &Schema,
        members: impl IntoIterator<Item = (Class, &'a PairVector)>,
    ) -> ExemplarSets {
        let mut rows = Vec::new();
        for (class, vector) in members {
            let mirror = match class {
                Class::Relation(r) if !schema.relations[r].symmetric => Class::Reverse(r),
                same => same,
            };
            rows.extend([(class, vector.clone()), (mirror, vector.reversed())]);
        }
        rows.sort_by_key(|&(class, _)| class);
        let mut sets = Vec::new();
        let mut start = 0;
        for group in rows.chunk_by(|a, b| a.0 == b.0) {
            sets.push((group[0].0, start..start + group.len()));
            start += group.len();
        }
        ExemplarSets { vectors: PairVector::stack(rows.iter().map(|(_, vector)| vector)), sets }
    }

    pub fn vectors(&self) -> &Matrix {
        &self.vectors
    }

    /// The classes that have exemplars.
    pub fn classes(&self) -> impl Iterator<Item = Class> {
        self.sets.iter().map(|&(class, _)| class)
    }

    /// The class's rows of [`Self::vectors`], which are its columns of [`Self::cosines`].
    pub fn members(&self, class: Class) -> Range<usize> {
        let found = self.sets.binary_search_by_key(&class, |&(class, _)| class);
        found.map_or(0..0, |at| self.sets[at].1.clone())
    }

    /// The cosine of each row of `pairs` with each exemplar.
    pub fn cosines(&self, pairs: &Matrix) -> Matrix {
        Matrix::product(pairs.view(), self.vectors.transposed())
    }

    /// The direction of the class's mean.
    pub fn centre(&self, class: Class) -> PairVector {
        let mut sum = vec![0.0; self.vectors.cols];
        for row in self.members(class) {
            sum.iter_mut().zip(self.vectors.row(row)).for_each(|(total, x)| *total += x);
        }
        PairVector::new(&sum)
    }

    /// Eq. 1: the mean of a pair's top k cosines with the exemplars of a class.
    ///
    /// `cosines` is the pair's row of [`Self::cosines`]. An exemplar never scores against itself.
    pub fn score(&self, cosines: &[f32], class: Class) -> f32 {
        const ITSELF: f32 = 0.999;
        let mut top = [f32::NEG_INFINITY; TOP_K];
        for &cosine in &cosines[self.members(class)] {
            if cosine > top[0] && cosine < ITSELF {
                top[0] = cosine;
                top.sort_unstable_by(f32::total_cmp);
            }
        }
        let found = top.iter().filter(|cosine| cosine.is_finite());
        found.clone().sum::<f32>() / found.count().max(1) as f32
    }

    /// Contrastive class ranking: each exemplar of `class` ranks the other classes by Eq. 1, and
    /// the rankings are merged by reciprocal rank. The most confusable class comes first.
    pub fn contrastive_classes(&self, class: Class, count: usize) -> Vec<Class> {
        let members = self.members(class);
        let width = self.vectors.cols;
        let own = self.vectors.data[members.start * width..members.end * width].to_vec();
        let mut votes: Vec<(Class, f32)> =
            self.classes().filter(|&c| c != class).map(|c| (c, 0.0)).collect();
        for cosines in self.cosines(&Matrix::new(members.len(), width, own)).iter_rows() {
            let mut ranking: Vec<_> =
                votes.iter().map(|&(c, _)| self.score(cosines, c)).enumerate().collect();
            ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (rank, (at, _)) in ranking.into_iter().enumerate() {
                votes[at].1 += 1.0 / (rank + 1) as f32;
            }
        }
        votes.sort_by(|a, b| b.1.total_cmp(&a.1));
        votes.into_iter().take(count).map(|(class, _)| class).collect()
    }
}
