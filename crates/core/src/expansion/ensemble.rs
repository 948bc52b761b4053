//! Eq. 3 to 5: how well a pair fits a class, over many samples of the exemplars.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;

use crate::{Class, ExemplarSets};

/// The T of Eq. 5, and the size of each sample, as in CGExpan.
const SAMPLINGS: usize = 18;
const SAMPLE_SIZE: usize = 3;
pub(crate) const CONTRASTIVE_CLASSES: usize = 4;

/// T samplings, each with a sample of the class and then one of each contrastive class. A sample
/// is a list of columns of [`ExemplarSets::cosines`], so one product serves them all.
pub(crate) struct Ensemble(Vec<Vec<Vec<usize>>>);

impl Ensemble {
    pub fn new(sets: &ExemplarSets, class: Class, contrastive: &[Class], seed: u64) -> Ensemble {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let classes = [&[class], contrastive].concat();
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
    pub fn score(&self, cosines: &[f32]) -> f32 {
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

    /// r in each sampling as the paper prints it: √(score · score_N), with Eq. 4 as score_N.
    pub fn printed_ranks(&self, cosines: &[f32]) -> Vec<f32> {
        let rank = |samples: &Vec<Vec<usize>>| {
            let rivals = samples[1..].iter().map(|sample| sampled_score(cosines, sample));
            let contrastive = rivals.sum::<f32>() / (samples.len() - 1).max(1) as f32;
            (sampled_score(cosines, &samples[0]).max(0.0) * contrastive.max(0.0)).sqrt()
        };
        self.0.iter().map(rank).collect()
    }
}

/// Eq. 5 as printed, for a pair that is no exemplar yet: the sum of the `own` ranks that beat
/// those of all the contrastive classes.
pub(crate) fn printed_score(own: &[f32], contrastive: &[&[f32]]) -> f32 {
    let wins = |&t: &usize| contrastive.iter().all(|rival| own[t] > rival[t]);
    (0..own.len()).filter(wins).map(|t| own[t]).sum()
}

/// Eq. 3: the mean cosine with a sample of exemplars.
fn sampled_score(cosines: &[f32], sample: &[usize]) -> f32 {
    sample.iter().map(|&column| cosines[column]).sum::<f32>() / sample.len() as f32
}

/// r, corrected: as printed, √(score · score_N) rewards likeness to the contrastive classes.
fn rank_score(score: f32, contrastive: f32) -> f32 {
    (score * (1.0 - contrastive)).max(0.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn likeness_to_a_contrastive_class_lowers_the_rank_and_as_printed_raises_it() {
        let ensemble = Ensemble(vec![vec![vec![0], vec![1], vec![2]]; SAMPLINGS]);
        assert!((ensemble.score(&[0.9, 0.6, 0.2]) - 0.6).abs() < 1e-6);
        assert!(ensemble.score(&[0.9, 0.1, 0.1]) > 0.6);
        assert_eq!(ensemble.score(&[0.5, 0.6, 0.2]), 0.0);
        assert!((ensemble.printed_ranks(&[0.9, 0.6, 0.2])[0] - 0.6).abs() < 1e-6);
        assert!(ensemble.printed_ranks(&[0.9, 0.1, 0.1])[0] < 0.6);
        assert_eq!(printed_score(&[0.5, 0.25, 0.5], &[&[0.1, 0.1, 0.6], &[0.1; 3]]), 0.75);
    }
}
