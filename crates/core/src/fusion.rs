//! The paper's experiment: each pair has one class, and the head is tuned with Eq. 2 while the
//! exemplar sets grow over the training set.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::expansion::ensemble::{CONTRASTIVE_CLASSES, Ensemble, printed_score};
use crate::fitting::LOGITS;
use crate::matrix::{argmax, log_sum_exp, sigmoid};
use crate::metrics::Outcome;
use crate::{
    Class, ExemplarSets, Matrix, Member, Origin, PAIR_DIMENSIONS, PairVector, Schema, Status,
    TrainedHeads,
};

/// Each epoch re-ranks the contrastive classes, adds this many exemplars to each class, and then
/// tunes the head.
const EPOCHS: usize = 4;
const ADDED: usize = 8;
const STEP_PAIRS: usize = 32;
const RATE: f32 = 1.0;

/// The rows of the paper's Table 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// The head alone.
    Original,
    /// Fusion, with expansion by Eq. 3 alone.
    WithoutNegatives,
    Co,
    /// `Co` with Eq. 3 to 5 as the paper prints them.
    Printed,
}

/// An encoded pair.
#[derive(Clone, Debug)]
pub struct Case {
    /// What the head reads.
    pub vector: PairVector,
    /// What is compared with exemplars: the same vector, or the paper's averaged masks.
    pub likeness: PairVector,
    /// `None` where its label may not be used.
    pub class: Option<Class>,
}

impl Case {
    /// A pair that was too long to encode gets zeros, which leaves it to the heads' biases.
    pub fn new(vector: Option<PairVector>, class: Option<Class>) -> Case {
        let vector = vector.unwrap_or_else(|| PairVector::new(&[0.0; PAIR_DIMENSIONS]));
        Case { likeness: vector.clone(), vector, class }
    }
}

#[derive(Clone)]
pub struct Fused<'a> {
    schema: &'a Schema,
    /// With `no_relation` last.
    classes: Vec<Class>,
    /// A row for each class.
    weights: Matrix,
    biases: Vec<f32>,
    lambda: f32,
    seeds: &'a [Case],
    /// Positions in the pool, each with the class that took it in.
    pub added: Vec<(usize, Class)>,
    sets: ExemplarSets,
    /// For each class, the most confusable one first.
    contrastive: Vec<Vec<Class>>,
}

impl<'a> Fused<'a> {
    /// Starts from the model's heads, for those of `classes` that have one.
    pub fn new(
        schema: &'a Schema,
        trained: &TrainedHeads,
        classes: impl IntoIterator<Item = Class>,
        seeds: &'a [Case],
        lambda: f32,
    ) -> Fused<'a> {
        let (mut kept, mut weights, mut biases) = (Vec::new(), Vec::new(), Vec::new());
        for class in classes {
            let name = class.relation().map(|r| &schema.relations[r].name);
            let Some(head) = name.and_then(|name| trained.relations.get(name)) else { continue };
            let turn = if matches!(class, Class::Reverse(_)) { PAIR_DIMENSIONS / 2 } else { 0 };
            weights.extend(head.weights.iter().cycle().skip(turn).take(PAIR_DIMENSIONS));
            biases.push(head.bias);
            kept.push(class);
        }
        kept.push(Class::NoRelation);
        weights.resize(kept.len() * PAIR_DIMENSIONS, 0.0);
        biases.push(trained.needed());
        Fused {
            weights: Matrix::new(kept.len(), PAIR_DIMENSIONS, weights),
            sets: sets(schema, seeds, &[], &[]),
            contrastive: Vec::new(),
            added: Vec::new(),
            classes: kept,
            schema,
            biases,
            lambda,
            seeds,
        }
    }

    /// Expansion sees none of the labels in `training`; only the head does.
    pub fn tune(&mut self, training: &[Case], variant: Variant, seed: u64) {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let position = |case: &Case| self.classes.iter().position(|&own| case.class == Some(own));
        let mut labelled: Vec<(usize, usize)> =
            (0..).zip(training).filter_map(|(at, case)| Some((at, position(case)?))).collect();
        let vectors = PairVector::stack(training.iter().map(|case| &case.vector));
        for epoch in 0..EPOCHS {
            if variant != Variant::Original {
                self.expand(training, variant, seed + epoch as u64, |_| ADDED);
            }
            let exemplars = self.exemplar_scores(&self.cosines(training));
            labelled.shuffle(rng);
            for step in labelled.chunks(STEP_PAIRS) {
                let rows = || step.iter().map(|&(at, _)| at);
                let (inputs, mut errors) = (vectors.select(rows()), exemplars.select(rows()));
                errors.add_scaled(&self.heads(&inputs), 1.0);
                let rate = RATE * (1.0 - epoch as f32 / EPOCHS as f32) / STEP_PAIRS as f32;
                for (row, &(_, right)) in errors.iter_rows_mut().zip(step) {
                    let total = log_sum_exp(row);
                    for (class, x) in row.iter_mut().enumerate() {
                        *x = rate * (f32::from(class == right) - (*x - total).exp());
                    }
                }
                self.weights.add_product(errors.transposed(), inputs.view());
                self.biases.iter_mut().zip(errors.column_sums()).for_each(|(bias, x)| *bias += x);
            }
        }
    }

    /// One round over `pool`. A pair is a candidate for the class that Eq. 2 gives it, and a class
    /// with n candidates takes the best `quota(n)`.
    pub fn expand(
        &mut self,
        pool: &[Case],
        variant: Variant,
        seed: u64,
        quota: impl Fn(usize) -> usize,
    ) {
        self.rank_classes(pool);
        let ensemble = |(&class, rivals): (&Class, &Vec<Class>)| {
            let rivals = if variant == Variant::WithoutNegatives { &[][..] } else { rivals };
            Ensemble::new(&self.sets, class, rivals, seed)
        };
        let ensembles: Vec<_> = self.classes.iter().zip(&self.contrastive).map(ensemble).collect();
        let (cosines, scores) = (self.cosines(pool), self.scores(pool));
        let mut open = vec![true; pool.len()];
        self.added.iter().for_each(|&(at, _)| open[at] = false);
        let merit = |at: usize| {
            let (cosines, scores) = (cosines.row(at), scores.row(at));
            let best = argmax(scores);
            let rivals = (0..self.classes.len())
                .filter(|&other| self.contrastive[best].contains(&self.classes[other]));
            let merit = match variant {
                Variant::Printed => {
                    let ranks = |class: usize| ensembles[class].printed_ranks(cosines);
                    let rivals: Vec<Vec<f32>> = rivals.map(ranks).collect();
                    printed_score(&ranks(best), &rivals.iter().map(|r| &r[..]).collect::<Vec<_>>())
                }
                Variant::Co => {
                    let rival = rivals.map(|other| scores[other]).fold(f32::MIN, f32::max);
                    let margin = (scores[best] - rival).min(4.0 * LOGITS);
                    ensembles[best].score(cosines) + margin / LOGITS
                }
                _ => ensembles[best].score(cosines),
            };
            (best, merit, at)
        };
        let mut candidates: Vec<_> =
            (0..pool.len()).into_par_iter().filter(|&at| open[at]).map(merit).collect();
        candidates.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        for own in candidates.chunk_by(|a, b| a.0 == b.0) {
            let taken = own.iter().take(quota(own.len())).filter(|(_, merit, _)| *merit > 0.0);
            self.added.extend(taken.map(|&(class, _, at)| (at, self.classes[class])));
        }
        self.sets = sets(self.schema, self.seeds, pool, &self.added);
    }

    /// Each exemplar ranks the other classes by Eq. 2, so the ranking moves as the head is tuned.
    fn rank_classes(&mut self, pool: &[Case]) {
        let exemplars: Vec<Case> = (self.seeds.iter().cloned())
            .chain(
                self.added.iter().map(|&(at, own)| Case { class: Some(own), ..pool[at].clone() }),
            )
            .collect();
        let scores = self.scores(&exemplars);
        let of = |&class: &Class| {
            let rivals: Vec<usize> = (0..self.classes.len())
                .filter(|&at| self.classes[at] != class)
                .filter(|&at| !self.sets.members(self.classes[at]).is_empty())
                .collect();
            let own =
                scores.iter_rows().zip(&exemplars).filter(|(_, own)| own.class == Some(class));
            let rankings = own.map(|(scores, _)| rivals.iter().map(|&at| scores[at]).collect());
            let best = crate::exemplar::merge_rankings(rankings, rivals.len());
            best.into_iter().take(CONTRASTIVE_CLASSES).map(|at| self.classes[rivals[at]]).collect()
        };
        self.contrastive = self.classes.iter().map(of).collect();
    }

    /// The paper's Table 1, as of the last round.
    pub fn contrastive_classes(&self) -> impl Iterator<Item = (Class, &[Class])> {
        self.classes.iter().copied().zip(self.contrastive.iter().map(Vec::as_slice))
    }

    /// A case with no class counts as having no relation.
    pub fn judge(&self, cases: &[Case]) -> Vec<Outcome> {
        let outcome = |(scores, case): (&[f32], &Case)| {
            let (related, none) = scores.split_at(scores.len() - 1);
            let best = argmax(related);
            let margin = related.get(best).map_or(f32::MIN, |score| score - none[0]);
            Outcome {
                gold: case.class.unwrap_or(Class::NoRelation),
                best: self.classes[best],
                confidence: sigmoid(margin),
                said: margin > 0.0,
            }
        };
        self.scores(cases).iter_rows().zip(cases).map(outcome).collect()
    }

    /// Eq. 2: s = s_CLS + λ · score(p, c), with a column for each class.
    fn scores(&self, cases: &[Case]) -> Matrix {
        let mut scores = self.heads(&PairVector::stack(cases.iter().map(|case| &case.vector)));
        scores.add_scaled(&self.exemplar_scores(&self.cosines(cases)), 1.0);
        scores
    }

    fn heads(&self, vectors: &Matrix) -> Matrix {
        Matrix::affine(vectors.view(), self.weights.transposed(), &self.biases)
    }

    fn cosines(&self, cases: &[Case]) -> Matrix {
        self.sets.cosines(&PairVector::stack(cases.iter().map(|case| &case.likeness)))
    }

    fn exemplar_scores(&self, cosines: &Matrix) -> Matrix {
        let row = |row: usize| {
            let of = move |&class: &Class| self.lambda * self.sets.score(cosines.row(row), class);
            self.classes.iter().map(of)
        };
        let data = (0..cosines.rows).into_par_iter().flat_map_iter(row).collect();
        Matrix::new(cosines.rows, self.classes.len(), data)
    }
}

fn sets(schema: &Schema, seeds: &[Case], pool: &[Case], added: &[(usize, Class)]) -> ExemplarSets {
    let seeds = seeds.iter().filter_map(|seed| Some((seed.class?, &seed.likeness)));
    // The sets derive each reverse from its relation.
    let forward: Vec<(Class, PairVector)> = seeds
        .chain(added.iter().map(|&(at, class)| (class, &pool[at].likeness)))
        .map(|(class, vector)| match class {
            Class::Reverse(r) => (Class::Relation(r), vector.reversed()),
            _ => (class, vector.clone()),
        })
        .collect();
    let members = forward.iter().map(|(class, vector)| Member {
        class: *class,
        origin: Origin::Seed,
        status: Status::Asserted,
        vector,
    });
    ExemplarSets::new(schema, members)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::Head;
    use crate::metrics::Scores;

    const CLASSES: [Class; 4] =
        [Class::Relation(0), Class::Reverse(0), Class::Relation(1), Class::NoRelation];

    /// Each class lies near an axis, and relation 1 leans towards `no_relation`.
    fn cases(count: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<Case> {
        let case = |at: usize| {
            let mut values: Vec<f32> =
                (0..PAIR_DIMENSIONS).map(|_| rng.random_range(-0.1..0.1)).collect();
            values[[0, PAIR_DIMENSIONS / 2, 1, 2][at % 4]] += 1.0;
            values[2] += 0.5 * f32::from(at % 4 == 2);
            Case::new(Some(PairVector::new(&values)), Some(CLASSES[at % 4]))
        };
        (0..count).map(case).collect()
    }

    #[test]
    fn exemplars_classify_where_the_head_knows_nothing() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(3);
        let schema = Schema::parse("[relations.a]\n[relations.b]").unwrap();
        let blank = Head { weights: vec![0.0; PAIR_DIMENSIONS], bias: 0.0 };
        let trained = TrainedHeads {
            relations: ["a", "b"].map(|name| (name.into(), blank.clone())).into(),
            statuses: Vec::new(),
            background: Vec::new(),
            lambda: 1.0,
            threshold: 0.5,
            calibration: Default::default(),
        };
        let (seeds, truth, test) = (cases(8, rng), cases(200, rng), cases(80, rng));
        let pool: Vec<Case> = truth.iter().map(|own| Case { class: None, ..own.clone() }).collect();
        let f1 = |fused: &Fused| Scores::micro(&fused.judge(&test)).f1;

        let mut fused = Fused::new(&schema, &trained, CLASSES, &seeds, 2.0);
        fused.tune(&pool, Variant::Co, 0);
        assert_eq!((f1(&fused), fused.added.len()), (100.0, 4 * EPOCHS * ADDED));
        assert!(fused.added.iter().all(|&(at, class)| truth[at].class == Some(class)));
        let rivals = fused.contrastive_classes().find(|(own, _)| *own == Class::Relation(1));
        assert_eq!(rivals.unwrap().1[0], Class::NoRelation);

        let mut head = Fused::new(&schema, &trained, CLASSES, &seeds, 0.0);
        assert_eq!(f1(&head), 0.0);
        head.tune(&truth, Variant::Original, 0);
        assert!(f1(&head) > 95.0 && head.added.is_empty());
    }
}
