//! The layers' arithmetic in candle, for a GPU. Candle also derives its gradients.
//!
//! Rows are in half precision, and sums over a row in f32.

use candle_core::{D, DType, Device, Tensor, Var};
use candle_nn::ops;
use factloom_core::Matrix;

use super::attention::{KEY, QUADRANTS, VALUE};
use super::layers::{self, Arithmetic};
use super::{Adapter, Batch, States};
use crate::backbone::{Backbone, Config, SITES_PER_LAYER};
use crate::error::Result;
use crate::heads::{matrix, tensor};
use crate::parameters::Parameters;

/// A device, and the kind of number that rows have on it.
#[derive(Clone)]
pub(crate) struct Place(pub Device, pub DType);

impl Place {
    pub fn for_encoding(device: Device) -> Place {
        Place(device, DType::F16)
    }

    /// Small gradients would vanish in f16.
    pub fn for_training(device: Device) -> Place {
        Place(device, DType::BF16)
    }

    fn put(&self, values: Matrix) -> Result<Tensor> {
        Ok(tensor(values)?.to_device(&self.0)?.to_dtype(self.1)?)
    }
}

fn fetch(values: &Tensor) -> Result<Matrix> {
    matrix(&values.to_device(&Device::Cpu)?.to_dtype(DType::F32)?)
}

pub(crate) struct GpuLayers {
    place: Place,
    config: Config,
    /// Each site's weights, with a row for each output, and its bias.
    sites: Vec<[Tensor; 2]>,
    /// Each normalisation's scale and shift.
    norms: Vec<[Tensor; 2]>,
}

impl GpuLayers {
    pub(super) fn load(
        place: Place,
        backbone: &Backbone,
        sites: Vec<(Matrix, Vec<f32>)>,
    ) -> Result<GpuLayers> {
        let row = |values: Vec<f32>| {
            Ok::<_, crate::Error>(place.put(Matrix::new(1, values.len(), values))?.squeeze(0)?)
        };
        let norm = |at: usize| {
            let (scale, shift) = backbone.norm(at / 2, at % 2)?;
            Ok([row(scale)?, row(shift)?])
        };
        Ok(GpuLayers {
            norms: (0..sites.len() / 2).map(norm).collect::<Result<_>>()?,
            sites: sites
                .into_iter()
                .map(|(weights, bias)| Ok([place.put(weights)?, row(bias)?]))
                .collect::<Result<_>>()?,
            config: backbone.config.clone(),
            place,
        })
    }

    pub(super) fn forward(&self, batch: &Batch, embeddings: Matrix) -> Result<States> {
        states(&self.run(batch, self.place.put(embeddings)?, &[], 0.0)?)
    }

    /// Forward with the adapter, and back from the gradients that `loss` gives for the states.
    /// Returns the gradients of the adapter and of the embeddings.
    pub fn learn(
        &self,
        batch: &Batch,
        embeddings: Matrix,
        adapter: &Adapter,
        dropout: f32,
        loss: impl FnOnce(States) -> Result<States>,
    ) -> Result<(Parameters, Matrix)> {
        let variable = |values: Matrix| {
            Ok::<_, crate::Error>(Var::from_tensor(&self.place.put(values)?)?.into_inner())
        };
        let site = |site| {
            let [down, up] = adapter.site(site);
            Ok([variable(down.clone())?, variable(up.clone())?])
        };
        let (factors, input) =
            ((0..self.sites.len()).map(site).collect::<Result<Vec<_>>>()?, variable(embeddings)?);
        let found = self.run(batch, input.clone(), &factors, dropout)?;
        let (outer, [middle, _, last]) = (loss(states(&found)?)?, &found);
        // The gradient of this sum at the states is `outer`.
        let sum =
            ((middle * self.place.put(outer.middle)?)? + (last * self.place.put(outer.last)?)?)?;
        let gradients = sum.sum_all()?.backward()?;
        let of = |own: &Tensor| fetch(gradients.get(own).expect("each variable leads to the loss"));
        let mut parameters = Parameters::default();
        for (name, factor) in (0..).flat_map(Adapter::names).zip(factors.iter().flatten()) {
            parameters.insert(name, of(factor)?);
        }
        Ok((parameters, of(&input)?))
    }

    fn run(
        &self,
        batch: &Batch,
        x: Tensor,
        factors: &[[Tensor; 2]],
        dropout: f32,
    ) -> Result<[Tensor; 3]> {
        let mut pass =
            GpuPass { layers: self, padding: Padding::new(batch, &self.place)?, factors, dropout };
        layers::run(&mut pass, self.sites.len() / SITES_PER_LAYER, x)
    }
}

fn states([middle, before_last, last]: &[Tensor; 3]) -> Result<States> {
    Ok(States { middle: fetch(middle)?, before_last: fetch(before_last)?, last: fetch(last)? })
}

/// Attention alone needs the sequences side by side, at one length.
struct Padding {
    sequences: usize,
    length: usize,
    /// The packed row of each place, and the place of each packed row.
    rows: Tensor,
    places: Tensor,
    /// Very low for each key that is padding.
    bias: Tensor,
    /// One for each word, and then for each of LUKE's entities, if there are any.
    kinds: Option<[Tensor; 2]>,
}

impl Padding {
    fn new(batch: &Batch, Place(device, _): &Place) -> Result<Padding> {
        let (sequences, length) = (
            batch.sequences().count(),
            batch.sequences().map(|rows| rows.len()).max().unwrap_or(0),
        );
        let each = || {
            batch
                .sequences()
                .flat_map(move |rows| (0..length).map(move |at| (rows.clone(), rows.start + at)))
        };
        let grid = |values: Vec<f32>| Tensor::from_vec(values, (sequences, 1, 1, length), device);
        let kind = |entity| {
            grid(
                each()
                    .map(|(rows, row)| f32::from((row + batch.entities >= rows.end) == entity))
                    .collect(),
            )
        };
        let places = (0..).zip(each()).filter(|(_, (rows, row))| rows.contains(row));
        Ok(Padding {
            rows: Tensor::from_iter(
                each().map(|(rows, row)| row.min(rows.end - 1) as u32),
                device,
            )?,
            places: Tensor::from_iter(places.map(|(place, _): (u32, _)| place), device)?,
            bias: grid(
                each().map(|(rows, row)| if rows.contains(&row) { 0.0 } else { -1e9 }).collect(),
            )?,
            kinds: if batch.entities > 0 { Some([kind(false)?, kind(true)?]) } else { None },
            sequences,
            length,
        })
    }
}

struct GpuPass<'a> {
    layers: &'a GpuLayers,
    padding: Padding,
    /// The adapter, while it is trained.
    factors: &'a [[Tensor; 2]],
    dropout: f32,
}

impl GpuPass<'_> {
    /// Candle's fused kernels have no gradients.
    fn is_learning(&self) -> bool {
        !self.factors.is_empty()
    }
}

impl Arithmetic for GpuPass<'_> {
    type Rows = Tensor;

    fn project(&mut self, site: usize, input: &Tensor) -> Result<Tensor> {
        let [weights, bias] = &self.layers.sites[site];
        let output = input.matmul(&weights.t()?)?.broadcast_add(bias)?;
        let Some([down, up]) = self.factors.get(site) else { return Ok(output) };
        Ok((output + input.matmul(down)?.matmul(up)?)?)
    }

    fn attend(&mut self, qkv: Tensor) -> Result<Tensor> {
        let (Padding { sequences, length, rows, places, bias, kinds }, config) =
            (&self.padding, &self.layers.config);
        let (hidden, heads) = (config.hidden_size, config.num_attention_heads);
        let padded =
            qkv.index_select(rows, 0)?.reshape((*sequences, *length, (), heads, hidden / heads))?;
        let part =
            |part: usize| padded.narrow(2, part, 1)?.squeeze(2)?.transpose(1, 2)?.contiguous();
        let (keys, mut scores) = (part(KEY)?, bias.clone());
        for &(from, to, queries) in &QUADRANTS[..if kinds.is_some() { 4 } else { 1 }] {
            let mut own = (part(queries)? / ((hidden / heads) as f64).sqrt())?
                .matmul(&keys.t()?)?
                .to_dtype(DType::F32)?;
            if let Some(kinds) = kinds {
                own = own.broadcast_mul(&kinds[from].t()?)?.broadcast_mul(&kinds[to])?;
            }
            scores = own.broadcast_add(&scores)?;
        }
        let weights = if self.is_learning() {
            ops::softmax(&scores, D::Minus1)
        } else {
            ops::softmax_last_dim(&scores)
        };
        Ok(weights?
            .to_dtype(qkv.dtype())?
            .matmul(&part(VALUE)?)?
            .transpose(1, 2)?
            .reshape(((), hidden))?
            .index_select(places, 0)?)
    }

    fn gelu(&mut self, inner: Tensor) -> Result<Tensor> {
        Ok(inner.gelu_erf()?)
    }

    fn close(&mut self, site: usize, mut output: Tensor, residual: &Tensor) -> Result<Tensor> {
        if self.dropout > 0.0 {
            let kept = Tensor::rand(0f32, 1.0, output.shape(), output.device())?.ge(self.dropout)?;
            output = ((&output * kept.to_dtype(output.dtype())?)? / f64::from(1.0 - self.dropout))?;
        }
        let [scale, shift] = &self.layers.norms[site / 2];
        let norm = if self.is_learning() { ops::layer_norm_slow } else { ops::layer_norm };
        Ok(norm(&(output + residual)?, scale, shift, self.layers.config.epsilon())?)
    }
}
