//! Evens out the channels of each linear map's input, so that eight bits are enough for all.
//!
//! A few channels of a pretrained transformer are tens of times larger than the rest. This is
//! SmoothQuant (Xiao et al. 2023) with α = ½.

use factloom_core::Matrix;

use super::{Batch, Encoder, Linear, Pass};
use crate::backbone::{Backbone, Config, SITES_PER_LAYER};
use crate::error::Result;
use crate::parameters::Parameters;

/// For each site, a factor for each input channel.
pub(crate) struct Smoothing(Vec<Vec<f32>>);

/// The largest magnitude that each site's input channels have had.
struct Peaks(Vec<Vec<f32>>);

impl Pass for Peaks {
    fn project(&mut self, _site: usize, linear: &Linear, input: &Matrix) -> Matrix {
        self.0.push(peaks(input));
        linear.apply(input)
    }
}

fn peaks(matrix: &Matrix) -> Vec<f32> {
    let mut peaks = vec![1e-2f32; matrix.cols];
    for row in matrix.iter_rows() {
        peaks.iter_mut().zip(row).for_each(|(peak, x)| *peak = peak.max(x.abs()));
    }
    peaks
}

impl Smoothing {
    /// Measures the channels on a sample of text.
    pub fn measure(backbone: &Backbone, layers: usize, sample: &Batch) -> Result<Smoothing> {
        let mut inputs = Peaks(Vec::new());
        Encoder::load(backbone, layers, None, None)?.forward(sample, &mut inputs)?;
        let factors = |(site, inputs): (usize, Vec<f32>)| {
            let weights = peaks(&backbone.site(site)?.0);
            Ok(weights.iter().zip(inputs).map(|(weight, input)| (weight / input).sqrt()).collect())
        };
        inputs.0.into_iter().enumerate().map(factors).collect::<Result<_>>().map(Smoothing)
    }

    pub fn read(parameters: &Parameters, config: &Config, layers: usize) -> Result<Smoothing> {
        let read =
            |site| Ok(parameters.shaped(&name(site), 1, config.widths(site).0)?.data.clone());
        (0..layers * SITES_PER_LAYER).map(read).collect::<Result<_>>().map(Smoothing)
    }

    pub fn write(&self, parameters: &mut Parameters) {
        for (site, factors) in self.0.iter().enumerate() {
            parameters.insert(name(site), Matrix::new(1, factors.len(), factors.clone()));
        }
    }

    pub(super) fn of(&self, site: usize) -> &[f32] {
        &self.0[site]
    }
}

fn name(site: usize) -> String {
    format!("smoothing.{site}")
}
