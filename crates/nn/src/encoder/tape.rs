//! The backward pass, for the adapter alone.
//!
//! It is written out by hand because the backbone is frozen: its weights need no gradient, and
//! the gradient of their input can use the int8 product.

use factloom_core::Matrix;
use rayon::prelude::*;

use super::kernels::{gelu_backward, vectorised};
use super::{Adapter, Batch, Encoder, Linear, Pass, States, attention};
use crate::backbone::{Backbone, SITES_PER_LAYER};
use crate::error::Result;
use crate::model::Precision;
use crate::parameters::Parameters;

/// Each site's map from the gradient of its output to that of its input.
pub(crate) struct Transposes(Vec<Linear>);

impl Transposes {
    pub fn load(backbone: &Backbone, layers: usize, precision: Precision) -> Result<Transposes> {
        let site = |site| {
            let weights = Matrix::from(backbone.site(site)?.0.transposed());
            let (no_bias, no_smoothing) = (vec![0.0; weights.rows], vec![1.0; weights.cols]);
            Ok(match precision {
                Precision::Int8 => Linear::int8(weights, no_bias, &no_smoothing),
                Precision::F32 => Linear::f32(weights, no_bias),
            })
        };
        (0..layers * SITES_PER_LAYER)
            .into_par_iter()
            .map(site)
            .collect::<Result<_>>()
            .map(Transposes)
    }
}

/// Adds the adapter and dropout to a forward pass, and keeps what going back needs.
pub(crate) struct Tape<'a> {
    adapter: &'a Adapter<'a>,
    transposes: &'a Transposes,
    dropout: f32,
    seed: u32,
    kept: Vec<Matrix>,
    gradients: Parameters,
}

impl Pass for Tape<'_> {
    fn project(&mut self, site: usize, linear: &Linear, input: &Matrix) -> Matrix {
        let [down, up] = self.adapter.site(site);
        let low = Matrix::product(input.view(), down.view());
        let mut output = linear.apply(input);
        output.add_product(low.view(), up.view());
        self.kept.extend([input.clone(), low]);
        output
    }

    fn keep(&mut self, value: &Matrix) {
        self.kept.push(value.clone());
    }

    /// The mask is a hash of the place on the tape, so going back finds it again.
    fn drop_out(&mut self, value: &mut Matrix) {
        let mix = |x: u32| {
            let x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
            (x ^ (x >> 15)).wrapping_mul(0x846c_a68b)
        };
        let start = mix(self.seed ^ mix(self.kept.len() as u32));
        let (cut, gain) = ((self.dropout * u32::MAX as f32) as u32, 1.0 / (1.0 - self.dropout));
        vectorised(
            #[inline(always)]
            || {
                for (at, x) in value.data.iter_mut().enumerate() {
                    *x *= if mix(start.wrapping_add(at as u32)) < cut { 0.0 } else { gain };
                }
            },
        );
    }
}

impl<'a> Tape<'a> {
    pub fn new(
        adapter: &'a Adapter<'a>,
        transposes: &'a Transposes,
        dropout: f32,
        seed: u32,
    ) -> Tape<'a> {
        Tape {
            adapter,
            transposes,
            dropout,
            seed,
            kept: Vec::new(),
            gradients: Parameters::default(),
        }
    }

    /// The gradients of the adapter and of the embeddings, from those of the states that `encoder`
    /// gave with this tape.
    pub fn backward(
        mut self,
        encoder: &Encoder,
        batch: &Batch,
        gradients: States,
    ) -> (Parameters, Matrix) {
        let mut x = gradients.last;
        for layer in (0..encoder.layers).rev() {
            if layer == super::layers::middle(encoder.layers) {
                x.add_scaled(&gradients.middle, 1.0);
            }
            let first = layer * SITES_PER_LAYER;
            let mut inner = self.open_block(encoder, first + 3, &mut x);
            gelu_backward(&self.pop(), &mut inner);
            x.add_scaled(&self.project_back(first + 2, &inner), 1.0);

            let context = self.open_block(encoder, first + 1, &mut x);
            let qkv = attention::attend_backward(&self.pop(), &context, batch, encoder.config());
            x.add_scaled(&self.project_back(first, &qkv), 1.0);
        }
        (self.gradients, x)
    }

    /// Leaves the residual's gradient in `gradient`, and returns that of the site's input.
    fn open_block(&mut self, encoder: &Encoder, site: usize, gradient: &mut Matrix) -> Matrix {
        encoder.norms[site / 2].backward(self.pop(), gradient);
        let mut output = gradient.clone();
        self.drop_out(&mut output);
        self.project_back(site, &output)
    }

    fn project_back(&mut self, site: usize, output: &Matrix) -> Matrix {
        let (low, input) = (self.pop(), self.pop());
        let ([down, up], [down_name, up_name]) = (self.adapter.site(site), Adapter::names(site));
        let low_gradient = Matrix::product(output.view(), up.transposed());
        self.gradients.insert(up_name, Matrix::product(low.transposed(), output.view()));
        // Transposing the narrow factor and the result is cheaper than transposing the input.
        let down_gradient = Matrix::product(low_gradient.transposed(), input.view());
        self.gradients.insert(down_name, down_gradient.transposed().into());
        let mut gradient = self.transposes.0[site].apply(output);
        gradient.add_product(low_gradient.view(), down.transposed());
        gradient
    }

    fn pop(&mut self) -> Matrix {
        self.kept.pop().expect("going back mirrors the forward pass")
    }
}
