//! Row-wise maths, on the widest vector instructions that the processor has.

use factloom_core::Matrix;
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Erf, Exp, Gelu};

/// Compiles `work` once for each instruction set, and runs the best one. The closure must be
/// marked `#[inline(always)]`, or its loops stay on the baseline instructions.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnOnce() -> R> SimdOp for Work<F> {
        type Output = R;

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> R {
            self.0()
        }
    }
    Work(work).dispatch()
}

/// A sum that the compiler may spread over vector lanes.
#[inline(always)]
pub(crate) fn sum(terms: impl Iterator<Item = f32>) -> f32 {
    let mut total = 0.0f32;
    for term in terms {
        total = total.algebraic_add(term);
    }
    total
}

pub(crate) fn gelu(x: &mut Matrix) {
    Gelu {}.map_mut(&mut x.data);
}

/// Turns the gradient at GELU's output into that at its `input`: times Φ(x) + x·φ(x).
pub(crate) fn gelu_backward(input: &Matrix, gradient: &mut Matrix) {
    const DENSITY: f32 = std::f32::consts::FRAC_2_SQRT_PI * std::f32::consts::FRAC_1_SQRT_2 / 2.0;
    let (mut erf, mut exp) = (vec![0.0; input.cols], vec![0.0; input.cols]);
    vectorised(
        #[inline(always)]
        || {
            for (row, gradient) in input.iter_rows().zip(gradient.iter_rows_mut()) {
                for ((erf, exp), x) in erf.iter_mut().zip(&mut exp).zip(row) {
                    // The floor keeps the result clear of denormal numbers, which are slow.
                    (*erf, *exp) = (x * std::f32::consts::FRAC_1_SQRT_2, (-0.5 * x * x).max(-30.0));
                }
                Erf {}.map_mut(&mut erf);
                Exp {}.map_mut(&mut exp);
                for (((g, x), erf), exp) in gradient.iter_mut().zip(row).zip(&erf).zip(&exp) {
                    *g *= 0.5 * (1.0 + erf) + x * DENSITY * exp;
                }
            }
        },
    );
}

pub(crate) struct LayerNorm {
    scale: Vec<f32>,
    shift: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub fn new((scale, shift): (Vec<f32>, Vec<f32>), epsilon: f32) -> LayerNorm {
        LayerNorm { scale, shift, epsilon }
    }

    pub fn apply(&self, x: &mut Matrix) {
        vectorised(
            #[inline(always)]
            || {
                for row in x.iter_rows_mut() {
                    self.standardise(row);
                    for ((x, scale), shift) in row.iter_mut().zip(&self.scale).zip(&self.shift) {
                        *x = *x * scale + shift;
                    }
                }
            },
        );
    }

    /// Turns the gradient at the output into that at the `input`.
    pub fn backward(&self, mut input: Matrix, gradient: &mut Matrix) {
        let width = input.cols as f32;
        vectorised(
            #[inline(always)]
            || {
                for (row, gradient) in input.iter_rows_mut().zip(gradient.iter_rows_mut()) {
                    let factor = self.standardise(row);
                    for (g, scale) in gradient.iter_mut().zip(&self.scale) {
                        *g *= scale;
                    }
                    let mean = sum(gradient.iter().copied()) / width;
                    let along = sum(gradient.iter().zip(&*row).map(|(g, x)| g * x)) / width;
                    for (g, x) in gradient.iter_mut().zip(&*row) {
                        *g = (*g - mean - x * along) * factor;
                    }
                }
            },
        );
    }

    /// Returns the inverse of the row's deviation.
    #[inline(always)]
    fn standardise(&self, row: &mut [f32]) -> f32 {
        let width = row.len() as f32;
        let mean = sum(row.iter().copied()) / width;
        let variance = sum(row.iter().map(|x| (x - mean) * (x - mean))) / width;
        let factor = 1.0 / (variance + self.epsilon).sqrt();
        for x in row {
            *x = (*x - mean) * factor;
        }
        factor
    }
}
