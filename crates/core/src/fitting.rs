//! Heads for relations that the model was not trained on.
//!
//! A fitted score is about 1 for a pair like the relation's exemplars, and 0 for an unrelated one.
//! The constants were chosen on relations that were left out of a model's training.

use crate::matrix::dot;
use crate::{Class, ExemplarSets, Matrix};

const RIDGE: f32 = 0.05;
/// The λ of Eq. 2.
pub(crate) const LAMBDA: f32 = 0.7;
/// The score that a fact needs, until a corpus has shown how common its relation is.
pub(crate) const THRESHOLD: f32 = 0.66;
/// The logits that one unit of score is worth.
pub(crate) const LOGITS: f32 = 6.0;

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
}
