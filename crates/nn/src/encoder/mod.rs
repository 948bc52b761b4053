//! The transformer. One forward pass serves inference, training and calibration.

mod adapter;
mod attention;
mod embeddings;
pub(crate) mod kernels;
mod linear;
mod smoothing;
mod tape;
#[cfg(test)]
mod tests;

use std::ops::Range;

use factloom_core::Matrix;
use rayon::prelude::*;

pub(crate) use self::adapter::Adapter;
use self::embeddings::Embeddings;
use self::kernels::LayerNorm;
pub(crate) use self::linear::Linear;
pub(crate) use self::smoothing::Smoothing;
pub(crate) use self::tape::{Tape, Transposes};
use crate::backbone::{Backbone, Config, SITES_PER_LAYER};
use crate::error::{Error, Result};
use crate::tokens::Window;

/// Sequences of token ids, packed end to end with no padding.
#[derive(Default)]
pub(crate) struct Batch {
    ids: Vec<u32>,
    /// Where each sequence starts, then the number of ids.
    starts: Vec<usize>,
    /// Rows whose embeddings are these, whatever their ids.
    pub given: Vec<(usize, Vec<f32>)>,
    /// How many of each sequence's last rows are LUKE's entities.
    pub entities: usize,
}

impl Batch {
    pub fn new<'a>(windows: impl IntoIterator<Item = &'a Window>) -> Batch {
        Batch::of(windows.into_iter().map(|window| &window.ids[..]))
    }

    pub fn of<'a>(sequences: impl Iterator<Item = &'a [u32]>) -> Batch {
        let mut batch = Batch { starts: vec![0], ..Batch::default() };
        for ids in sequences {
            batch.ids.extend(ids);
            batch.starts.push(batch.ids.len());
        }
        batch
    }

    /// A few dozen of the sequences, evenly spaced.
    pub fn sample<'a>(sequences: impl Iterator<Item = &'a [u32]> + Clone) -> Batch {
        let step = sequences.clone().count().div_ceil(64).max(1);
        Batch::of(sequences.step_by(step))
    }

    /// The rows of each sequence.
    pub fn sequences(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.array_windows().map(|&[start, end]| start..end)
    }
}

/// Splits `items` into runs of about `budget` tokens, keeping their order.
pub(crate) fn fill<T>(items: &[T], budget: usize, tokens: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut filled = 0;
    let full = |item: &T| {
        filled += tokens(item);
        let full = filled >= budget;
        filled *= usize::from(!full);
        full
    };
    items.split_inclusive(full).collect()
}

/// What a caller adds to the forward pass. `()` adds nothing.
pub(crate) trait Pass {
    fn project(&mut self, _site: usize, linear: &Linear, input: &Matrix) -> Matrix {
        linear.apply(input)
    }

    /// Sees each value that the backward pass will need.
    fn keep(&mut self, _value: &Matrix) {}

    fn drop_out(&mut self, _value: &mut Matrix) {}
}

impl Pass for () {}

/// A row for each token.
#[derive(Default)]
pub(crate) struct States {
    pub middle: Matrix,
    pub before_last: Matrix,
    pub last: Matrix,
}

pub(crate) struct Encoder {
    pub embeddings: Embeddings,
    sites: Vec<Linear>,
    /// Two for each layer.
    norms: Vec<LayerNorm>,
}

impl Encoder {
    /// The backbone's first `layers`, with the adapter folded in; in int8 if there is a smoothing.
    pub fn load(
        backbone: &Backbone,
        layers: usize,
        adapter: Option<&Adapter>,
        smoothing: Option<&Smoothing>,
    ) -> Result<Encoder> {
        let config = &backbone.config;
        if !(1..=config.num_hidden_layers).contains(&layers) {
            let problem =
                format!("it has {} layers, and {layers} were asked for", config.num_hidden_layers);
            return Err(Error::file(&backbone.files.folder, problem));
        }
        let site = |site: usize| {
            let (mut weights, bias) = backbone.site(site)?;
            if let Some(adapter) = adapter {
                adapter.fold_into(site, &mut weights);
            }
            Ok(match smoothing {
                Some(smoothing) => Linear::int8(weights, bias, smoothing.of(site)),
                None => Linear::f32(weights, bias),
            })
        };
        let norm = |at: usize| Ok(LayerNorm::new(backbone.norm(at / 2, at % 2)?, config.epsilon()));
        Ok(Encoder {
            embeddings: Embeddings::load(backbone)?,
            sites: (0..layers * SITES_PER_LAYER)
                .into_par_iter()
                .map(site)
                .collect::<Result<_>>()?,
            norms: (0..2 * layers).map(norm).collect::<Result<_>>()?,
        })
    }

    pub fn forward(&self, batch: &Batch, pass: &mut impl Pass) -> Result<States> {
        let mut x = self.embeddings.of(batch)?;
        let (mut middle, mut before_last) = Default::default();
        for layer in 0..self.layers() {
            let first = layer * SITES_PER_LAYER;
            if layer + 1 == self.layers() {
                before_last = x.clone();
            }
            let qkv = pass.project(first, &self.sites[first], &x);
            pass.keep(&qkv);
            let context = attention::attend(&qkv, batch, self.config());
            x = self.close_block(first + 1, &context, &x, pass);

            let mut inner = pass.project(first + 2, &self.sites[first + 2], &x);
            pass.keep(&inner);
            kernels::gelu(&mut inner);
            x = self.close_block(first + 3, &inner, &x, pass);
            if layer == self.middle_layer() {
                middle = x.clone();
            }
        }
        Ok(States { middle, before_last, last: x })
    }

    fn close_block(
        &self,
        site: usize,
        input: &Matrix,
        residual: &Matrix,
        pass: &mut impl Pass,
    ) -> Matrix {
        let mut output = pass.project(site, &self.sites[site], input);
        pass.drop_out(&mut output);
        output.add_scaled(residual, 1.0);
        pass.keep(&output);
        self.norms[site / 2].apply(&mut output);
        output
    }

    fn layers(&self) -> usize {
        self.sites.len() / SITES_PER_LAYER
    }

    fn middle_layer(&self) -> usize {
        (self.layers() - 1) / 2
    }

    fn config(&self) -> &Config {
        &self.embeddings.table.config
    }
}
