//! AdamW, with all its state in one checkpoint. Candle's keeps its moments private.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use factloom_core::Matrix;
use safetensors::Dtype;

use crate::encoder::kernels::{sum, vectorised};
use crate::error::{At, Result};
use crate::model::files::replace;
use crate::parameters::Parameters;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.99;
const WEIGHT_DECAY: f32 = 0.02;
const LONGEST_GRADIENT: f32 = 1.0;

pub(super) struct Optimiser {
    pub parameters: Parameters,
    pub steps: usize,
    /// For each parameter, a row of running means of its gradient and a row of the squares'.
    moments: Parameters,
}

impl Optimiser {
    pub fn new(parameters: Parameters) -> Optimiser {
        let moments = parameters
            .0
            .iter()
            .map(|(name, matrix)| (name.clone(), Matrix::zeros(2, matrix.data.len())))
            .collect();
        Optimiser { parameters, steps: 0, moments: Parameters(moments) }
    }

    /// `gradients` is a sum over `tokens`, and a parameter that it lacks stays as it is.
    pub fn step(&mut self, gradients: &Parameters, tokens: usize, rate: f32) {
        self.steps += 1;
        let squares = gradients.0.values().map(|matrix| sum(matrix.data.iter().map(|g| g * g)));
        let factor = (1.0 / tokens as f32).min(LONGEST_GRADIENT / squares.sum::<f32>().sqrt());
        let unbias = |decay: f32| 1.0 / (1.0 - decay.powi(self.steps as i32));
        let (mean_gain, square_gain) = (unbias(MEAN_DECAY), unbias(SQUARE_DECAY));
        let matrices = self.parameters.0.iter_mut().zip(self.moments.0.values_mut());
        for ((name, weights), moments) in matrices {
            let Some(gradient) = gradients.0.get(name) else { continue };
            let (means, squares) = moments.data.split_at_mut(weights.data.len());
            vectorised(
                #[inline(always)]
                || {
                    for (((weight, mean), square), g) in
                        weights.data.iter_mut().zip(means).zip(squares).zip(&gradient.data)
                    {
                        // The small term keeps idle moments from decaying into slow denormals.
                        let g = g * factor + 1e-15;
                        *mean = MEAN_DECAY * *mean + (1.0 - MEAN_DECAY) * g;
                        *square = SQUARE_DECAY * *square + (1.0 - SQUARE_DECAY) * g * g;
                        *weight -= rate
                            * (*mean * mean_gain / ((*square * square_gain).sqrt() + 1e-8)
                                + WEIGHT_DECAY * *weight);
                    }
                },
            );
        }
    }

    pub fn save(&self, folder: &Path, name: &str) -> Result<()> {
        let mut all = Parameters::default();
        for (group, matrices) in [("parameters.", &self.parameters), ("moments.", &self.moments)] {
            all.0.extend(
                matrices.0.iter().map(|(name, matrix)| (format!("{group}{name}"), matrix.clone())),
            );
        }
        all.insert("steps", Matrix::new(1, 1, vec![self.steps as f32]));
        replace(folder, name, &all.to_bytes(Dtype::F32))
    }

    /// `None` if there is no such checkpoint.
    pub fn resume(path: &Path) -> Result<Option<Optimiser>> {
        let bytes = match fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.at(path)?,
        };
        let group = |prefix: &str| -> Result<Parameters> {
            let found = Parameters::from_bytes(&bytes, prefix).at(path)?.0.into_iter();
            Ok(Parameters(
                found.map(|(name, matrix)| (name[prefix.len()..].to_owned(), matrix)).collect(),
            ))
        };
        let steps = group("steps")?.shaped("", 1, 1).at(path)?.data[0] as usize;
        Ok(Some(Optimiser {
            parameters: group("parameters.")?,
            moments: group("moments.")?,
            steps,
        }))
    }
}
