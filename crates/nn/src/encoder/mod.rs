//! The transformer. One forward pass serves inference, training and calibration.

mod adapter;
mod attention;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod embeddings;
mod gpu;
pub(crate) mod kernels;
mod layers;
mod linear;
mod product;
mod smoothing;
mod tape;
#[cfg(test)]
mod tests;

use std::ops::Range;

use factloom_core::Matrix;
use rayon::prelude::*;

pub(crate) use self::adapter::Adapter;
use self::embeddings::Embeddings;
use self::gpu::GpuLayers;
pub(crate) use self::gpu::Place;
use self::kernels::LayerNorm;
use self::layers::Arithmetic;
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
    layers: usize,
    sites: Sites,
    /// Two for each layer.
    norms: Vec<LayerNorm>,
}

enum Sites {
    Cpu(Vec<Linear>),
    Gpu(Box<GpuLayers>),
}

impl Encoder {
    /// The backbone's first `layers`, with the adapter folded in; in int8 if there is a smoothing.
    pub fn load(
        backbone: &Backbone,
        layers: usize,
        adapter: Option<&Adapter>,
        smoothing: Option<&Smoothing>,
    ) -> Result<Encoder> {
        Encoder::load_on(None, backbone, layers, adapter, smoothing)
    }

    /// The same on a `gpu`, if there is one, which needs no smoothing.
    pub fn load_on(
        gpu: Option<Place>,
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
        let tuned = |site: usize| {
            let (mut weights, bias) = backbone.site(site)?;
            if let Some(adapter) = adapter {
                adapter.fold_into(site, &mut weights);
            }
            Ok((weights, bias))
        };
        let linear = |site| {
            tuned(site).map(|(weights, bias)| match smoothing {
                Some(smoothing) => Linear::int8(weights, bias, smoothing.of(site)),
                None => Linear::f32(weights, bias),
            })
        };
        let all = (0..layers * SITES_PER_LAYER).into_par_iter();
        let sites = match gpu {
            Some(place) => Sites::Gpu(
                GpuLayers::load(place, backbone, all.map(tuned).collect::<Result<_>>()?)?.into(),
            ),
            None => Sites::Cpu(all.map(linear).collect::<Result<_>>()?),
        };
        let norm = |at: usize| Ok(LayerNorm::new(backbone.norm(at / 2, at % 2)?, config.epsilon()));
        Ok(Encoder {
            embeddings: Embeddings::load(backbone)?,
            layers,
            sites,
            norms: (0..2 * layers).map(norm).collect::<Result<_>>()?,
        })
    }

    /// A GPU does not go through `pass`.
    pub fn forward(&self, batch: &Batch, pass: &mut impl Pass) -> Result<States> {
        let x = self.embeddings.of(batch)?;
        match &self.sites {
            Sites::Gpu(layers) => layers.forward(batch, x),
            Sites::Cpu(sites) => {
                let [middle, before_last, last] = layers::run(
                    &mut CpuPass { encoder: self, sites, batch, pass },
                    self.layers,
                    x,
                )?;
                Ok(States { middle, before_last, last })
            }
        }
    }

    pub fn gpu(&self) -> Option<&GpuLayers> {
        if let Sites::Gpu(layers) = &self.sites { Some(layers) } else { None }
    }

    /// On the processor, enough rows to pay for reading the weights, and few enough to stay in
    /// the cache. On a GPU, enough to pay for starting its kernels.
    pub fn batch_tokens(&self) -> usize {
        if self.gpu().is_some() { 4096 } else { 256 }
    }

    fn config(&self) -> &Config {
        &self.embeddings.table.config
    }
}

struct CpuPass<'a, P> {
    encoder: &'a Encoder,
    sites: &'a [Linear],
    batch: &'a Batch,
    pass: &'a mut P,
}

impl<P: Pass> Arithmetic for CpuPass<'_, P> {
    type Rows = Matrix;

    fn project(&mut self, site: usize, input: &Matrix) -> Result<Matrix> {
        Ok(self.pass.project(site, &self.sites[site], input))
    }

    fn attend(&mut self, qkv: Matrix) -> Result<Matrix> {
        self.pass.keep(&qkv);
        Ok(attention::attend(&qkv, self.batch, self.encoder.config()))
    }

    fn gelu(&mut self, mut inner: Matrix) -> Result<Matrix> {
        self.pass.keep(&inner);
        kernels::gelu(&mut inner);
        Ok(inner)
    }

    fn close(&mut self, site: usize, mut output: Matrix, residual: &Matrix) -> Result<Matrix> {
        self.pass.drop_out(&mut output);
        output.add_scaled(residual, 1.0);
        self.pass.keep(&output);
        self.encoder.norms[site / 2].apply(&mut output);
        Ok(output)
    }
}
