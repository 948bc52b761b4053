//! Makes the pair vector that is stored.
//!
//! The pair network keeps only what its training relations need, and is poor at new ones. So each
//! half of the stored vector has a few values from which the trained heads get their logits, and
//! the rest are the principal components of the encoder's states for that half's subject.

use factloom_core::{Matrix, PAIR_DIMENSIONS, PairVector};

use crate::encoder::States;
use crate::encoder::kernels::sum;
use crate::error::{Error, Result};
use crate::heads::PairLayout;
use crate::parameters::Parameters;

const HALF: usize = PAIR_DIMENSIONS / 2;
/// The trained part is scaled down to about a tenth of the vector's squared length.
const TRAINED_SCALE: f32 = 0.316;
/// Each component is divided by its deviation to this power; 1 would whiten them.
const WHITENING: f32 = 0.7;

const BASIS: &str = "vector.basis";
const PROJECTION: &str = "vector.projection";
const SHIFT: &str = "vector.shift";

pub(crate) struct Condenser {
    /// Orthonormal rows that span the heads' weights.
    basis: Matrix,
    projection: Matrix,
    shift: Matrix,
}

impl Condenser {
    /// `heads` has a row of weights for each head, and `mentions` is a sample of [`mention_states`].
    pub fn fit(heads: &Matrix, mut mentions: Matrix) -> Condenser {
        let (basis, _) = principal_axes(heads, heads.rows);
        let count = mentions.rows.max(1) as f32;
        let means: Vec<f32> = mentions.column_sums().iter().map(|total| total / count).collect();
        let mut deviations = vec![1e-4; mentions.cols];
        for row in mentions.iter_rows() {
            deviations
                .iter_mut()
                .zip(row.iter().zip(&means))
                .for_each(|(square, (x, mean))| *square += (x - mean).powi(2) / count);
        }
        deviations.iter_mut().for_each(|square| *square = square.sqrt());
        for row in mentions.iter_rows_mut() {
            row.iter_mut()
                .zip(means.iter().zip(&deviations))
                .for_each(|(x, (mean, deviation))| *x = (*x - mean) / deviation);
        }
        let (mut axes, spreads) = principal_axes(&mentions, HALF - basis.rows);
        for (axis, spread) in axes.iter_rows_mut().zip(spreads) {
            let gain = (spread / count).max(0.1).powf(-WHITENING / 2.0);
            axis.iter_mut().zip(&deviations).for_each(|(x, deviation)| *x *= gain / deviation);
        }
        let against_means = Matrix::new(1, means.len(), means.iter().map(|mean| -mean).collect());
        Condenser {
            basis,
            shift: Matrix::product(against_means.view(), axes.transposed()),
            projection: axes.transposed().into(),
        }
    }

    pub fn read(parameters: &Parameters, hidden: usize) -> Result<Condenser> {
        let trained = parameters.get(BASIS)?.rows;
        let rest = HALF
            .checked_sub(trained)
            .ok_or_else(|| Error::Damaged(format!("{BASIS} is too large")))?;
        let shaped = |name, rows, cols| parameters.shaped(name, rows, cols).cloned();
        Ok(Condenser {
            basis: shaped(BASIS, trained, PAIR_DIMENSIONS)?,
            projection: shaped(PROJECTION, 2 * hidden, rest)?,
            shift: shaped(SHIFT, 1, rest)?,
        })
    }

    pub fn write(self, parameters: &mut Parameters) {
        parameters.0.extend(
            [(BASIS, self.basis), (PROJECTION, self.projection), (SHIFT, self.shift)]
                .map(|(name, matrix)| (name.into(), matrix)),
        );
    }

    /// The weights that give, from a stored vector, what `heads` give from the pair network's.
    pub fn translate(&self, heads: &Matrix) -> Matrix {
        let mut weights = Matrix::zeros(heads.rows, PAIR_DIMENSIONS);
        for (row, along) in weights
            .iter_rows_mut()
            .zip(Matrix::product(heads.view(), self.basis.transposed()).iter_rows())
        {
            row.iter_mut().zip(along).for_each(|(weight, x)| *weight = x / TRAINED_SCALE);
        }
        weights
    }

    /// The principal components of some [`mention_states`].
    pub fn components(&self, mentions: &Matrix) -> Matrix {
        Matrix::affine(mentions.view(), self.projection.view(), &self.shift.data)
    }

    /// `learnt` has the pair network's vector for each of `pairs`, which are rows of `components`.
    pub fn vectors(
        &self,
        mut learnt: Matrix,
        components: &Matrix,
        pairs: &[[u32; 2]],
    ) -> Vec<PairVector> {
        let forward = Matrix::product(learnt.view(), self.basis.transposed());
        learnt.iter_rows_mut().for_each(|row| row.rotate_left(HALF));
        let backward = Matrix::product(learnt.view(), self.basis.transposed());

        let vector = |(at, ends): (usize, &[u32; 2])| {
            let (trained, general) =
                ([forward.row(at), backward.row(at)], ends.map(|end| components.row(end as usize)));
            let square = |parts: [&[f32]; 2]| {
                parts.map(|part| sum(part.iter().map(|x| x * x))).iter().sum::<f32>()
            };
            // The components fill the vector up to length 1, so the heads' part is never rescaled.
            let fill = ((1.0 - TRAINED_SCALE.powi(2) * square(trained))
                / square(general).max(1e-12))
            .sqrt();
            let half = |way: usize| {
                trained[way]
                    .iter()
                    .map(|x| x * TRAINED_SCALE)
                    .chain(general[way].iter().map(move |x| x * fill))
            };
            PairVector::new(&half(0).chain(half(1)).collect::<Vec<_>>())
        };
        pairs.iter().enumerate().map(vector).collect()
    }
}

/// For each mention, the mean over its tokens of the last layer, then of the one before it.
pub(crate) fn mention_states(states: &States, layout: &PairLayout) -> Matrix {
    let mut data = Vec::new();
    for rows in layout.mentions() {
        for layer in [&states.last, &states.before_last] {
            data.extend(
                layer
                    .select(rows.clone())
                    .column_sums()
                    .iter()
                    .map(|total| total / rows.len() as f32),
            );
        }
    }
    Matrix::new(data.len() / (2 * states.last.cols), 2 * states.last.cols, data)
}

/// Vectors that are the same in both directions: each row along the principal axes of the first
/// `sample` rows, which keeps their cosines as well as so few values can.
pub(crate) fn undirected(rows: &Matrix, sample: usize) -> Vec<PairVector> {
    if rows.rows == 0 {
        return Vec::new();
    }
    let (axes, _) = principal_axes(&rows.select(0..sample.min(rows.rows)), HALF);
    let halves = Matrix::product(rows.view(), axes.transposed());
    halves.iter_rows().map(|half| PairVector::new(&half.repeat(2))).collect()
}

/// The `count` directions along which `rows` are longest, as orthonormal rows, with the sum of
/// squares along each. It is orthogonal iteration, from a fixed start.
fn principal_axes(rows: &Matrix, count: usize) -> (Matrix, Vec<f32>) {
    let gram = Matrix::product(rows.transposed(), rows.view());
    let start = (0..count * rows.cols).map(|at| ((at * at % 65_521) as f32).sin());
    let (mut axes, mut spreads) =
        (Matrix::new(count, rows.cols, start.collect()), vec![0.0; count]);
    for _ in 0..40 {
        let mut next = Matrix::product(axes.view(), gram.view());
        // This keeps the axes apart where there are fewer rows than axes.
        next.add_scaled(&axes, 1e-4 * spreads[0]);
        axes = next;
        for (at, spread) in spreads.iter_mut().enumerate() {
            let (earlier, rest) = axes.data.split_at_mut(at * rows.cols);
            let axis = &mut rest[..rows.cols];
            for other in earlier.chunks_exact(rows.cols) {
                let along = sum(axis.iter().zip(other).map(|(x, y)| x * y));
                axis.iter_mut().zip(other).for_each(|(x, y)| *x -= along * y);
            }
            *spread = sum(axis.iter().map(|x| x * x)).sqrt().max(1e-12);
            axis.iter_mut().for_each(|x| *x /= *spread);
        }
    }
    (axes, spreads)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn the_heads_get_the_same_logits_from_the_stored_vector_in_both_directions() {
        let (mut random, rng) = (Parameters::default(), &mut Xoshiro256PlusPlus::seed_from_u64(2));
        for (name, rows, cols) in
            [("heads", 7, PAIR_DIMENSIONS), ("mentions", 30, 400), ("pair", 1, PAIR_DIMENSIONS)]
        {
            random.insert_random(name, rows, cols, rng);
        }
        let (heads, mentions) = (&random.0["heads"], &random.0["mentions"]);
        let (condenser, learnt) =
            (Condenser::fit(heads, mentions.clone()), PairVector::new(&random.0["pair"].data));
        let components = condenser.components(mentions);
        let stored =
            condenser.vectors(PairVector::stack([&learnt]), &components, &[[0, 1]]).remove(0);

        let logits = |vector: &PairVector, heads: &Matrix| {
            Matrix::product(
                PairVector::stack([vector, &vector.reversed()]).view(),
                heads.transposed(),
            )
        };
        let (expected, found) =
            (logits(&learnt, heads), logits(&stored, &condenser.translate(heads)));
        assert!(
            expected.data.iter().zip(&found.data).all(|(a, b)| (a - b).abs() < 1e-3),
            "{expected:?} {found:?}"
        );
    }
}
