//! Fits a head to exemplars, for a relation that the model was not trained on.

use crate::matrix::sigmoid;
use crate::{Class, ExemplarSets, Head, Matrix};

const STEPS: usize = 300;
const RATE: f32 = 4.0;
const MOMENTUM: f32 = 0.9;
const WEIGHT_DECAY: f32 = 1e-3;
/// The share of the loss that the class's own exemplars carry. It is below a half because most
/// pairs in real text have no relation.
const POSITIVE_SHARE: f32 = 0.2;

/// Logistic regression of one class against all the others, by full-batch gradient descent, so
/// that the same exemplars always give the same head.
pub(crate) fn fit_head(sets: &ExemplarSets, class: Class) -> Head {
    let (vectors, positives) = (sets.vectors(), sets.members(class));
    if positives.is_empty() {
        return Head { weights: vec![0.0; vectors.cols], bias: f32::NEG_INFINITY };
    }
    let positive = POSITIVE_SHARE / positives.len() as f32;
    let negative = (1.0 - POSITIVE_SHARE) / (vectors.rows - positives.len()).max(1) as f32;
    let mut weights = Matrix::zeros(1, vectors.cols);
    let mut velocity = weights.clone();
    let (mut bias, mut bias_velocity) = (0.0, 0.0);
    for _ in 0..STEPS {
        let mut errors = Matrix::product(weights.view(), vectors.transposed());
        for (row, error) in errors.data.iter_mut().enumerate() {
            let p = sigmoid(*error + bias);
            *error = if positives.contains(&row) { positive * (p - 1.0) } else { negative * p };
        }
        let mut gradient = Matrix::product(errors.view(), vectors.view());
        gradient.add_scaled(&weights, WEIGHT_DECAY);
        gradient.add_scaled(&velocity, MOMENTUM);
        velocity = gradient;
        bias_velocity = MOMENTUM * bias_velocity + errors.data.iter().sum::<f32>();
        weights.add_scaled(&velocity, -RATE);
        bias -= RATE * bias_velocity;
    }
    Head { weights: weights.data, bias }
}
