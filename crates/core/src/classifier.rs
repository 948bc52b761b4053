//! The fused classifier: a linear head and likeness to exemplars, joined by Eq. 2.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde::Serialize;

use crate::calibration::{CERTAIN, Calibration};
use crate::fitting::{self, LOGITS};
use crate::matrix::argmax;
use crate::{
    Argument, Class, ExemplarSets, Matrix, Member, Origin, PAIR_DIMENSIONS, Pair, PairVector,
    Relation, Schema, Status,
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
    /// What the sigmoid of a fact's logit must reach.
    pub threshold: f32,
    pub calibration: Calibration,
}

impl TrainedHeads {
    /// The logit that a fact needs.
    pub fn needed(&self) -> f32 {
        (self.threshold / (1.0 - self.threshold)).ln()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("[relations.{0}] says `trained = true`, but the model has no head of that name")]
pub struct MissingHead(pub String);

/// Each with the position of its pair.
type OfPairs<T> = Vec<(usize, T)>;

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

/// Both parts of Eq. 2 for one pair and one relation, in logits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Score {
    pub head: f32,
    /// λ times Eq. 1 for the relation, less the same for its negative sets.
    pub exemplars: f32,
    pub logit: f32,
    /// It is 0 if the types, a rejection or a better relation rule this one out.
    pub confidence: f32,
    /// The confidence that a fact needs.
    pub threshold: f32,
    pub status: Status,
}

/// For relations with a fitted head, the score that a fact needs, by name.
pub type Thresholds = BTreeMap<String, f32>;

pub struct Classifier {
    relations: Vec<Relation>,
    lambdas: Vec<f32>,
    /// The logit that a fact needs.
    needed: f32,
    calibration: Calibration,
    sets: ExemplarSets,
    /// A row for each relation, then one for each status.
    weights: Matrix,
    biases: Vec<f32>,
    /// What people said of these very pairs.
    verdicts: HashMap<[u16; PAIR_DIMENSIONS], Vec<(Class, Status)>>,
}

/// What the classifier makes of some pairs. Row 2p is pair p, and row 2p + 1 its reverse.
pub(crate) struct Judgement {
    /// A column for each relation; minus infinity where it is ruled out.
    pub logits: Matrix,
    pub statuses: Vec<Status>,
    /// Each pair and relation that the heads leave to the exemplars.
    open: Vec<(usize, usize)>,
}

impl Classifier {
    /// Takes the model's head for each trained relation, and fits one for each other relation.
    pub fn fit(
        schema: &Schema,
        trained: &TrainedHeads,
        exemplars: &[Member],
        thresholds: &Thresholds,
    ) -> Result<Classifier, MissingHead> {
        let background = trained.background.iter().map(|vector| Member {
            class: Class::NoRelation,
            origin: Origin::Seed,
            status: Status::Asserted,
            vector,
        });
        let sets = ExemplarSets::new(schema, exemplars.iter().copied().chain(background));
        let new: Vec<Class> = (0..schema.relations.len())
            .filter(|&r| !schema.relations[r].trained)
            .map(Class::Relation)
            .collect();
        let mut fitted = fitting::fit_heads(&sets, &new).into_iter();
        let needed = trained.needed();
        let (mut heads, mut lambdas) = (Vec::new(), Vec::new());
        for Relation { name, trained: has_head, .. } in &schema.relations {
            if *has_head {
                heads.push(
                    trained
                        .relations
                        .get(name)
                        .cloned()
                        .ok_or_else(|| MissingHead(name.clone()))?,
                );
                lambdas.push(trained.lambda);
            } else {
                let weights = fitted
                    .next()
                    .unwrap_or_default()
                    .iter()
                    .map(|weight| weight * LOGITS)
                    .collect();
                heads.push(Head {
                    weights,
                    bias: needed - LOGITS * thresholds.get(name).unwrap_or(&fitting::THRESHOLD),
                });
                lambdas.push(LOGITS * fitting::LAMBDA);
            }
        }
        heads.extend(trained.statuses.iter().cloned());
        let weights = heads.iter().flat_map(|head| head.weights.iter().copied()).collect();
        let weights = Matrix::new(heads.len(), PAIR_DIMENSIONS, weights);
        let biases = heads.iter().map(|head| head.bias).collect();
        let mut verdicts: HashMap<_, Vec<_>> = HashMap::new();
        for Member { class, status, vector, .. } in
            exemplars.iter().filter(|member| member.origin == Origin::Reviewed)
        {
            verdicts.entry(vector.bits()).or_default().push((*class, *status));
            if class.relation().is_none_or(|r| schema.relations[r].symmetric) {
                verdicts.entry(vector.reversed().bits()).or_default().push((*class, *status));
            }
        }
        Ok(Classifier {
            relations: schema.relations.clone(),
            lambdas,
            needed,
            calibration: trained.calibration,
            sets,
            weights,
            biases,
            verdicts,
        })
    }

    pub fn sets(&self) -> &ExemplarSets {
        &self.sets
    }

    /// The relations of each pair, in either direction, with the pair's position in `pairs`.
    pub fn classify(&self, pairs: &[Pair]) -> OfPairs<Prediction> {
        self.classify_with_reach(pairs).0
    }

    /// The same, and then each pair and relation that other exemplars could decide otherwise, as
    /// long as the heads stay as they are.
    pub fn classify_with_reach(&self, pairs: &[Pair]) -> (OfPairs<Prediction>, OfPairs<usize>) {
        self.decide(pairs, |_| self.needed)
    }

    /// On all cores, and so few pairs at a time that their scores stay in the cache.
    fn decide(
        &self,
        pairs: &[Pair],
        floor: impl Fn(usize) -> f32 + Sync,
    ) -> (OfPairs<Prediction>, OfPairs<usize>) {
        const AT_ONCE: usize = 256;
        let some = |pairs: &[Pair]| {
            let judgement = self.judge(pairs, &floor);
            (self.predictions(pairs, &judgement), judgement.open)
        };
        let (mut predictions, mut open) = (Vec::new(), Vec::new());
        let parts: Vec<_> = pairs.par_chunks(AT_ONCE).map(some).collect();
        for (first, part) in (0..).step_by(AT_ONCE).zip(parts) {
            predictions.extend(part.0.into_iter().map(|(at, own)| (first + at, own)));
            open.extend(part.1.into_iter().map(|(at, own)| (first + at, own)));
        }
        (predictions, open)
    }

    /// The predictions that are near the threshold, on either side of it. A relation with few
    /// examples may have none there, so a fitted one gives all that are at all like it.
    pub fn doubtful(&self, pairs: &[Pair]) -> OfPairs<Prediction> {
        const MARGIN: f32 = 1.5;
        let floor = |r: usize| {
            let like = (!self.relations[r].trained)
                .then(|| self.fitted_logit(r, crate::thresholds::FLOOR));
            like.into_iter().fold(self.needed - MARGIN, f32::min)
        };
        let mut found = self.decide(pairs, floor).0;
        found
            .retain(|(_, own)| own.confidence <= self.calibration.confidence(self.needed + MARGIN));
        found
    }

    /// As [`Self::classify`], with another `logit` as the threshold, and perhaps `one_way` only.
    pub(crate) fn classify_above(
        &self,
        pairs: &[Pair],
        logit: f32,
        one_way: bool,
    ) -> OfPairs<Prediction> {
        let mut judgement = self.judge(pairs, |_| logit);
        if one_way {
            judgement
                .logits
                .iter_rows_mut()
                .skip(1)
                .step_by(2)
                .for_each(|row| row.fill(f32::NEG_INFINITY));
        }
        self.predictions(pairs, &judgement)
    }

    fn predictions(&self, pairs: &[Pair], judgement: &Judgement) -> OfPairs<Prediction> {
        let mut found = Vec::new();
        for (at, pair) in pairs.iter().enumerate() {
            for relation in 0..self.relations.len() {
                found.extend(
                    self.predict(judgement, at, pair, relation)
                        .map(|(_, prediction)| (at, prediction)),
                );
            }
        }
        found
    }

    /// The direction in which pair `at` has a relation, 0 or 1, with the prediction. A relation
    /// holds in one direction, and a symmetric one is given in the order of the text.
    pub(crate) fn predict(
        &self,
        judgement: &Judgement,
        at: usize,
        pair: &Pair,
        relation: usize,
    ) -> Option<(usize, Prediction)> {
        let both = [2 * at, 2 * at + 1].map(|row| judgement.logits.row(row)[relation]);
        let best = argmax(&both);
        let way = if self.relations[relation].symmetric { 0 } else { best };
        let (ends, status) = ([pair.subject, pair.object], judgement.statuses[2 * at + best]);
        let prediction = || Prediction {
            subject: ends[way],
            object: ends[1 - way],
            relation,
            confidence: self.calibration.confidence(both[best]),
            status,
        };
        both[best].is_finite().then(|| (way, prediction()))
    }

    pub fn explain(&self, pair: &Pair, relation: usize) -> Score {
        let (head, exemplars) = self.parts(&pair.vector, relation);
        let judgement = self.judge(std::slice::from_ref(pair), |_| f32::MIN);
        let own = self
            .predict(&judgement, 0, pair, relation)
            .filter(|&(way, _)| way == 0)
            .map(|(_, prediction)| prediction);
        let (confidence, status) =
            own.map_or((0.0, judgement.statuses[0]), |own| (own.confidence, own.status));
        Score {
            head,
            exemplars,
            logit: head + exemplars,
            confidence,
            threshold: self.threshold(),
            status,
        }
    }

    /// A pair's score for a fitted relation, whatever its types.
    pub(crate) fn fitted_score(&self, vector: &PairVector, relation: usize) -> f32 {
        let (head, exemplars) = self.parts(vector, relation);
        (head + exemplars - self.biases[relation]) / LOGITS
    }

    /// The mean of the fitted relations' thresholds, as a score.
    pub(crate) fn fitted_threshold(&self) -> f32 {
        let fitted = self.relations.iter().zip(&self.biases).filter(|(own, _)| !own.trained);
        let total: f32 = fitted.clone().map(|(_, bias)| (self.needed - bias) / LOGITS).sum();
        total / fitted.count().max(1) as f32
    }

    /// Both parts of Eq. 2.
    fn parts(&self, vector: &PairVector, relation: usize) -> (f32, f32) {
        let vector = PairVector::stack([vector]);
        (
            self.heads(&vector).row(0)[relation],
            self.likeness(&self.sets.cosines(&vector).data, relation),
        )
    }

    /// The scores above the floor, each with the position of its fitted relation.
    pub(crate) fn fitted_scores(&self, pairs: &[Pair]) -> Vec<(usize, f32)> {
        let floor = |r: usize| {
            if self.relations[r].trained {
                f32::INFINITY
            } else {
                self.fitted_logit(r, crate::thresholds::FLOOR)
            }
        };
        let allowed: Vec<Pair> =
            pairs.iter().filter(|pair| self.may_be_fitted(pair)).cloned().collect();
        let logits = (0..self.relations.len()).cycle().zip(self.judge(&allowed, floor).logits.data);
        logits
            .filter(|&(r, logit)| logit.is_finite() && !self.relations[r].trained)
            .map(|(r, logit)| (r, (logit - self.biases[r]) / LOGITS))
            .collect()
    }

    /// Whether a fitted relation's types allow the pair, in either direction.
    fn may_be_fitted(&self, pair: &Pair) -> bool {
        self.relations.iter().any(|relation| !relation.trained && relation.admits_either_way(pair))
    }

    pub(crate) fn relations(&self) -> &[Relation] {
        &self.relations
    }

    /// The confidence that a fact needs.
    pub fn threshold(&self) -> f32 {
        self.calibration.confidence(self.needed)
    }

    pub(crate) fn needed(&self) -> f32 {
        self.needed
    }

    pub(crate) fn fitted_logit(&self, relation: usize, score: f32) -> f32 {
        self.biases[relation] + LOGITS * score
    }

    /// A logit below its relation's `floor` is ruled out.
    pub(crate) fn judge(&self, pairs: &[Pair], floor: impl Fn(usize) -> f32) -> Judgement {
        let count = self.relations.len();
        let directed: Vec<Pair> =
            pairs.iter().flat_map(|pair| [pair.clone(), pair.reversed()]).collect();
        let vectors = PairVector::stack(directed.iter().map(|pair| &pair.vector));
        let heads = self.heads(&vectors);
        let mut statuses: Vec<Status> =
            heads.iter_rows().map(|row| Status::ALL[argmax(&row[count..])]).collect();

        // Exemplars seldom move a logit by more than half of λ, which spares most pairs their cosines.
        let floors: Vec<f32> = (0..count).map(floor).collect();
        let open = |row: usize, r: usize| {
            heads.row(row)[r] >= floors[r] - 0.5 * self.lambdas[r]
                && self.relations[r].admits(directed[row].subject.kind, directed[row].object.kind)
        };
        let shortlist: Vec<usize> =
            (0..directed.len()).filter(|&row| (0..count).any(|r| open(row, r))).collect();
        let mut logits =
            Matrix::new(directed.len(), count, vec![f32::NEG_INFINITY; directed.len() * count]);
        let mut opened = Vec::new();
        for (&row, cosines) in shortlist
            .iter()
            .zip(self.sets.cosines(&vectors.select(shortlist.iter().copied())).iter_rows())
        {
            for r in (0..count).filter(|&r| open(row, r)) {
                opened.push((row / 2, r));
                // Eq. 2: s = s_CLS + λ · score(p, c).
                let logit = heads.row(row)[r] + self.likeness(cosines, r);
                logits.row_mut(row)[r] = if logit >= floors[r] { logit } else { f32::NEG_INFINITY };
            }
        }
        logits.data.chunks_exact_mut(2 * count).for_each(|both| self.keep_best_fitted(both));
        for ((logits, status), pair) in logits
            .iter_rows_mut()
            .zip(&mut statuses)
            .zip(&directed)
            .filter(|_| !self.verdicts.is_empty())
        {
            for (verdict, said) in self.verdicts.get(&pair.vector.bits()).into_iter().flatten() {
                // An exemplar is asserted unless its label says more, so that is left to the model.
                if *said != Status::Asserted && matches!(verdict, Class::Relation(_)) {
                    *status = *said;
                }
                match *verdict {
                    Class::Relation(r) => logits[r] = CERTAIN,
                    Class::Rejected(r) | Class::Reverse(r) => logits[r] = f32::NEG_INFINITY,
                    Class::NoRelation => logits.fill(f32::NEG_INFINITY),
                }
            }
        }
        Judgement { logits, statuses, open: opened }
    }

    fn heads(&self, vectors: &Matrix) -> Matrix {
        Matrix::affine(vectors.view(), self.weights.transposed(), &self.biases)
    }

    /// The exemplars' part of Eq. 2. The heads' logits are relative to `no_relation`, so this is too.
    fn likeness(&self, cosines: &[f32], relation: usize) -> f32 {
        let score = |class| self.sets.score(cosines, class);
        let (own, rejected) = (score(Class::Relation(relation)), score(Class::Rejected(relation)));
        // The negatives that expansion adds for a new relation must not move a trained one's facts.
        let none = if self.relations[relation].trained {
            self.sets.given_negative_score(cosines)
        } else {
            score(Class::NoRelation)
        };
        if self.sets.members(Class::Relation(relation)).is_empty() {
            0.0
        } else {
            self.lambdas[relation] * (own - none.max(rejected))
        }
    }

    /// A few exemplars cannot show that a pair has two new relations, so it keeps its best one.
    fn keep_best_fitted(&self, both_ways: &mut [f32]) {
        let count = self.relations.len();
        let fitted = || (0..2 * count).filter(|at| !self.relations[at % count].trained);
        let best = fitted().max_by(|&a, &b| {
            (both_ways[a] - self.biases[a % count])
                .total_cmp(&(both_ways[b] - self.biases[b % count]))
        });
        fitted().filter(|&at| Some(at) != best).for_each(|at| both_ways[at] = f32::NEG_INFINITY);
    }
}
