//! From the encoder's states to tags and pair vectors. Written in candle, which derives the
//! gradients for training.

use std::collections::BTreeMap;
use std::ops::Range;

use candle_core::{CpuStorage, CustomOp2, Device, Layout, Shape, Tensor, Var};
use factloom_core::Matrix;
use factloom_core::matrix::View;
use rand::Rng;

use crate::error::{Error, Result};
use crate::parameters::Parameters;
use crate::tagging::TAGS;

/// The width of the pair network's vector.
pub(crate) const LEARNT: usize = 256;
const WIDTH: usize = 256;
const INNER: usize = 384;
/// Distances have this many sizes in each direction.
const DISTANCES: usize = 10;

/// The mentions and pairs of a batch, by the rows of their tokens.
#[derive(Default)]
pub(crate) struct PairLayout {
    firsts: Vec<u32>,
    lasts: Vec<u32>,
    /// Two mentions, the earlier one first.
    pairs: Vec<[u32; 2]>,
    /// The tokens between each pair's mentions; the sequence's opening mark if there are none.
    gaps: Vec<Range<usize>>,
}

impl PairLayout {
    /// Adds the sequence that starts at row `start`. Its mentions are ranges of its tokens.
    pub fn push(&mut self, start: usize, mentions: &[Range<usize>], pairs: &[(usize, usize)]) {
        let base = self.firsts.len();
        self.firsts.extend(mentions.iter().map(|tokens| (start + 1 + tokens.start) as u32));
        self.lasts.extend(mentions.iter().map(|tokens| (start + tokens.end) as u32));
        for &(a, b) in pairs {
            self.pairs.push([a, b].map(|mention| (base + mention) as u32));
            let gap = start + 1 + mentions[a].end..start + 1 + mentions[b].start;
            self.gaps.push(if gap.is_empty() { start..start + 1 } else { gap });
        }
    }

    pub fn pairs(&self) -> &[[u32; 2]] {
        &self.pairs
    }

    /// The rows of each mention's tokens.
    pub fn mentions(&self) -> impl Iterator<Item = Range<usize>> {
        self.firsts.iter().zip(&self.lasts).map(|(&first, &last)| first as usize..last as usize + 1)
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    fn distance(&self, [a, b]: [u32; 2]) -> u32 {
        let tokens = self.firsts[b as usize].saturating_sub(self.lasts[a as usize]).max(1);
        (((tokens as f32).log2() * 1.7) as u32).min(DISTANCES as u32 - 1)
    }

    /// For each pair and column of `values`, the row of its gap with the largest value.
    fn strongest_in_gaps(&self, values: &Matrix) -> Vec<u32> {
        let mut rows = Vec::with_capacity(self.gaps.len() * values.cols);
        for gap in &self.gaps {
            let (mut best, mut at) = ([f32::NEG_INFINITY; WIDTH], [gap.start as u32; WIDTH]);
            for row in gap.clone() {
                for ((best, at), &value) in best.iter_mut().zip(&mut at).zip(values.row(row)) {
                    (*best, *at) = if value > *best { (value, row as u32) } else { (*best, *at) };
                }
            }
            rows.extend(at);
        }
        rows
    }
}

pub(crate) struct Heads(pub BTreeMap<String, Tensor>);

impl Heads {
    pub fn initial(hidden: usize, rng: &mut impl Rng) -> Parameters {
        let mut parameters = Parameters::default();
        for (name, inputs, outputs) in [
            ("tagger", hidden, TAGS),
            ("roles", 3 * hidden, 2 * WIDTH),
            ("gap", hidden, WIDTH),
            ("inner", 2 * WIDTH, INNER),
            ("half", INNER, LEARNT / 2),
        ] {
            parameters.insert_random(format!("heads.{name}.weight"), inputs, outputs, rng);
            parameters.insert(format!("heads.{name}.bias"), Matrix::zeros(1, outputs));
        }
        parameters.insert_random("heads.distance", 2 * DISTANCES, WIDTH, rng);
        parameters
    }

    /// `wrap` makes each matrix a constant or a variable.
    pub fn new(parameters: &Parameters, wrap: impl Fn(Matrix) -> Result<Tensor>) -> Result<Heads> {
        let own = parameters.0.iter().filter(|(name, _)| name.starts_with("heads."));
        own.map(|(name, matrix)| Ok((name.clone(), wrap(matrix.clone())?)))
            .collect::<Result<_>>()
            .map(Heads)
    }

    /// A row of scores for each token.
    pub fn tags(&self, last: &Tensor) -> Result<Tensor> {
        self.linear("tagger", last)
    }

    /// A unit vector for each pair: its reading from the first mention to the second, then the
    /// reading the other way.
    pub fn pairs(&self, middle: &Tensor, last: &Tensor, layout: &PairLayout) -> Result<Tensor> {
        let ends =
            [pick(last, &layout.firsts)?, pick(last, &layout.lasts)?, pick(middle, &layout.lasts)?];
        // Row 2m is mention m as a subject, and row 2m + 1 the same as an object.
        let roles = self.linear("roles", &Tensor::cat(&ends, 1)?)?.reshape(((), WIDTH))?;

        let count = layout.pairs.len();
        let tokens = self.linear("gap", last)?;
        let strongest = layout.strongest_in_gaps(&matrix(&tokens)?);
        let gaps = tokens.gather(&Tensor::from_vec(strongest, (count, WIDTH), &Device::Cpu)?, 0)?;

        // From here each pair has two rows, one for each direction.
        let rows = |of: &dyn Fn(u32, [u32; 2]) -> [u32; 2]| -> Vec<u32> {
            (0..).zip(&layout.pairs).flat_map(|(at, &pair)| of(at, pair)).collect()
        };
        let subjects = pick(&roles, &rows(&|_, [a, b]| [2 * a, 2 * b]))?;
        let objects = pick(&roles, &rows(&|_, [a, b]| [2 * b + 1, 2 * a + 1]))?;
        let gaps = pick(&gaps, &rows(&|at, _| [at, at]))?;
        let distances =
            rows(&|_, pair| [0, DISTANCES as u32].map(|way| way + layout.distance(pair)));
        let distances = pick(self.get("heads.distance")?, &distances)?;

        let mixed = (((&subjects + &objects)? + gaps)? + distances)?.relu()?;
        let inner =
            self.linear("inner", &Tensor::cat(&[mixed, (subjects * objects)?], 1)?)?.relu()?;
        let vectors = self.linear("half", &inner)?.reshape((count, LEARNT))?;
        Ok(vectors.broadcast_div(&(vectors.sqr()?.sum_keepdim(1)? + 1e-6)?.sqrt()?)?)
    }

    pub fn linear(&self, name: &str, input: &Tensor) -> Result<Tensor> {
        let part = |part| self.get(&format!("heads.{name}.{part}"));
        Ok(product(input, part("weight")?)?.broadcast_add(part("bias")?)?)
    }

    pub fn get(&self, name: &str) -> Result<&Tensor> {
        self.0.get(name).ok_or_else(|| Error::Damaged(format!("it has no {name}")))
    }
}

pub(crate) fn pick(from: &Tensor, rows: &[u32]) -> Result<Tensor> {
    Ok(from.index_select(&Tensor::new(rows, &Device::Cpu)?, 0)?)
}

pub(crate) fn product(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    Ok(a.apply_op2(b, Product)?)
}

pub(crate) fn variable(matrix: Matrix) -> Result<Tensor> {
    Ok(Var::from_tensor(&tensor(matrix)?)?.into_inner())
}

pub(crate) fn tensor(matrix: Matrix) -> Result<Tensor> {
    Ok(Tensor::from_vec(matrix.data, (matrix.rows, matrix.cols), &Device::Cpu)?)
}

pub(crate) fn matrix(tensor: &Tensor) -> Result<Matrix> {
    let (rows, cols) = tensor.dims2()?;
    Ok(Matrix::new(rows, cols, tensor.flatten_all()?.to_vec1()?))
}

/// Candle's own product has no AVX-512, and its rounding depends on the size of the batch.
struct Product;

impl CustomOp2 for Product {
    fn name(&self) -> &'static str {
        "product"
    }

    fn cpu_fwd(
        &self,
        a: &CpuStorage,
        a_layout: &Layout,
        b: &CpuStorage,
        b_layout: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        fn view<'a>(storage: &'a CpuStorage, layout: &Layout) -> candle_core::Result<View<'a>> {
            let (shape, data) =
                (layout.shape().dims2()?, &storage.as_slice::<f32>()?[layout.start_offset()..]);
            View::from_slice_with_strides(
                shape.into(),
                data,
                [layout.stride()[0], layout.stride()[1]],
            )
            .map_err(candle_core::Error::msg)
        }
        if a_layout.shape().dims2()?.1 != b_layout.shape().dims2()?.0 {
            candle_core::bail!("cannot multiply {:?} by {:?}", a_layout.shape(), b_layout.shape());
        }
        let product = Matrix::product(view(a, a_layout)?, view(b, b_layout)?);
        Ok((CpuStorage::F32(product.data), (product.rows, product.cols).into()))
    }

    fn bwd(
        &self,
        a: &Tensor,
        b: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> candle_core::Result<(Option<Tensor>, Option<Tensor>)> {
        let of_a = gradient.apply_op2_no_bwd(&b.t()?, self)?;
        Ok((Some(of_a), Some(a.t()?.apply_op2_no_bwd(gradient, self)?)))
    }
}
