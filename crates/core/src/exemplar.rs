//! Exemplar sets, and how like them a pair is.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::document::hash;
use crate::{DocumentNumber, Evidence, Matrix, NO_RELATION, PairVector, Relation, Schema, Status};

/// The k of Eq. 1.
const TOP_K: usize = 3;
/// An exemplar that a person gave counts for this many expanded ones, which keeps a set from
/// drifting to the easiest part of its relation.
const GIVEN_WEIGHT: f32 = 6.0;
/// How many relations the given negatives count for, and the expanded ones again.
const NO_RELATION_WEIGHT: f32 = 8.0;
/// A cosine this high is that of an exemplar with itself.
const ITSELF: f32 = 0.999;

/// What an exemplar is an example of. Relations are known by their position in the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Relation(usize),
    /// The relation read from object to subject, which is its nearest wrong answer.
    Reverse(usize),
    /// Pairs that a person said do not have the relation. They may have another.
    Rejected(usize),
    NoRelation,
}

impl Class {
    pub fn name(self, schema: &Schema) -> String {
        match self {
            Class::Relation(r) => schema.relations[r].name.clone(),
            Class::Reverse(r) => format!("{}:reverse", schema.relations[r].name),
            Class::Rejected(r) => format!("{}:rejected", schema.relations[r].name),
            Class::NoRelation => NO_RELATION.into(),
        }
    }

    pub fn relation(self) -> Option<usize> {
        match self {
            Class::Relation(r) | Class::Reverse(r) | Class::Rejected(r) => Some(r),
            Class::NoRelation => None,
        }
    }

    /// Whether this class's exemplars are negative examples for `other`.
    pub fn rivals(self, other: Class) -> bool {
        self != other
            && (!matches!(self, Class::Rejected(_)) || self.relation() == other.relation())
    }

    /// The class of a stored exemplar. Reverse sets are derived, so they are never stored.
    pub fn from_name(name: &str, schema: &Schema) -> Option<Class> {
        match name.strip_suffix(":rejected") {
            Some(relation) => schema.position(relation).map(Class::Rejected),
            None if name == NO_RELATION => Some(Class::NoRelation),
            None => schema.position(name).map(Class::Relation),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Seed,
    Expanded,
    /// Added, rejected or labelled by a person.
    Reviewed,
}

/// An exemplar as users see it. The record's relation is the name of its class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExemplarRecord {
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The same for the same class and pair in every build.
    pub id: String,
    pub origin: Origin,
    /// The round of expansion that added it; 0 for a seed.
    pub round: u32,
    /// S of Eq. 5, divided by the number of samplings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// The ids of the exemplars that it was nearest to when it was added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub brought_by: Vec<String>,
    /// A person chose its status. Otherwise "asserted" leaves that to the model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub status_given: bool,
}

impl ExemplarRecord {
    pub fn new(evidence: Evidence, origin: Origin) -> ExemplarRecord {
        let Evidence { doc, relation, sentence, subject, object, .. } = &evidence;
        let id = hash(&(
            doc,
            relation,
            sentence,
            [subject.start, subject.end, object.start, object.end],
        ))[..10]
            .into();
        ExemplarRecord {
            evidence,
            id,
            origin,
            round: 0,
            score: None,
            brought_by: Vec::new(),
            status_given: false,
        }
    }

    /// The relation that it speaks for or against.
    pub fn relation(&self, schema: &Schema) -> Option<usize> {
        Class::from_name(&self.evidence.relation, schema)?.relation()
    }

    /// Whether it speaks for or against this `statement` of its own document.
    pub fn is_about(&self, statement: &Evidence, schema: &Schema) -> bool {
        self.relation(schema).map(|r| &schema.relations[r]).is_some_and(|relation| {
            relation.name == statement.relation
                && self.evidence.has_ends_of(statement, relation.symmetric)
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exemplar {
    pub record: ExemplarRecord,
    /// Where it was found; `None` for a schema's example.
    pub document: Option<DocumentNumber>,
    pub vector: PairVector,
}

/// The exemplars of `relation` that Eq. 1 averages over for a pair, with their cosines.
pub fn nearest<'a>(
    exemplars: &'a [Exemplar],
    relation: &Relation,
    pair: &PairVector,
) -> Vec<(f32, &'a Exemplar)> {
    let other_way = relation.symmetric.then(|| pair.reversed());
    let cosine = |own: &PairVector| {
        other_way.iter().fold(own.cosine(pair), |best, other| best.max(own.cosine(other)))
    };
    let own =
        exemplars.iter().filter(|exemplar| exemplar.record.evidence.relation == relation.name);
    let mut found: Vec<_> =
        own.map(|own| (cosine(&own.vector), own)).filter(|&(cosine, _)| cosine < ITSELF).collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.truncate(TOP_K);
    found
}

/// What the classifier needs of an exemplar.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    pub class: Class,
    pub origin: Origin,
    pub status: Status,
    pub vector: &'a PairVector,
}

impl Exemplar {
    /// `None` if the schema does not have its class.
    pub fn member(&self, schema: &Schema) -> Option<Member<'_>> {
        Some(Member {
            class: Class::from_name(&self.record.evidence.relation, schema)?,
            origin: self.record.origin,
            status: self.record.evidence.status,
            vector: &self.vector,
        })
    }
}

/// All exemplars as one matrix, grouped by class.
#[derive(Clone)]
pub struct ExemplarSets {
    vectors: Matrix,
    /// The same, transposed once, which is how a product reads it fastest.
    columns: Matrix,
    weights: Vec<f32>,
    sets: Vec<(Class, Range<usize>)>,
    /// How many of the first members of `no_relation` expansion did not add.
    given_negatives: usize,
}

impl ExemplarSets {
    /// Adds each relation's reverse: as a class of its own, or to the relation's set if it is
    /// symmetric. A pair with no relation has none in either direction.
    pub fn new<'a>(schema: &Schema, members: impl IntoIterator<Item = Member<'a>>) -> ExemplarSets {
        let mut rows = Vec::new();
        for Member { class, origin, vector, .. } in members {
            let mirror = match class {
                Class::Relation(r) if !schema.relations[r].symmetric => Some(Class::Reverse(r)),
                Class::Rejected(r) if !schema.relations[r].symmetric => None,
                same => Some(same),
            };
            rows.push((class, origin == Origin::Expanded, vector.clone()));
            rows.extend(
                mirror.map(|mirror| (mirror, origin == Origin::Expanded, vector.reversed())),
            );
        }
        rows.sort_by_key(|&(class, expanded, _)| (class, expanded));
        let given_negatives =
            rows.iter().filter(|row| row.0 == Class::NoRelation && !row.1).count();
        let (mut sets, mut weights) = (Vec::new(), Vec::new());
        for group in rows.chunk_by(|a, b| a.0 == b.0) {
            let (class, expanded) = (group[0].0, group.iter().filter(|row| row.1).count() as f32);
            let given = group.len() as f32 - expanded;
            let (of_given, of_expanded) = match class {
                Class::NoRelation => (NO_RELATION_WEIGHT / given, NO_RELATION_WEIGHT / expanded),
                _ => (
                    GIVEN_WEIGHT / (GIVEN_WEIGHT * given + expanded),
                    1.0 / (GIVEN_WEIGHT * given + expanded),
                ),
            };
            sets.push((class, weights.len()..weights.len() + group.len()));
            weights.extend(group.iter().map(|row| if row.1 { of_expanded } else { of_given }));
        }
        let vectors = PairVector::stack(rows.iter().map(|(.., vector)| vector));
        ExemplarSets {
            columns: vectors.transposed().into(),
            vectors,
            weights,
            sets,
            given_negatives,
        }
    }

    /// What each exemplar counts for in fitting a head. Those of a relation add up to 1.
    pub fn weights(&self) -> &[f32] {
        &self.weights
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
        Matrix::product(pairs.view(), self.columns.view())
    }

    /// The direction of the class's mean.
    pub fn centre(&self, class: Class) -> PairVector {
        PairVector::new(&self.vectors.select(self.members(class)).column_sums())
    }

    /// Eq. 1: the mean of a pair's top k cosines with the exemplars of a class.
    ///
    /// `cosines` is the pair's row of [`Self::cosines`]. An exemplar never scores against itself.
    pub fn score(&self, cosines: &[f32], class: Class) -> f32 {
        Self::mean_of_top(&cosines[self.members(class)])
    }

    /// The same for `no_relation` as it was before expansion.
    pub(crate) fn given_negative_score(&self, cosines: &[f32]) -> f32 {
        Self::mean_of_top(&cosines[self.members(Class::NoRelation)][..self.given_negatives])
    }

    fn mean_of_top(cosines: &[f32]) -> f32 {
        let mut top = [f32::NEG_INFINITY; TOP_K];
        for &cosine in cosines {
            if cosine > top[0] && cosine < ITSELF {
                top[0] = cosine;
                top.sort_unstable_by(f32::total_cmp);
            }
        }
        let found = top.iter().filter(|cosine| cosine.is_finite());
        found.clone().sum::<f32>() / found.count().max(1) as f32
    }

    /// The class other than `class` that a pair is most like, with its Eq. 1.
    pub fn closest_rival(&self, cosines: &[f32], class: Class) -> Option<(Class, f32)> {
        let rivals = self.classes().filter(|other| other.rivals(class));
        rivals.map(|rival| (rival, self.score(cosines, rival))).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Contrastive class ranking: each exemplar of `class` ranks the other classes by Eq. 1, and
    /// the rankings are merged by reciprocal rank. The most confusable class comes first.
    pub fn contrastive_classes(&self, class: Class, count: usize) -> Vec<Class> {
        // Rejections lie in the midst of their relation, so one of them would veto every candidate.
        let is_rival = |other: &Class| *other != class && !matches!(other, Class::Rejected(_));
        let rivals: Vec<Class> = self.classes().filter(is_rival).collect();
        let cosines = self.cosines(&self.vectors.select(self.members(class)));
        let scores = |cosines| rivals.iter().map(|&rival| self.score(cosines, rival)).collect();
        let best = merge_rankings(cosines.iter_rows().map(scores), rivals.len());
        best.into_iter().take(count).map(|at| rivals[at]).collect()
    }
}

/// Each voter has a score for each of `count` candidates. Gives them in order of reciprocal rank.
pub(crate) fn merge_rankings(voters: impl Iterator<Item = Vec<f32>>, count: usize) -> Vec<usize> {
    let ranking = |scores: &[f32]| {
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        order
    };
    let mut votes = vec![0.0; count];
    for scores in voters {
        (1u16..).zip(ranking(&scores)).for_each(|(rank, at)| votes[at] += 1.0 / f32::from(rank));
    }
    ranking(&votes)
}
