//! Self-attention over sequences that are packed end to end.

use std::ops::Range;

use factloom_core::Matrix;
use factloom_core::matrix::View;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::Batch;
use super::kernels::sum;

/// The rows of one sequence and the columns of one head.
struct Block {
    rows: Range<usize>,
    start: usize,
    width: usize,
    hidden: usize,
}

const QUERY: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;

fn blocks(batch: &Batch, hidden: usize, heads: usize) -> impl Iterator<Item = Block> {
    let width = hidden / heads;
    batch.sequences().flat_map(move |rows| {
        (0..heads).map(move |head| Block { rows: rows.clone(), start: head * width, width, hidden })
    })
}

impl Block {
    fn columns(&self, part: usize) -> Range<usize> {
        let start = part * self.hidden + self.start;
        start..start + self.width
    }

    fn of<'a>(&self, matrix: &'a Matrix, part: usize) -> View<'a> {
        matrix.view().slice((self.rows.clone(), self.columns(part)))
    }

    fn write(&self, values: &Matrix, matrix: &mut Matrix, part: usize) {
        for (row, values) in self.rows.clone().zip(values.iter_rows()) {
            matrix.row_mut(row)[self.columns(part)].copy_from_slice(values);
        }
    }

    fn scale(&self) -> f32 {
        1.0 / (self.width as f32).sqrt()
    }

    fn weights(&self, qkv: &Matrix) -> Matrix {
        let mut weights = Matrix::product(self.of(qkv, QUERY), self.of(qkv, KEY).transposed());
        let scale = self.scale();
        weights.data.iter_mut().for_each(|x| *x *= scale);
        for row in weights.iter_rows_mut() {
            Softmax::new_mut(row).dispatch();
        }
        weights
    }
}

/// `qkv` has each token's query, key and value side by side.
pub(crate) fn attend(qkv: &Matrix, batch: &Batch, heads: usize) -> Matrix {
    let mut context = Matrix::zeros(qkv.rows, qkv.cols / 3);
    for block in blocks(batch, context.cols, heads) {
        let mixed = Matrix::product(block.weights(qkv).view(), block.of(qkv, VALUE));
        block.write(&mixed, &mut context, 0);
    }
    context
}

/// The gradient at `qkv`, from that at the output of [`attend`].
pub(crate) fn attend_backward(
    qkv: &Matrix,
    gradient: &Matrix,
    batch: &Batch,
    heads: usize,
) -> Matrix {
    let mut result = Matrix::zeros(qkv.rows, qkv.cols);
    for block in blocks(batch, gradient.cols, heads) {
        let (weights, outer, scale) = (block.weights(qkv), block.of(gradient, 0), block.scale());
        let mut scores = Matrix::product(outer, block.of(qkv, VALUE).transposed());
        for (scores, weights) in scores.iter_rows_mut().zip(weights.iter_rows()) {
            let mean = sum(scores.iter().zip(weights).map(|(g, w)| g * w));
            scores.iter_mut().zip(weights).for_each(|(g, w)| *g = (*g - mean) * w * scale);
        }
        block.write(&Matrix::product(scores.view(), block.of(qkv, KEY)), &mut result, QUERY);
        block.write(&Matrix::product(scores.transposed(), block.of(qkv, QUERY)), &mut result, KEY);
        block.write(&Matrix::product(weights.transposed(), outer), &mut result, VALUE);
    }
    result
}
