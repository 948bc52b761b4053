//! The int8 matrix product for x86 processors without VNNI.
//!
//! They multiply bytes into 16-bit sums, and widening those takes the multiplier again. Libraries
//! widen after each product. Here the weights are scaled so that four can be added first.

use std::arch::x86_64::{
    __m256i, _mm256_add_epi16, _mm256_add_epi32, _mm256_madd_epi16, _mm256_maddubs_epi16,
    _mm256_set1_epi16, _mm256_set1_epi32, _mm256_setzero_si256,
};
use std::array;
use std::mem::MaybeUninit;

use rayon::prelude::*;

/// A tile has this many outputs, and takes in this many inputs at a step.
const SIDE: usize = 16;
/// So many rows use a tile of weights while it is in registers.
const ROWS: usize = 64;

/// For each four inputs, two vectors that have the four weights of eight outputs.
type Tile = [[__m256i; 2]; 4];

/// A row's inputs for one tile, four to a number.
type Step = [i32; 4];

pub(super) struct Packed {
    /// By outputs, and within those by inputs.
    tiles: Vec<Tile>,
    /// The sum of each output's weights.
    totals: Vec<i32>,
}

/// Whether it can run here, on weights with so many outputs and inputs.
pub(super) fn takes(shape: [usize; 2]) -> bool {
    is_x86_feature_detected!("avx2") && shape.iter().all(|size| size.is_multiple_of(SIDE))
}

/// The finest step for one output's weights at which no 16-bit sum can overflow. Eight weights
/// share a sum, and those of one sign may add up to 128, as an input is at most 255. Rounding adds
/// at most 4.
#[inline(always)]
pub(super) fn step(weights: &[f32]) -> f32 {
    let mut most = [0.0f32; 4];
    for tile in weights.as_chunks::<SIDE>().0 {
        let sums = |sign: f32| -> [f32; 4] {
            array::from_fn(|at| (0..4).map(|four| (sign * tile[4 * four + at]).max(0.0)).sum())
        };
        let ([a, b, c, d], [e, f, g, h]) = (sums(1.0), sums(-1.0));
        let sums = [a + b, c + d, e + f, g + h];
        most = array::from_fn(|at| most[at].max(sums[at]));
    }
    most.into_iter().fold(0.0, f32::max) / 124.0
}

impl Packed {
    /// `weights` has a row for each output, rounded to its [`step`].
    pub fn new(weights: &[i8], inputs: usize) -> Packed {
        assert!(takes([weights.len() / inputs, inputs]));
        let tile = |rows: &[i8], first: usize| -> Tile {
            let four = |row: usize, at: usize| rows[row * inputs + at..].as_chunks().0[0];
            let vectors = |at| -> [[i8; 4]; SIDE] { array::from_fn(|row| four(row, at)) };
            array::from_fn(|nth| bytemuck::cast(vectors(first + 4 * nth)))
        };
        let tiles = weights
            .chunks_exact(SIDE * inputs)
            .flat_map(|rows| (0..inputs).step_by(SIDE).map(move |first| tile(rows, first)));
        let totals =
            weights.chunks_exact(inputs).map(|row| row.iter().map(|&w| i32::from(w)).sum());
        let mut packed = Packed {
            tiles: Vec::with_capacity(weights.len() / size_of::<Tile>()),
            totals: totals.collect(),
        };
        packed.tiles.extend(tiles);
        packed
    }

    pub fn product(&self, input: &[u8], zeros: &[u8]) -> Vec<i32> {
        let outputs = self.totals.len();
        let inputs = self.tiles.len() * SIDE * SIDE / outputs;
        let (size, share) =
            (zeros.len() * outputs, zeros.len().div_ceil(rayon::current_num_threads()).max(8));
        assert_eq!(input.len(), zeros.len() * inputs);
        // Zeroing it first would take a twentieth of the time.
        let mut sums = Vec::with_capacity(size);
        let parts = sums.spare_capacity_mut()[..size].par_chunks_mut(share * outputs);
        (parts, input.par_chunks(share * inputs), zeros.par_chunks(share))
            .into_par_iter()
            // SAFETY: `new` has seen that the processor has AVX2.
            .for_each(|(sums, input, zeros)| unsafe { self.fill(sums, input, zeros) });
        // SAFETY: `fill` has written every output of every row.
        unsafe { sums.set_len(size) };
        sums
    }

    #[target_feature(enable = "avx2")]
    fn fill(&self, sums: &mut [MaybeUninit<i32>], input: &[u8], zeros: &[u8]) {
        let (outputs, depth) = (self.totals.len(), input.len() / zeros.len() / SIDE);
        let mut steps: Vec<Step> = Vec::with_capacity(zeros.len() * depth);
        for rows in input.as_chunks::<SIDE>().0.chunks(ROWS * depth) {
            for at in 0..depth {
                steps
                    .extend(rows.chunks_exact(depth).map(|row| bytemuck::cast::<_, Step>(row[at])));
            }
        }
        let panels = self.tiles.chunks_exact(depth).zip(self.totals.as_chunks::<SIDE>().0);
        for (first, (tiles, totals)) in (0..).step_by(SIDE).zip(panels) {
            let mut rows = sums.chunks_exact_mut(outputs).zip(zeros);
            for steps in steps.chunks(ROWS * depth) {
                let found = &mut [[_mm256_setzero_si256(); 2]; ROWS][..steps.len() / depth];
                multiply(steps, tiles, found);
                for (&found, (sums, &zero)) in found.iter().zip(&mut rows) {
                    let found: [i32; SIDE] = bytemuck::cast(found);
                    let own: [i32; SIDE] =
                        array::from_fn(|at| found[at] - i32::from(zero) * totals[at]);
                    sums[first..first + SIDE].write_copy_of_slice(&own);
                }
            }
        }
    }
}

/// `steps` has each row's first step, then each row's second, and so on.
#[target_feature(enable = "avx2")]
fn multiply(steps: &[Step], tiles: &[Tile], sums: &mut [[__m256i; 2]]) {
    let ones = _mm256_set1_epi16(1);
    for (steps, &tile) in steps.chunks_exact(sums.len()).zip(tiles) {
        for (step, sums) in steps.iter().zip(&mut *sums) {
            let mut short = [_mm256_setzero_si256(); 2];
            for (&four, weights) in step.iter().zip(tile) {
                for (short, weights) in short.iter_mut().zip(weights) {
                    *short = _mm256_add_epi16(
                        *short,
                        _mm256_maddubs_epi16(_mm256_set1_epi32(four), weights),
                    );
                }
            }
            for (sum, short) in sums.iter_mut().zip(short) {
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(short, ones));
            }
        }
    }
}
