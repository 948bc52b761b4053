//! Linear maps that are fitted to a sample: principal components, and whitening.

use std::collections::BTreeMap;

use factloom_core::Matrix;
use factloom_core::matrix::dot;

use crate::error::Result;
use crate::parameters::Parameters;

/// A row becomes `row · weights + shift`.
pub(super) struct Projection {
    pub weights: Matrix,
    shift: Matrix,
}

impl Projection {
    /// Takes away the sample's mean, and with `scaled` divides by its deviations.
    pub fn standardising(sample: &Matrix, scaled: bool) -> Projection {
        let count = sample.rows.max(1) as f32;
        let mut own = Projection {
            weights: Matrix::zeros(sample.cols, sample.cols),
            shift: Matrix::zeros(1, sample.cols),
        };
        for (at, total) in sample.column_sums().into_iter().enumerate() {
            let square: f32 = sample.iter_rows().map(|row| (row[at] - total / count).powi(2)).sum();
            let gain = if scaled { (square / count + 1e-4).powf(-0.5) } else { 1.0 };
            (own.weights.row_mut(at)[at], own.shift.data[at]) = (gain, -gain * total / count);
        }
        own
    }

    /// Goes on to the sample's first `count` principal components, each divided by its deviation
    /// to the power `whitening`.
    pub fn components(self, sample: &Matrix, count: usize, whitening: f32) -> Projection {
        let (axes, spreads) = principal_axes(&self.apply(sample), count);
        // Where the sample has fewer directions than this, the rest must not be blown up.
        let floor = 1e-3 * spreads.first().unwrap_or(&0.0);
        self.then(axes, spreads.iter().map(|spread| spread.max(floor).powf(-whitening / 2.0)))
    }

    /// Goes on to shrink the directions in which the rows of one class differ, such as how a name
    /// is spelled (Hatch et al. 2006). What tells classes apart then counts for more.
    pub fn within_classes(self, sample: &Matrix, classes: &[usize]) -> Projection {
        const SHRINKAGE: f32 = 0.3;
        let mut rows = self.apply(sample);
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        (0..).zip(classes).for_each(|(row, &class)| members.entry(class).or_default().push(row));
        for own in members.values() {
            let sums = rows.select(own.iter().copied()).column_sums();
            for &row in own {
                rows.row_mut(row)
                    .iter_mut()
                    .zip(&sums)
                    .for_each(|(x, sum)| *x -= sum / own.len() as f32);
            }
        }
        let (axes, spreads) = principal_axes(&rows, rows.cols);
        let mean = spreads.iter().sum::<f32>() / spreads.len() as f32;
        self.then(axes, spreads.iter().map(|spread| (spread / mean + SHRINKAGE).powf(-0.5)))
    }

    /// Goes on to take away all that lies along the orthonormal rows of `basis`.
    pub fn without(self, basis: &Matrix) -> Projection {
        let mut rest = Matrix::product(basis.transposed(), basis.view());
        rest.data.iter_mut().step_by(basis.cols + 1).for_each(|x| *x -= 1.0);
        self.then(rest, std::iter::repeat(-1.0))
    }

    fn then(self, mut axes: Matrix, gains: impl Iterator<Item = f32>) -> Projection {
        axes.iter_rows_mut()
            .zip(gains)
            .for_each(|(axis, gain)| axis.iter_mut().for_each(|x| *x *= gain));
        let [weights, shift] =
            [self.weights, self.shift].map(|own| Matrix::product(own.view(), axes.transposed()));
        Projection { weights, shift }
    }

    pub fn apply(&self, rows: &Matrix) -> Matrix {
        Matrix::affine(rows.view(), self.weights.view(), &self.shift.data)
    }

    pub fn read(parameters: &Parameters, name: &str, inputs: usize) -> Result<Projection> {
        let shift = parameters.get(&format!("{name}.shift"))?.clone();
        let weights =
            parameters.shaped(&format!("{name}.weights"), inputs, shift.data.len())?.clone();
        Ok(Projection { weights, shift })
    }

    pub fn write(self, parameters: &mut Parameters, name: &str) {
        parameters.insert(format!("{name}.weights"), self.weights);
        parameters.insert(format!("{name}.shift"), self.shift);
    }
}

/// The `count` directions along which `rows` are longest, as orthonormal rows, with the mean
/// square along each. It is orthogonal iteration, from a fixed start.
pub fn principal_axes(rows: &Matrix, count: usize) -> (Matrix, Vec<f32>) {
    let mut gram = Matrix::product(rows.transposed(), rows.view());
    // This keeps the axes apart where the rows have fewer directions than there are axes.
    let ridge =
        1e-4 * gram.data.iter().step_by(gram.cols + 1).sum::<f32>() / count.max(1) as f32 + 1e-9;
    gram.data.iter_mut().step_by(rows.cols + 1).for_each(|x| *x += ridge);
    let start = (0..count * rows.cols).map(|at| ((at * at % 65_521) as f32).sin());
    let (mut axes, mut spreads) =
        (Matrix::new(count, rows.cols, start.collect()), vec![0.0; count]);
    for _ in 0..24 {
        axes = Matrix::product(axes.view(), gram.view());
        for (at, spread) in spreads.iter_mut().enumerate() {
            let (earlier, rest) = axes.data.split_at_mut(at * rows.cols);
            let axis = &mut rest[..rows.cols];
            for other in earlier.chunks_exact(rows.cols) {
                let along = dot(axis, other);
                axis.iter_mut().zip(other).for_each(|(x, y)| *x -= along * y);
            }
            let length = dot(axis, axis).sqrt().max(1e-20);
            axis.iter_mut().for_each(|x| *x /= length);
            *spread = length / rows.rows.max(1) as f32;
        }
    }
    (axes, spreads)
}
