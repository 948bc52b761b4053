//! A row-major f32 matrix, and products on the processor's widest vector instructions.

use std::slice::{ChunksExact, ChunksExactMut};

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::prelude::*;

/// A borrowed matrix with any strides; `transposed()` costs nothing.
pub type View<'a> = rten_tensor::Matrix<'a, f32>;

thread_local! {
    static GEMM: GemmExecutor = GemmExecutor::new();
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    pub rows: usize,
    pub cols: usize,
    pub data: Vec<f32>,
}

impl Matrix {
    pub fn new(rows: usize, cols: usize, data: Vec<f32>) -> Matrix {
        assert_eq!(data.len(), rows * cols, "a {rows} by {cols} matrix");
        Matrix { rows, cols, data }
    }

    pub fn zeros(rows: usize, cols: usize) -> Matrix {
        Matrix::new(rows, cols, vec![0.0; rows * cols])
    }

    pub fn product(a: View, b: View) -> Matrix {
        let mut out = Matrix::zeros(a.size(0), b.size(1));
        multiply(&mut out.data, a, b, 0.0);
        out
    }

    /// `a · b`, with `bias` added to each row.
    pub fn affine(a: View, b: View, bias: &[f32]) -> Matrix {
        let mut out = Matrix::new(a.size(0), bias.len(), bias.repeat(a.size(0)));
        out.add_product(a, b);
        out
    }

    /// `self += a · b`
    pub fn add_product(&mut self, a: View, b: View) {
        multiply(&mut self.data, a, b, 1.0);
    }

    /// `self += factor · other`
    pub fn add_scaled(&mut self, other: &Matrix, factor: f32) {
        assert_eq!((self.rows, self.cols), (other.rows, other.cols));
        self.data.iter_mut().zip(&other.data).for_each(|(x, y)| *x += factor * y);
    }

    pub fn column_sums(&self) -> Vec<f32> {
        let mut sums = vec![0.0; self.cols];
        for row in self.iter_rows() {
            sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
        }
        sums
    }

    /// A copy of some of the rows.
    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Matrix {
        let mut data = Vec::new();
        rows.into_iter().for_each(|row| data.extend_from_slice(self.row(row)));
        Matrix::new(data.len() / self.cols, self.cols, data)
    }

    pub fn view(&self) -> View<'_> {
        View::from_data([self.rows, self.cols], self.data.as_slice())
    }

    pub fn transposed(&self) -> View<'_> {
        self.view().transposed()
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.data[row * self.cols..][..self.cols]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.data[row * self.cols..][..self.cols]
    }

    pub fn iter_rows(&self) -> ChunksExact<'_, f32> {
        self.data.chunks_exact(self.cols.max(1))
    }

    pub fn iter_rows_mut(&mut self) -> ChunksExactMut<'_, f32> {
        self.data.chunks_exact_mut(self.cols.max(1))
    }
}

impl From<View<'_>> for Matrix {
    fn from(view: View) -> Matrix {
        Matrix::new(view.size(0), view.size(1), view.to_vec())
    }
}

/// `out = a · b + keep · out`
pub fn multiply(out: &mut [f32], a: View, b: View, keep: f32) {
    if out.is_empty() {
        return;
    }
    GEMM.with(|gemm| {
        // A single unpacked row takes a path that sums in another order. Packing it gives each
        // row the same bits whatever its neighbours in the batch.
        let packed = (a.size(0) == 1).then(|| gemm.prepack_a(a));
        let a = packed.as_ref().map_or(GemmInputA::Unpacked(a), GemmInputA::Packed);
        let options = GemmOptions { beta: keep, ..GemmOptions::default() };
        gemm.gemm(out, a, GemmInputB::Unpacked(b), options).expect("the shapes agree");
    });
}

/// The compiler may spread its sum over vector lanes.
#[inline]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).fold(0.0, |total, (x, y)| total.algebraic_add(x * y))
}

/// Where the largest value is; the first such place if there are several.
pub fn argmax(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, i| if values[i] > values[best] { i } else { best })
}

pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// The logarithm of softmax's denominator.
pub fn log_sum_exp(values: &[f32]) -> f32 {
    let top = values[argmax(values)];
    top + values.iter().map(|x| (x - top).max(-30.0).exp()).sum::<f32>().ln()
}
