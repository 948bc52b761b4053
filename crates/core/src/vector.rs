//! The vector that stands for a pair of mentions.

use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::Matrix;
use crate::matrix::dot;

pub const PAIR_DIMENSIONS: usize = 352;

/// A unit vector for an ordered pair. Its halves swap for the reverse pair, so one stored row
/// serves both directions.
#[derive(Clone, Debug, PartialEq)]
pub struct PairVector(pub [f16; PAIR_DIMENSIONS]);

impl PairVector {
    /// The direction of `values`, which must have [`PAIR_DIMENSIONS`] entries.
    pub fn new(values: &[f32]) -> PairVector {
        let length = values.iter().map(|x| x * x).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        let unit: [f32; PAIR_DIMENSIONS] = std::array::from_fn(|i| values[i] / length);
        let mut vector = [f16::ZERO; PAIR_DIMENSIONS];
        vector.convert_from_f32_slice(&unit);
        PairVector(vector)
    }

    /// The direction of the vectors' sum.
    pub fn mean<'a>(vectors: impl IntoIterator<Item = &'a PairVector>) -> PairVector {
        PairVector::new(&PairVector::stack(vectors).column_sums())
    }

    pub fn cosine(&self, other: &PairVector) -> f32 {
        let both = PairVector::stack([self, other]);
        dot(both.row(0), both.row(1))
    }

    /// Equal for the same two mentions of the same sentence, in whichever document.
    pub fn bits(&self) -> [u16; PAIR_DIMENSIONS] {
        self.0.map(f16::to_bits)
    }

    pub fn reversed(&self) -> PairVector {
        let mut vector = self.clone();
        vector.0.rotate_left(PAIR_DIMENSIONS / 2);
        vector
    }

    /// The vectors as rows, so that one product gives all their cosines.
    pub fn stack<'a>(vectors: impl IntoIterator<Item = &'a PairVector>) -> Matrix {
        let mut data = Vec::new();
        for vector in vectors {
            let mut row = [0.0; PAIR_DIMENSIONS];
            vector.0.convert_to_f32_slice(&mut row);
            data.extend_from_slice(&row);
        }
        Matrix::new(data.len() / PAIR_DIMENSIONS, PAIR_DIMENSIONS, data)
    }
}
