//! The int8 matrix product, on the quickest kernel for this processor.

use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams,
};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{ExtendInit, MinMax};

#[cfg(target_arch = "x86_64")]
use super::avx2;

thread_local! {
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

#[derive(Clone, Copy)]
pub(super) enum Kernel {
    /// With the largest weight that it can take.
    Library(f32),
    #[cfg(target_arch = "x86_64")]
    Avx2,
}

pub(super) enum Packed {
    Library(PackedBMatrix<i8>),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Packed),
}

impl Kernel {
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn for_shape(shape: [usize; 2]) -> Kernel {
        match GEMM.with(GemmExecutor::may_saturate) {
            false => Kernel::Library(127.0),
            #[cfg(target_arch = "x86_64")]
            true if avx2::takes(shape) => Kernel::Avx2,
            // Pairs of products are added in 16 bits, which full weights would overflow.
            true => Kernel::Library(63.0),
        }
    }

    /// The finest step that one output's weights may be rounded to.
    #[inline(always)]
    pub fn step(self, weights: &[f32]) -> f32 {
        match self {
            Kernel::Library(largest) => {
                let (low, high) = MinMax::new(weights).dispatch();
                high.max(-low) / largest
            }
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => avx2::step(weights),
        }
    }

    /// `weights` has a row for each output.
    pub fn pack(self, weights: &[i8], shape: [usize; 2]) -> Packed {
        match self {
            Kernel::Library(_) => {
                let weights = NdTensorView::from_data(shape, weights);
                Packed::Library(GEMM.with(|gemm| gemm.prepack_b(weights.transposed())))
            }
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => Packed::Avx2(avx2::Packed::new(weights, shape[1])),
        }
    }
}

impl Packed {
    /// For each row of `input` less its zero, the sum for each output.
    pub fn product(&self, input: &[u8], zeros: &[u8]) -> Vec<i32> {
        match self {
            Packed::Library(weights) => GEMM.with(|gemm| {
                let input = NdTensorView::from_data([zeros.len(), weights.rows()], input);
                let size = zeros.len() * weights.cols();
                // Unpacked, the input would be packed again for each block of outputs.
                let packed = gemm
                    .prepack_a_quantized(input, QuantParams { zero_point: zeros })
                    .expect("each row has a zero");
                let (a, b) = (GemmInputA::Packed(&packed), GemmInputB::Packed(weights));
                let mut sums = Vec::with_capacity(size);
                sums.extend_init(|free| {
                    gemm.gemm_uninit(&mut free[..size], a, b, GemmUninitOptions::default())
                        .expect("the shapes agree")
                });
                sums
            }),
            #[cfg(target_arch = "x86_64")]
            Packed::Avx2(weights) => weights.product(input, zeros),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn every_kernel_is_exact_at_the_largest_inputs_and_weights() {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        for (rows, outputs, inputs) in [(0, 16, 16), (1, 16, 32), (7, 24, 20), (131, 48, 96)] {
            let (shape, mut kernels) = ([outputs, inputs], Vec::new());
            kernels.push(Kernel::for_shape(shape));
            #[cfg(target_arch = "x86_64")]
            kernels.extend(avx2::takes(shape).then_some(Kernel::Avx2));
            let mut row = |nth: usize| -> Vec<f32> {
                let range = [0.99..1.0, -1.0..-0.99, -1.0..1.0][nth % 3].clone();
                (0..inputs).map(|_| rng.random_range(range.clone())).collect()
            };
            let floats: Vec<_> = (0..outputs).map(&mut row).collect();
            let input: Vec<u8> = (0..rows * inputs)
                .map(|at| if at / inputs % 2 == 0 { 255 } else { rng.random() })
                .collect();
            let zeros: Vec<u8> = (0..rows).map(|_| rng.random()).collect();
            for kernel in kernels {
                let round = |row: &Vec<f32>| {
                    let step = kernel.step(row);
                    Vec::from_iter(row.iter().map(|weight| (weight / step).round() as i8))
                };
                let (weights, mut expected) =
                    (Vec::from_iter(floats.iter().map(round)), Vec::new());
                for (row, &zero) in input.chunks(inputs).zip(&zeros) {
                    let term =
                        |(&x, &w): (&u8, &i8)| (i32::from(x) - i32::from(zero)) * i32::from(w);
                    expected.extend(
                        weights.iter().map(|own| row.iter().zip(own).map(term).sum::<i32>()),
                    );
                }
                assert_eq!(kernel.pack(&weights.concat(), shape).product(&input, &zeros), expected);
            }
        }
    }
}
