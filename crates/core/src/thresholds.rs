//! Thresholds for fitted relations, from how they score on a corpus. No labels are needed.
//!
//! The constants were chosen on Re-DocRED's relations, also joined into broad ones.

use rayon::prelude::*;

use crate::expansion::clusters::Clusters;
use crate::fitting::THRESHOLD;
use crate::matrix::sigmoid;
use crate::{
    Class, Classifier, Member, MissingHead, Origin, Pair, PairVector, Schema, Thresholds,
    TrainedHeads,
};

/// No threshold is lower.
pub(crate) const FLOOR: f32 = 0.2;
/// The median and the deviation of the scores of pairs that have a usual relation.
const TRUE_MEDIAN: f32 = 0.8;
const TRUE_DEVIATION: f32 = 0.36;
/// That median counts for as many examples as this, beside a relation's own.
const PRIOR_EXAMPLES: f32 = 3.3;
const FOLDS: usize = 5;

/// Gathers the scores of a corpus's pairs.
pub struct Survey {
    classifier: Classifier,
    tallies: Vec<Tally>,
    /// The fitted relations' exemplars that people gave.
    examples: Vec<PairVector>,
}

#[derive(Clone)]
struct Tally {
    /// Those above [`FLOOR`].
    scores: Vec<f32>,
    /// How many pairs the relation's types allow.
    pairs: usize,
    /// What a pair that has the relation usually scores.
    median: f32,
}

impl Survey {
    /// A broad relation's facts score far below its few examples. Leaving out each of those in
    /// turn shows by how much.
    pub fn new(
        schema: &Schema,
        trained: &TrainedHeads,
        exemplars: &[Member],
    ) -> Result<Survey, MissingHead> {
        let mut given = vec![0; schema.relations.len()];
        let fold = |member: &Member| match member.class {
            Class::Relation(r)
                if member.origin != Origin::Expanded && !schema.relations[r].trained =>
            {
                given[r] += 1;
                Some((r, given[r] % FOLDS))
            }
            _ => None,
        };
        let folds: Vec<Option<(usize, usize)>> = exemplars.iter().map(fold).collect();
        let mut left_out = vec![Vec::new(); given.len()];
        for nth in 0..FOLDS {
            let is_out =
                |fold: &Option<(usize, usize)>| fold.filter(|&(r, own)| own == nth && given[r] > 1);
            let kept = exemplars.iter().zip(&folds).filter(|(_, fold)| is_out(fold).is_none());
            let kept: Vec<Member> = kept.map(|(member, _)| *member).collect();
            let without = Classifier::fit(schema, trained, &kept, &Thresholds::new())?;
            for (member, (r, _)) in
                exemplars.iter().zip(&folds).filter_map(|(own, fold)| Some((own, is_out(fold)?)))
            {
                left_out[r].push(without.fitted_score(member.vector, r));
            }
        }
        let tally = |own: Vec<f32>| {
            let median = (own.iter().sum::<f32>() + PRIOR_EXAMPLES * TRUE_MEDIAN)
                / (own.len() as f32 + PRIOR_EXAMPLES);
            Tally { scores: Vec::new(), pairs: 0, median: median.clamp(0.35, 1.0) }
        };
        let classifier = Classifier::fit(schema, trained, exemplars, &Thresholds::new())?;
        let examples = exemplars.iter().zip(&folds).filter(|own| own.1.is_some());
        let examples = examples.map(|(member, _)| member.vector.clone()).collect();
        Ok(Survey { classifier, examples, tallies: left_out.into_iter().map(tally).collect() })
    }

    pub fn add(&mut self, pairs: &[Pair]) {
        for (tally, relation) in
            self.tallies.iter_mut().zip(self.classifier.relations()).filter(|(_, own)| !own.trained)
        {
            tally.pairs += pairs.iter().filter(|pair| relation.admits_either_way(pair)).count();
        }
        let scores =
            pairs.par_chunks(256).flat_map_iter(|pairs| self.classifier.fitted_scores(pairs));
        for (relation, score) in scores.collect::<Vec<_>>() {
            self.tallies[relation].scores.push(score);
        }
    }

    /// The positions of those of a random `sample` that seem to have a relation that the schema
    /// lacks: they form a cluster that holds no example and scores below true pairs. Low thresholds
    /// would let such a relation pass for its neighbour. High ones do not, and then there are none.
    pub fn strangers(&self, sample: &[Pair]) -> Vec<usize> {
        const CLUSTERS: usize = 12;
        const SHORTFALL: f32 = 0.1;
        let thresholds = self.thresholds();
        if sample.len() < 10 * CLUSTERS
            || thresholds.values().sum::<f32>() > 0.5 * thresholds.len() as f32
        {
            return Vec::new();
        }
        let lead = |pair: &Pair| {
            let best = self.classifier.fitted_scores(std::slice::from_ref(pair)).pop();
            best.map_or(-TRUE_MEDIAN, |(r, score)| score - self.tallies[r].median)
        };
        let leads: Vec<f32> = sample.par_iter().map(lead).collect();
        let vectors: Vec<&PairVector> = sample.iter().map(|pair| &pair.vector).collect();
        let clusters = Clusters::new(&vectors, CLUSTERS);
        let (found, known) =
            (clusters.nearest(&vectors), clusters.nearest(&Vec::from_iter(&self.examples)));
        let strange = |cluster: usize| {
            let mut own: Vec<usize> =
                (0..sample.len()).filter(|&at| found[at].0 == cluster).collect();
            let mean = own.iter().map(|&at| leads[at]).sum::<f32>() / own.len() as f32;
            let apart = 30 * own.len() >= sample.len() && known.iter().all(|own| own.0 != cluster);
            own.retain(|&at| apart && mean < -SHORTFALL && leads[at] < SHORTFALL);
            own
        };
        (0..CLUSTERS).flat_map(strange).collect()
    }

    pub fn thresholds(&self) -> Thresholds {
        let explained: f32 = self.tallies.iter().map(Tally::right).sum();
        let all = self.classifier.relations().iter().zip(&self.tallies);
        all.filter(|(own, _)| !own.trained)
            .map(|(own, tally)| (own.name.clone(), tally.threshold(explained)))
            .collect()
    }
}

impl Tally {
    fn above(&self, threshold: f32) -> f32 {
        self.scores.iter().filter(|&&score| score > threshold).count() as f32
    }

    /// Nearly all pairs above the true median are right, and they are half of all the right ones.
    fn right(&self) -> f32 {
        2.0 * self.above(self.median)
    }

    /// The threshold with the best expected F1. `explained` is how many pairs have any fitted
    /// relation.
    fn threshold(&self, explained: f32) -> f32 {
        /// With fewer right pairs than this, the estimate is noise.
        const ENOUGH: f32 = 10.0;
        let right = self.right();
        let expected_f1 = |threshold: f32| {
            // The logistic curve stands in for the normal one.
            let kept = right * sigmoid(1.702 * (self.median - threshold) / TRUE_DEVIATION);
            (threshold, kept.min(self.above(threshold)) / (self.above(threshold) + right + 1.0))
        };
        let best = (0..=45)
            .rev()
            .map(|step| expected_f1(FLOOR + 0.02 * step as f32))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let best = best.filter(|_| right > 0.0).map_or(THRESHOLD, |(threshold, _)| threshold);
        // The rarer the relation, and the more pairs no relation explains, as in news, the more of
        // even its high scores are chance.
        let rarity = |count: f32| (self.pairs as f32 / count.max(1.0)).ln();
        let floor = (0.125 * rarity(right) - 0.1).max(0.18 + 0.28 * rarity(explained)).min(1.0);
        best.max(floor).max(if right < ENOUGH { THRESHOLD } else { FLOOR })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_threshold_rises_with_doubtful_pairs_and_rarity_and_falls_for_a_broad_relation() {
        let even = |count: usize, low: f32, high: f32| {
            (0..count).map(move |at| low + (high - low) * at as f32 / count as f32)
        };
        let with = |doubtful, median, explained| {
            let scores = even(200, 0.45, 1.3).chain(even(doubtful, FLOOR, 0.8)).collect();
            Tally { scores, pairs: 6000, median }.threshold(explained)
        };
        assert!(
            with(0, 0.8, 6000.0) < 0.5
                && with(5000, 0.8, 6000.0) > 0.75
                && with(0, 0.8, 200.0) > 0.9
        );
        assert!(with(500, 0.5, 6000.0) < with(500, 0.8, 6000.0) - 0.1);
        assert_eq!(Tally { scores: Vec::new(), pairs: 2, median: 0.8 }.threshold(0.0), THRESHOLD);
    }
}
