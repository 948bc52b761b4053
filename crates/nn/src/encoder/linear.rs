//! A linear map, in f32 or in int8.

use factloom_core::Matrix;
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::kernels::vectorised;
use super::product::{Kernel, Packed};

/// Adding 1.5 × 2²³ to a float leaves it, rounded, in the low bits. Casts are far slower.
const ROUNDER: f32 = 12_582_912.0;

pub(crate) struct Linear {
    weights: Weights,
    bias: Vec<f32>,
}

enum Weights {
    F32(Matrix),
    Int8(Quantised),
}

struct Quantised {
    packed: Packed,
    /// The value of one step, for each output.
    steps: Vec<f32>,
    smoothing: Vec<f32>,
}

impl Linear {
    /// `weights` has a row for each output.
    pub fn f32(weights: Matrix, bias: Vec<f32>) -> Linear {
        Linear { weights: Weights::F32(weights), bias }
    }

    /// Each input is multiplied by its `smoothing` before it is rounded, and its weights are
    /// divided by the same. That moves the range of the few huge channels into the weights.
    pub fn int8(mut weights: Matrix, bias: Vec<f32>, smoothing: &[f32]) -> Linear {
        let (mut rounded, mut steps) = (vec![0i8; weights.data.len()], Vec::new());
        let shape = [weights.rows, weights.cols];
        let kernel = Kernel::for_shape(shape);
        vectorised(
            #[inline(always)]
            || {
                for (row, rounded) in
                    weights.iter_rows_mut().zip(rounded.chunks_exact_mut(shape[1]))
                {
                    for (weight, factor) in row.iter_mut().zip(smoothing) {
                        *weight /= factor;
                    }
                    let step = kernel.step(row).max(f32::MIN_POSITIVE);
                    for (rounded, weight) in rounded.iter_mut().zip(&*row) {
                        *rounded = (weight / step + ROUNDER).to_bits() as i8;
                    }
                    steps.push(step);
                }
            },
        );
        let packed = kernel.pack(&rounded, shape);
        Linear {
            weights: Weights::Int8(Quantised { packed, steps, smoothing: smoothing.into() }),
            bias,
        }
    }

    pub fn apply(&self, input: &Matrix) -> Matrix {
        match &self.weights {
            Weights::Int8(weights) => weights.apply(input, &self.bias),
            Weights::F32(weights) => Matrix::affine(input.view(), weights.transposed(), &self.bias),
        }
    }
}

impl Quantised {
    fn apply(&self, input: &Matrix, bias: &[f32]) -> Matrix {
        let (rounded, zeros, row_steps) = self.round(input);
        let sums = self.packed.product(&rounded, &zeros);
        // The floats take the sums' place, which saves a pass through memory.
        let bits = sums.into_iter().map(|sum| f32::from_bits(sum.cast_unsigned())).collect();
        let mut output = Matrix::new(input.rows, bias.len(), bits);
        vectorised(
            #[inline(always)]
            || {
                for (row, row_step) in output.iter_rows_mut().zip(row_steps) {
                    for ((x, step), bias) in row.iter_mut().zip(&self.steps).zip(bias) {
                        *x = x.to_bits().cast_signed() as f32 * (row_step * step) + bias;
                    }
                }
            },
        );
        output
    }

    /// Each token has its own zero and step, so that its result does not depend on its batch.
    fn round(&self, input: &Matrix) -> (Vec<u8>, Vec<u8>, Vec<f32>) {
        let mut rounded = vec![0u8; input.data.len()];
        let (mut zeros, mut steps, mut smooth) = (Vec::new(), Vec::new(), vec![0.0; input.cols]);
        vectorised(
            #[inline(always)]
            || {
                for (row, rounded) in input.iter_rows().zip(rounded.chunks_exact_mut(input.cols)) {
                    for ((smooth, x), factor) in smooth.iter_mut().zip(row).zip(&self.smoothing) {
                        *smooth = x * factor;
                    }
                    let (low, high) = MinMax::new(&smooth).dispatch();
                    let (low, high) = (low.min(0.0), high.max(0.0));
                    // One step is spare, so that no rounding can leave the range of a byte.
                    let step = ((high - low) / 254.0).max(1e-20);
                    let (zero, per_step) = ((-low / step).ceil(), 1.0 / step);
                    for (rounded, x) in rounded.iter_mut().zip(&smooth) {
                        *rounded = (x * per_step + (zero + ROUNDER)).to_bits() as u8;
                    }
                    zeros.push(zero as u8);
                    steps.push(step);
                }
            },
        );
        (rounded, zeros, steps)
    }
}
