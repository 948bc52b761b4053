//! Self-attention over sequences that are packed end to end.
//!
//! Each token's query, key and value lie side by side. With LUKE's entity-aware attention, three
//! more queries follow: from words to entities, from entities to words, and between entities.

use std::ops::Range;

use factloom_core::Matrix;
use factloom_core::matrix::View;
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::Batch;
use super::kernels::sum;
use crate::backbone::Config;

/// The rows of one sequence and the columns of one head.
struct Block {
    rows: Range<usize>,
    entities: usize,
    start: usize,
    width: usize,
    hidden: usize,
}

const QUERY: usize = 0;
pub(super) const KEY: usize = 1;
pub(super) const VALUE: usize = 2;
/// From words (0) or entities (1), to either, and the part with the queries for that.
pub(super) const QUADRANTS: [(usize, usize, usize); 4] =
    [(0, 0, QUERY), (0, 1, 3), (1, 0, 4), (1, 1, 5)];

/// Some of a block's queries against some of its keys, and the part that has those queries.
type Quadrant = (Range<usize>, Range<usize>, usize);

fn blocks(batch: &Batch, config: &Config) -> impl Iterator<Item = Block> {
    let (hidden, heads, entities) =
        (config.hidden_size, config.num_attention_heads, batch.entities);
    let width = hidden / heads;
    batch.sequences().flat_map(move |rows| {
        (0..heads).map(move |head| Block {
            rows: rows.clone(),
            entities,
            start: head * width,
            width,
            hidden,
        })
    })
}

impl Block {
    fn all(&self) -> Range<usize> {
        0..self.rows.len()
    }

    fn columns(&self, part: usize) -> Range<usize> {
        let start = part * self.hidden + self.start;
        start..start + self.width
    }

    fn of<'a>(&self, matrix: &'a Matrix, part: usize, rows: Range<usize>) -> View<'a> {
        matrix.view().slice((self.rows.clone(), self.columns(part))).slice((rows, ..))
    }

    fn add(&self, values: &Matrix, matrix: &mut Matrix, part: usize, first_row: usize) {
        for (row, values) in (self.rows.start + first_row..).zip(values.iter_rows()) {
            let target = &mut matrix.row_mut(row)[self.columns(part)];
            target.iter_mut().zip(values).for_each(|(x, value)| *x += value);
        }
    }

    fn scale(&self) -> f32 {
        1.0 / (self.width as f32).sqrt()
    }

    fn quadrants(&self) -> impl Iterator<Item = Quadrant> {
        let words = self.rows.len() - self.entities;
        let kinds = [0..words, words..self.rows.len()];
        QUADRANTS
            .into_iter()
            .take(if self.entities == 0 { 1 } else { 4 })
            .map(move |(from, to, part)| (kinds[from].clone(), kinds[to].clone(), part))
    }

    fn weights(&self, qkv: &Matrix) -> Matrix {
        let (mut weights, scale) = (Matrix::zeros(self.rows.len(), self.rows.len()), self.scale());
        for (queries, keys, part) in self.quadrants() {
            let scores = Matrix::product(
                self.of(qkv, part, queries.clone()),
                self.of(qkv, KEY, keys.clone()).transposed(),
            );
            for (row, scores) in queries.zip(scores.iter_rows()) {
                let target = &mut weights.row_mut(row)[keys.clone()];
                target.iter_mut().zip(scores).for_each(|(weight, x)| *weight = x * scale);
            }
        }
        for row in weights.iter_rows_mut() {
            Softmax::new_mut(row).dispatch();
        }
        weights
    }
}

pub(crate) fn attend(qkv: &Matrix, batch: &Batch, config: &Config) -> Matrix {
    let mut context = Matrix::zeros(qkv.rows, config.hidden_size);
    for block in blocks(batch, config) {
        let mixed = Matrix::product(block.weights(qkv).view(), block.of(qkv, VALUE, block.all()));
        block.add(&mixed, &mut context, 0, 0);
    }
    context
}

/// The gradient at `qkv`, from that at the output of [`attend`].
pub(crate) fn attend_backward(
    qkv: &Matrix,
    gradient: &Matrix,
    batch: &Batch,
    config: &Config,
) -> Matrix {
    let mut result = Matrix::zeros(qkv.rows, qkv.cols);
    for block in blocks(batch, config) {
        let (weights, outer) = (block.weights(qkv), block.of(gradient, 0, block.all()));
        let mut scores = Matrix::product(outer, block.of(qkv, VALUE, block.all()).transposed());
        let scale = block.scale();
        for (scores, weights) in scores.iter_rows_mut().zip(weights.iter_rows()) {
            let mean = sum(scores.iter().zip(weights).map(|(g, w)| g * w));
            scores.iter_mut().zip(weights).for_each(|(g, w)| *g = (*g - mean) * w * scale);
        }
        for (queries, keys, part) in block.quadrants() {
            let scores: View = scores.view().slice((queries.clone(), keys.clone()));
            let of_queries = Matrix::product(scores, block.of(qkv, KEY, keys.clone()));
            block.add(&of_queries, &mut result, part, queries.start);
            let of_keys = Matrix::product(scores.transposed(), block.of(qkv, part, queries));
            block.add(&of_keys, &mut result, KEY, keys.start);
        }
        block.add(&Matrix::product(weights.transposed(), outer), &mut result, VALUE, 0);
    }
    result
}
