//! Heads and thresholds for relations that the model was not trained on.
//!
//! A fitted score is about 1 for a pair like the relation's exemplars, and 0 for an unrelated one.
//! The constants were chosen on relations that were left out of a model's training.

use crate::matrix::{dot, sigmoid};
use crate::{Class, ExemplarSets, Matrix};

const RIDGE: f32 = 0.05;
/// The λ of Eq. 2.
pub(crate) const LAMBDA: f32 = 0.7;
/// The score that a fact needs, until a corpus has shown how common its relation is.
pub(crate) const THRESHOLD: f32 = 0.66;
/// The logits that one unit of score is worth.
pub(crate) const LOGITS: f32 = 6.0;
/// No threshold is lower.
pub(crate) const FLOOR: f32 = 0.3;
/// The median and the deviation of the scores of pairs that have the relation.
const TRUE_MEDIAN: f32 = 0.8;
const TRUE_DEVIATION: f32 = 0.28;

/// Ridge regression of each of `classes` against all the sets, scaled so that the class's mean
/// scores 1. A class with no exemplars gets zeros.
pub(crate) fn fit_heads(sets: &ExemplarSets, classes: &[Class]) -> Vec<Vec<f32>> {
    if classes.is_empty() {
        return Vec::new();
    }
    let weighted = |class: Class| {
        let mut rows = sets.vectors().select(sets.members(class));
        for (row, weight) in rows.iter_rows_mut().zip(&sets.weights()[sets.members(class)]) {
            row.iter_mut().for_each(|x| *x *= weight);
        }
        rows
    };
    let add = |gram: &mut Matrix, class: Class| {
        gram.add_product(
            weighted(class).transposed(),
            sets.vectors().select(sets.members(class)).view(),
        )
    };
    let mut shared = Matrix::zeros(sets.vectors().cols, sets.vectors().cols);
    shared.data.iter_mut().step_by(shared.cols + 1).for_each(|x| *x = RIDGE);
    sets.classes()
        .filter(|class| !matches!(class, Class::Rejected(_)))
        .for_each(|class| add(&mut shared, class));
    let head = |&class: &Class| {
        let (mut gram, mean) = (shared.clone(), weighted(class).column_sums());
        sets.classes()
            .filter(|other| matches!(other, Class::Rejected(_)) && other.rivals(class))
            .for_each(|own| add(&mut gram, own));
        let weights = solve(gram, mean.clone());
        let of_mean = dot(&weights, &mean).max(f32::MIN_POSITIVE);
        weights.iter().map(|weight| weight / of_mean).collect()
    };
    classes.iter().map(head).collect()
}

/// Solves `matrix · x = values` for a positive definite matrix, by Cholesky's method.
fn solve(mut matrix: Matrix, mut values: Vec<f32>) -> Vec<f32> {
    for i in 0..matrix.rows {
        for j in 0..=i {
            let rest = matrix.row(i)[j] - dot(&matrix.row(i)[..j], &matrix.row(j)[..j]);
            matrix.row_mut(i)[j] = if i == j { rest.sqrt() } else { rest / matrix.row(j)[j] };
        }
        values[i] = (values[i] - dot(&matrix.row(i)[..i], &values[..i])) / matrix.row(i)[i];
    }
    for i in (0..matrix.rows).rev() {
        let (earlier, own) = values.split_at_mut(i);
        own[0] /= matrix.row(i)[i];
        earlier.iter_mut().zip(matrix.row(i)).for_each(|(value, factor)| *value -= factor * own[0]);
    }
    values
}

/// Each fitted relation's threshold, from its scores above [`FLOOR`] and the number of pairs in
/// the corpus that its types allow.
pub fn calibrate(relations: &[(Vec<f32>, usize)]) -> Vec<f32> {
    let sure =
        relations.iter().flat_map(|(scores, _)| scores).filter(|&&score| score > TRUE_MEDIAN);
    let explained = (2.0 * sure.count() as f32).max(1.0);
    let threshold = |(scores, pairs): &(Vec<f32>, usize)| {
        // Wrong facts come from the pairs that no relation explains. News has mostly such pairs.
        let for_the_rest = (0.3 + 0.22 * (*pairs as f32 / explained).ln()).min(1.0);
        threshold(scores, *pairs).max(for_the_rest)
    };
    relations.iter().map(threshold).collect()
}

/// The threshold with the best expected F1.
///
/// It needs no labels. Nearly all pairs above the true median are right, and they are half of all
/// the right ones; the usual spread then says how many of those each threshold keeps.
fn threshold(scores: &[f32], pairs: usize) -> f32 {
    /// With fewer sure pairs than this, the estimate is noise.
    const ENOUGH: f32 = 5.0;
    let above = |threshold: f32| scores.iter().filter(|&&score| score > threshold).count() as f32;
    let right = 2.0 * above(TRUE_MEDIAN);
    let expected_f1 = |threshold: f32| {
        // The logistic curve stands in for the normal one.
        let kept = right * sigmoid(1.702 * (TRUE_MEDIAN - threshold) / TRUE_DEVIATION);
        (threshold, kept.min(above(threshold)) / (above(threshold) + right + 1.0))
    };
    let best = (0..=40)
        .map(|step| expected_f1(FLOOR + 0.02 * step as f32))
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let best = best.filter(|_| right > 0.0).map_or(THRESHOLD, |(threshold, _)| threshold);
    // The rarer the relation, the more of even its high scores are chance.
    let for_rarity = (0.15 + 0.125 * (pairs as f32 / right.max(1.0)).ln()).min(0.85);
    best.max(for_rarity).max(if right < 2.0 * ENOUGH { THRESHOLD } else { FLOOR })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_is_solved() {
        let found = solve(
            Matrix::new(3, 3, vec![4.0, 2.0, 0.0, 2.0, 5.0, 1.0, 0.0, 1.0, 3.0]),
            vec![0.0, -5.0, 7.0],
        );
        assert!(found.iter().zip([1.0, -2.0, 3.0]).all(|(x, y)| (x - y).abs() < 1e-5), "{found:?}");
    }

    #[test]
    fn the_threshold_rises_with_doubtful_pairs_and_with_rarity() {
        let even = |count: usize, low: f32, high: f32| {
            (0..count).map(move |at| low + (high - low) * at as f32 / count as f32)
        };
        let with = |doubtful| {
            threshold(
                &even(200, 0.45, 1.3).chain(even(doubtful, FLOOR, 0.8)).collect::<Vec<_>>(),
                1000,
            )
        };
        assert!(with(0) < 0.5 && with(5000) > 0.75, "{} {}", with(0), with(5000));
        assert_eq!(threshold(&[], 10), THRESHOLD);
        let own = (even(200, 0.45, 1.3).collect::<Vec<_>>(), 2000);
        assert!(threshold(&own.0, 50_000) > 0.75);
        assert!(calibrate(&vec![own.clone(); 6])[0] < 0.5 && calibrate(&[own])[0] > 0.75);
    }
}
