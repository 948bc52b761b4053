//! Named matrices, and the safetensors files that hold them.

use std::collections::BTreeMap;

use factloom_core::Matrix;
use half::{bf16, f16};
use rand::{Rng, RngExt};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameters(pub BTreeMap<String, Matrix>);

impl Parameters {
    pub fn get(&self, name: &str) -> Result<&Matrix> {
        self.0.get(name).ok_or_else(|| Error::Damaged(format!("it has no {name}")))
    }

    pub fn shaped(&self, name: &str, rows: usize, cols: usize) -> Result<&Matrix> {
        let matrix = self.get(name)?;
        let fits = (matrix.rows, matrix.cols) == (rows, cols);
        fits.then_some(matrix)
            .ok_or_else(|| Error::Damaged(format!("{name} is not {rows} by {cols}")))
    }

    pub fn insert(&mut self, name: impl Into<String>, matrix: Matrix) {
        self.0.insert(name.into(), matrix);
    }

    /// Weights for a linear map with `rows` inputs, at the scale that keeps its output's variance low.
    pub fn insert_random(
        &mut self,
        name: impl Into<String>,
        rows: usize,
        cols: usize,
        rng: &mut impl Rng,
    ) {
        let bound = 1.0 / (rows as f32).sqrt();
        let data = (0..rows * cols).map(|_| rng.random_range(-bound..bound)).collect();
        self.insert(name, Matrix::new(rows, cols, data));
    }

    /// Adds each of `other`'s matrices to the one of its name.
    pub fn add(&mut self, other: Parameters) {
        for (name, matrix) in other.0 {
            match self.0.get_mut(&name) {
                Some(sum) => sum.add_scaled(&matrix, 1.0),
                None => self.insert(name, matrix),
            }
        }
    }

    /// The matrices whose names start with `prefix`.
    pub fn from_bytes(bytes: &[u8], prefix: &str) -> Result<Parameters> {
        let file =
            SafeTensors::deserialize(bytes).map_err(|error| Error::Damaged(error.to_string()))?;
        let read = |(name, tensor): (&str, TensorView)| match (
            tensor.shape(),
            floats(tensor.dtype(), tensor.data()),
        ) {
            (&[rows, cols], Some(data)) => Ok((name.to_owned(), Matrix::new(rows, cols, data))),
            _ => Err(Error::Damaged(format!("{name} is not a matrix of floats"))),
        };
        file.iter()
            .filter(|(name, _)| name.starts_with(prefix))
            .map(read)
            .collect::<Result<_>>()
            .map(Parameters)
    }

    /// `dtype` is F16 or F32.
    pub fn to_bytes(&self, dtype: Dtype) -> Vec<u8> {
        let encode = |matrix: &Matrix| -> Vec<u8> {
            match dtype {
                Dtype::F16 => {
                    matrix.data.iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect()
                }
                _ => matrix.data.iter().flat_map(|x| x.to_le_bytes()).collect(),
            }
        };
        let encoded: Vec<Vec<u8>> = self.0.values().map(encode).collect();
        let views = self.0.iter().zip(&encoded).map(|((name, matrix), bytes)| {
            (
                name,
                TensorView::new(dtype, vec![matrix.rows, matrix.cols], bytes)
                    .expect("the sizes agree"),
            )
        });
        safetensors::serialize(views, None).expect("matrices can be written to memory")
    }
}

/// `None` if `dtype` is not one of the usual floats.
pub(crate) fn floats(dtype: Dtype, bytes: &[u8]) -> Option<Vec<f32>> {
    let halves = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
    match dtype {
        Dtype::F32 => {
            Some(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect())
        }
        Dtype::F16 => Some(halves.map(|bits| f16::from_bits(bits).to_f32_const()).collect()),
        Dtype::BF16 => Some(halves.map(|bits| bf16::from_bits(bits).to_f32_const()).collect()),
        _ => None,
    }
}
