//! Co-set expansion: ranks candidates for each exemplar set against its contrastive classes.

pub(crate) mod clusters;
pub(crate) mod ensemble;

use rayon::prelude::*;

use self::ensemble::{CONTRASTIVE_CLASSES, Ensemble};
use crate::fitting::LOGITS;
use crate::matrix::argmax;
use crate::{Class, Classifier, Pair, PairVector, Prediction};

/// A wrong exemplar draws in more, so a candidate must clear the threshold by this many logits.
const CLEARANCE: f32 = 1.3;
/// For a fitted relation it also needs this score, however low the threshold is.
const FITTED_SCORE: f32 = 0.55;
/// A pair may become a negative exemplar if it is this far below the fitted relations' thresholds.
const UNRELATED_MARGIN: f32 = 0.25;
/// A pair as close as this to an exemplar adds nothing to its set.
const REDUNDANT: f32 = 0.97;
/// What a candidate's rank loses for its cosine with the nearest exemplar, so that a set spreads.
const VARIETY: f32 = 0.5;

#[derive(Clone, Debug)]
pub struct Ranked {
    /// Its position among the candidates.
    pub candidate: usize,
    pub prediction: Prediction,
    /// In the direction of the prediction.
    pub vector: PairVector,
    /// S of Eq. 5, divided by the number of samplings.
    pub score: f32,
}

/// For each relation, up to `count` of the `candidates`, the best first. A relation gets none,
/// and so stops growing, once no candidate is both new and well clear of its threshold.
pub fn rank(
    classifier: &Classifier,
    candidates: &[Pair],
    round: u32,
    count: usize,
) -> Vec<Vec<Ranked>> {
    let (sets, relations, clear) =
        (classifier.sets(), classifier.relations(), classifier.needed() + CLEARANCE);
    let judgement = classifier.judge(candidates, |r| {
        if relations[r].trained {
            clear
        } else {
            clear.max(classifier.fitted_logit(r, FITTED_SCORE))
        }
    });
    let rank_one = |relation: usize| {
        let class = Class::Relation(relation);
        let open = candidates.iter().enumerate().filter_map(|(candidate, pair)| {
            let (way, prediction) = classifier.predict(&judgement, candidate, pair, relation)?;
            Some(Ranked {
                candidate,
                prediction,
                vector: if way == 0 { pair.vector.clone() } else { pair.vector.reversed() },
                score: 0.0,
            })
        });
        let open: Vec<Ranked> = open.collect();
        if open.is_empty() || sets.members(class).is_empty() {
            return Vec::new();
        }
        let (cosines, ensemble) = (
            sets.cosines(&PairVector::stack(open.iter().map(|open| &open.vector))),
            Ensemble::new(
                sets,
                class,
                &sets.contrastive_classes(class, CONTRASTIVE_CLASSES),
                round.into(),
            ),
        );
        let contenders = open.into_iter().zip(cosines.iter_rows()).map(|(ranked, cosines)| {
            let score = ensemble.score(cosines);
            let logit = [0, 1]
                .map(|way| judgement.logits.row(2 * ranked.candidate + way)[relation])
                .into_iter()
                .fold(f32::MIN, f32::max);
            let merit = if relations[relation].trained { score } else { score + logit / LOGITS };
            let nearest = cosines[sets.members(class)].iter().copied().fold(0.0, f32::max);
            Contender { ranked: Ranked { score, ..ranked }, merit, nearest }
        });
        choose(contenders.filter(|contender| contender.ranked.score > 0.0).collect(), count)
    };
    (0..relations.len()).into_par_iter().map(rank_one).collect()
}

struct Contender {
    ranked: Ranked,
    merit: f32,
    /// Its highest cosine with an exemplar or with a contender that was chosen.
    nearest: f32,
}

fn choose(mut contenders: Vec<Contender>, count: usize) -> Vec<Ranked> {
    let next = || {
        contenders.retain(|contender| contender.nearest < REDUNDANT);
        let ranks: Vec<f32> = contenders
            .iter()
            .map(|contender| contender.merit - VARIETY * contender.nearest)
            .collect();
        let chosen = (!ranks.is_empty()).then(|| contenders.remove(argmax(&ranks)).ranked)?;
        contenders.iter_mut().for_each(|other| {
            other.nearest = other.nearest.max(other.ranked.vector.cosine(&chosen.vector))
        });
        Some(chosen)
    };
    std::iter::from_fn(next).take(count).collect()
}

/// The positions of those `pairs` that are far from every relation. They show
/// the fitted heads what else the corpus has.
pub fn unrelated(classifier: &Classifier, pairs: &[Pair]) -> Vec<usize> {
    let relations = classifier.relations();
    let judgement = classifier.judge(pairs, |r| {
        if relations[r].trained {
            -CLEARANCE
        } else {
            classifier.fitted_logit(
                r,
                (classifier.fitted_threshold() - UNRELATED_MARGIN).clamp(0.1, 0.45),
            )
        }
    });
    let far = |&at: &usize| {
        [2 * at, 2 * at + 1]
            .iter()
            .all(|&row| judgement.logits.row(row).iter().all(|logit| !logit.is_finite()))
    };
    (0..pairs.len()).filter(far).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::{
        Argument, Head, Member, Origin, PAIR_DIMENSIONS, Schema, Status, Survey, TrainedHeads,
    };

    /// A vector near one axis.
    fn near(axis: usize, rng: &mut Xoshiro256PlusPlus) -> PairVector {
        let values: Vec<f32> = (0..PAIR_DIMENSIONS)
            .map(|at| f32::from(at == axis) + rng.random_range(-0.04..0.04))
            .collect();
        PairVector::new(&values)
    }

    fn untrained(rng: &mut Xoshiro256PlusPlus) -> TrainedHeads {
        let statuses = vec![Head { weights: vec![0.0; PAIR_DIMENSIONS], bias: 0.0 }; 5];
        let background = (0..20).map(|_| near(2, rng)).collect();
        TrainedHeads {
            relations: BTreeMap::new(),
            statuses,
            background,
            lambda: 2.0,
            threshold: 0.5,
            calibration: Default::default(),
        }
    }

    #[test]
    fn a_close_relation_that_the_schema_lacks_is_found_as_strangers() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(4);
        let (schema, trained) = (Schema::parse("[relations.a]").unwrap(), untrained(rng));
        let seeds: Vec<_> = (0..5).map(|_| near(0, rng)).collect();
        let member = |vector| Member {
            class: Class::Relation(0),
            origin: Origin::Seed,
            status: Status::Asserted,
            vector,
        };
        let mut survey =
            Survey::new(&schema, &trained, &seeds.iter().map(member).collect::<Vec<_>>()).unwrap();
        let pair = |at: usize| {
            let (own, end) = (near(0, rng), Argument { mention: 0, kind: None });
            let vector = if at.is_multiple_of(4) {
                PairVector::mean([&own, &near(1, rng), &near(1, rng)])
            } else {
                own
            };
            Pair { subject: end, object: end, vector }
        };
        let pairs: Vec<Pair> = (0..200).map(pair).collect();
        survey.add(&pairs);
        let strangers = survey.strangers(&pairs);
        assert!(
            strangers.len() > 40 && strangers.iter().all(|at| at.is_multiple_of(4)),
            "{strangers:?}"
        );
    }

    #[test]
    fn a_set_takes_its_own_kind_and_in_its_own_direction() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let schema = Schema::parse(
            "[relations.a]\nseeds = [['x', 'y']]\n[relations.b]\nseeds = [['x', 'y']]",
        )
        .unwrap();
        let trained = untrained(rng);
        let seeds: Vec<_> =
            (0..10).map(|at| (Class::Relation(at % 2), near(at % 2, rng))).collect();
        let classifier = Classifier::fit(
            &schema,
            &trained,
            &seeds
                .iter()
                .map(|(class, vector)| Member {
                    class: *class,
                    origin: Origin::Seed,
                    status: Status::Asserted,
                    vector,
                })
                .collect::<Vec<_>>(),
            &BTreeMap::new(),
        )
        .unwrap();

        let end = Argument { mention: 0, kind: None };
        let axes = [0, 1, 2, PAIR_DIMENSIONS / 2];
        let mut vectors: Vec<_> = (0..40).map(|at| near(axes[at % 4], rng)).collect();
        vectors.extend([seeds[0].1.clone(), vectors[0].clone()]);
        let candidates: Vec<_> =
            vectors.into_iter().map(|vector| Pair { subject: end, object: end, vector }).collect();
        for (relation, ranked) in rank(&classifier, &candidates, 1, 100).into_iter().enumerate() {
            let mut taken: Vec<_> = ranked.iter().map(|ranked| ranked.candidate).collect();
            taken.sort_unstable();
            assert_eq!(
                taken,
                (0..40)
                    .filter(|at| at % 4 == relation || (relation == 0 && at % 4 == 3))
                    .collect::<Vec<_>>()
            );
            assert!(ranked.iter().all(|ranked| ranked.vector.0[relation].to_f32() > 0.8));
        }
    }
}
