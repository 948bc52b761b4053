//! The fused classifier: a linear head and likeness to exemplars, joined by Eq. 2.

use std::collections::BTreeMap;

use crate::matrix::{argmax, sigmoid};
use crate::{
    Argument, Class, ExemplarSets, Matrix, PAIR_DIMENSIONS, Pair, PairVector, Relation, Schema,
    Status,
};

/// Gives a logit for a pair vector.
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub weights: Vec<f32>,
    pub bias: f32,
}

/// What training fixed in a model, and no corpus changes.
#[derive(Clone, Debug)]
pub struct TrainedHeads {
    pub relations: BTreeMap<String, Head>,
    /// In the order of [`Status::ALL`].
    pub statuses: Vec<Head>,
    /// A sample of pairs with no relation, so that this class is never empty.
    pub background: Vec<PairVector>,
    /// The λ of Eq. 2.
    pub lambda: f32,
    /// The confidence that a fact needs.
    pub threshold: f32,
}

#[derive(Debug, thiserror::Error)]
#[error("[relations.{0}] says `trained = true`, but the model has no head of that name")]
pub struct MissingHead(pub String);

/// A relation that passed the threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub subject: Argument,
    pub object: Argument,
    /// Its position in the schema.
    pub relation: usize,
    pub confidence: f32,
    pub status: Status,
}

pub struct Classifier {
    relations: Vec<Relation>,
    lambda: f32,
    threshold: f32,
    sets: ExemplarSets,
    /// A row for each relation, then one for each status.
    weights: Matrix,
    biases: Vec<f32>,
}

impl Classifier {
    /// Takes the model's head for each trained relation, and fits one for each other relation.
    pub fn fit<'v>(
        schema: &Schema,
        trained: &TrainedHeads,
        exemplars: impl IntoIterator<Item = (Class, &'v PairVector)>,
    ) -> Result<Classifier, MissingHead> {
        let mut members: Vec<(Class, &PairVector)> = exemplars.into_iter().collect();
        members.extend(trained.background.iter().map(|vector| (Class::NoRelation, vector)));
        let sets = ExemplarSets::new(schema, members);
        let mut heads = Vec::new();
        for (r, relation) in schema.relations.iter().enumerate() {
            heads.push(match trained.relations.get(&relation.name) {
                _ if !relation.trained => crate::fitting::fit_head(&sets, Class::Relation(r)),
                Some(head) => head.clone(),
                None => return Err(MissingHead(relation.name.clone())),
            });
        }
        heads.extend(trained.statuses.iter().cloned());
        let weights = heads.iter().flat_map(|head| head.weights.iter().copied()).collect();
        let weights = Matrix::new(heads.len(), PAIR_DIMENSIONS, weights);
        let biases = heads.iter().map(|head| head.bias).collect();
        Ok(Classifier {
            relations: schema.relations.clone(),
            lambda: trained.lambda,
            threshold: trained.threshold,
            sets,
            weights,
            biases,
        })
    }

    pub fn sets(&self) -> &ExemplarSets {
        &self.sets
    }

    /// The relations of each pair, in either direction, with the pair's position in `pairs`.
    pub fn classify(&self, pairs: &[Pair]) -> Vec<(usize, Prediction)> {
        let directed: Vec<Pair> =
            pairs.iter().flat_map(|pair| [pair.clone(), pair.reversed()]).collect();
        let (confidences, statuses) = self.judge(&directed, self.threshold);
        let mut found = Vec::new();
        for at in 0..pairs.len() {
            for relation in 0..self.relations.len() {
                // A relation holds in one direction, and a symmetric one is reported once.
                let both = [2 * at, 2 * at + 1].map(|row| confidences.row(row)[relation]);
                let way = argmax(&both);
                let row = 2 * at + way;
                if both[way] >= self.threshold {
                    let shown = if self.relations[relation].symmetric { 2 * at } else { row };
                    let Pair { subject, object, .. } = directed[shown];
                    let (confidence, status) = (both[way], statuses[row]);
                    found.push((at, Prediction { subject, object, relation, confidence, status }));
                }
            }
        }
        found
    }

    /// Each directed pair's confidence in each relation, and its status. A confidence that the
    /// types rule out, or that cannot reach `floor`, is given as 0.
    pub fn judge(&self, pairs: &[Pair], floor: f32) -> (Matrix, Vec<Status>) {
        let relations = &self.relations;
        let vectors = PairVector::stack(pairs.iter().map(|pair| &pair.vector));
        let mut logits = Matrix::product(vectors.view(), self.weights.transposed());
        for row in logits.iter_rows_mut() {
            row.iter_mut().zip(&self.biases).for_each(|(logit, bias)| *logit += bias);
        }
        let statuses =
            logits.iter_rows().map(|row| Status::ALL[argmax(&row[relations.len()..])]).collect();

        // Exemplars move a logit by about λ at most, which spares most pairs their cosines.
        let lowest = (floor / (1.0 - floor)).ln() - self.lambda;
        let open = |at: usize, r: usize| {
            logits.row(at)[r] >= lowest
                && relations[r].admits(pairs[at].subject.kind, pairs[at].object.kind)
        };
        let shortlist: Vec<usize> =
            (0..pairs.len()).filter(|&at| (0..relations.len()).any(|r| open(at, r))).collect();
        let cosines =
            self.sets.cosines(&PairVector::stack(shortlist.iter().map(|&at| &pairs[at].vector)));
        let mut confidences = Matrix::zeros(pairs.len(), relations.len());
        for (&at, cosines) in shortlist.iter().zip(cosines.iter_rows()) {
            let none = self.fuse(0.0, cosines, Class::NoRelation);
            for r in (0..relations.len()).filter(|&r| open(at, r)) {
                let head = logits.row(at)[r];
                let class = Class::Relation(r);
                let margin = if self.sets.members(class).is_empty() {
                    head
                } else {
                    self.fuse(head, cosines, class) - none
                };
                confidences.row_mut(at)[r] = sigmoid(margin);
            }
        }
        (confidences, statuses)
    }

    /// Eq. 2: s = s_CLS + λ · score(p, c). The heads' logits are relative to `no_relation`.
    fn fuse(&self, head: f32, cosines: &[f32], class: Class) -> f32 {
        head + self.lambda * self.sets.score(cosines, class)
    }
}
