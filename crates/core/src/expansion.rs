//! Co-set expansion: ranks candidates for each exemplar set against its contrastive classes.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;
use rayon::prelude::*;

use crate::{Class, Classifier, ExemplarSets, Pair, PairVector, Prediction};

/// The T of Eq. 5, and the size of each sample, as in CGExpan.
const SAMPLINGS: usize = 18;
const SAMPLE_SIZE: usize = 3;
const CONTRASTIVE_CLASSES: usize = 4;
/// A wrong exemplar draws in more, so a candidate must be well clear of the threshold.
const CONFIDENCE: f32 = 0.9;
/// A pair as close as this to an exemplar adds nothing to its set.
const REDUNDANT: f32 = 0.985;

#[derive(Clone, Copy, Debug)]
pub struct Ranked {
    /// Its position among the candidates.
    pub candidate: usize,
    pub prediction: Prediction,
    /// S of Eq. 5, divided by the number of samplings.
    pub score: f32,
}

/// For each relation, up to `count` of the directed `candidates`, the best first.
pub fn rank(
    classifier: &Classifier,
    candidates: &[Pair],
    round: u32,
    count: usize,
) -> Vec<Vec<Ranked>> {
    let sets = classifier.sets();
    let (confidences, statuses) = classifier.judge(candidates, CONFIDENCE);
    let rank_one = |relation: usize| {
        let class = Class::Relation(relation);
        let confidence = |at: usize| confidences.row(at)[relation];
        let open: Vec<usize> =
            (0..candidates.len()).filter(|&at| confidence(at) >= CONFIDENCE).collect();
        if open.is_empty() || sets.members(class).is_empty() {
            return Vec::new();
        }
        let vectors = PairVector::stack(open.iter().map(|&at| &candidates[at].vector));
        let (cosines, ensemble) = (sets.cosines(&vectors), Ensemble::new(sets, class, round));
        let is_new = |row: usize| {
            cosines.row(row)[sets.members(class)].iter().all(|&cosine| cosine < REDUNDANT)
        };
        let scored = (0..open.len())
            .filter(|&row| is_new(row))
            .map(|row| (row, ensemble.score(cosines.row(row))));
        let mut scored: Vec<(usize, f32)> = scored.filter(|&(_, score)| score > 0.0).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));

        let cosine = |a: usize, b: usize| {
            vectors.row(a).iter().zip(vectors.row(b)).map(|(x, y)| x * y).sum::<f32>()
        };
        let mut chosen: Vec<(usize, f32)> = Vec::new();
        for (row, score) in scored {
            if chosen.len() < count
                && chosen.iter().all(|&(other, _)| cosine(row, other) < REDUNDANT)
            {
                chosen.push((row, score));
            }
        }
        let ranked = |(row, score): (usize, f32)| {
            let (candidate, Pair { subject, object, .. }) = (open[row], &candidates[open[row]]);
            let (confidence, status) = (confidence(candidate), statuses[candidate]);
            Ranked {
                candidate,
                prediction: Prediction {
                    subject: *subject,
                    object: *object,
                    relation,
                    confidence,
                    status,
                },
                score,
            }
        };
        chosen.into_iter().map(ranked).collect()
    };
    (0..confidences.cols).into_par_iter().map(rank_one).collect()
}

/// T samplings, each with a sample of the class and then one of each contrastive class. A sample
/// is a list of columns of [`ExemplarSets::cosines`], so one product serves them all.
struct Ensemble(Vec<Vec<Vec<usize>>>);

impl Ensemble {
    fn new(sets: &ExemplarSets, class: Class, round: u32) -> Ensemble {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(round.into());
        let classes = [vec![class], sets.contrastive_classes(class, CONTRASTIVE_CLASSES)].concat();
        let mut sample = |class: Class| {
            let members = sets.members(class);
            index::sample(rng, members.len(), SAMPLE_SIZE.min(members.len()))
                .iter()
                .map(|at| members.start + at)
                .collect()
        };
        Ensemble(
            (0..SAMPLINGS).map(|_| classes.iter().map(|&class| sample(class)).collect()).collect(),
        )
    }

    /// Eq. 5: the mean of r over the samplings, where one that a contrastive class wins counts
    /// as 0. A pair that loses most of them is vetoed.
    fn score(&self, cosines: &[f32]) -> f32 {
        let won = self.0.iter().filter_map(|samples| {
            let score = sampled_score(cosines, &samples[0]);
            let rival = samples[1..]
                .iter()
                .map(|sample| sampled_score(cosines, sample))
                .fold(0.0, f32::max);
            (score > rival).then(|| rank_score(score, rival))
        });
        let (wins, total) = won.fold((0, 0.0), |(wins, total), r| (wins + 1, total + r));
        if 2 * wins > SAMPLINGS { total / SAMPLINGS as f32 } else { 0.0 }
    }
}

/// Eq. 3: the mean cosine with a sample of exemplars.
fn sampled_score(cosines: &[f32], sample: &[usize]) -> f32 {
    sample.iter().map(|&column| cosines[column]).sum::<f32>() / sample.len() as f32
}

/// Eq. 4, corrected: as printed, √(score · score_N) rewards likeness to the contrastive classes.
fn rank_score(score: f32, contrastive: f32) -> f32 {
    (score * (1.0 - contrastive)).max(0.0).sqrt()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::RngExt;

    use super::*;
    use crate::{Argument, Head, PAIR_DIMENSIONS, Schema, TrainedHeads};

    /// A vector near one axis.
    fn near(axis: usize, rng: &mut Xoshiro256PlusPlus) -> PairVector {
        let values: Vec<f32> = (0..PAIR_DIMENSIONS)
            .map(|at| f32::from(at == axis) + rng.random_range(-0.04..0.04))
            .collect();
        PairVector::new(&values)
    }

    #[test]
    fn a_set_takes_its_own_kind_and_neither_its_reverse_nor_its_rivals() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
        let schema = Schema::parse(
            "[relations.a]\nseeds = [['x', 'y']]\n[relations.b]\nseeds = [['x', 'y']]",
        )
        .unwrap();
        let statuses = vec![Head { weights: vec![0.0; PAIR_DIMENSIONS], bias: 0.0 }; 5];
        let background = (0..20).map(|_| near(2, rng)).collect();
        let trained = TrainedHeads {
            relations: BTreeMap::new(),
            statuses,
            background,
            lambda: 2.0,
            threshold: 0.5,
        };
        let seeds: Vec<_> =
            (0..10).map(|at| (Class::Relation(at % 2), near(at % 2, rng))).collect();
        let classifier = Classifier::fit(
            &schema,
            &trained,
            seeds.iter().map(|(class, vector)| (*class, vector)),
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
            assert_eq!(taken, (relation..40).step_by(4).collect::<Vec<_>>());
            assert!(ranked.is_sorted_by(|a, b| a.score >= b.score));
        }
    }

    #[test]
    fn likeness_to_a_contrastive_class_lowers_the_rank() {
        assert!(rank_score(0.8, 0.1) > rank_score(0.8, 0.6));
        assert!((rank_score(0.9, 0.6) - 0.6).abs() < 1e-6);
    }
}
