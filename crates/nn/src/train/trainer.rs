//! The order of the sentences, and one step of training.

use factloom_core::Matrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::data::{Data, Names, Sentence};
use super::finish::spread;
use super::loss::{self, Item};
use super::optimiser::Optimiser;
use super::recipe::Recipe;
use crate::backbone::Backbone;
use crate::cores;
use crate::encoder::{Adapter, Batch, Encoder, Smoothing, Tape, Transposes, fill};
use crate::error::{Error, Result};
use crate::heads::{Heads, PairLayout};
use crate::model::{BATCH_TOKENS, Precision};
use crate::parameters::Parameters;
use crate::tokens::{Tokeniser, Window};
use crate::vector::mention_states;

/// A step's sentences are split this many ways on any machine, so that sums keep their order.
const SHARDS: usize = 2;
const SAMPLED_SENTENCES: usize = 800;
const WARM_UP: f32 = 0.04;

pub(super) struct Trainer<'a> {
    recipe: &'a Recipe,
    backbone: &'a Backbone,
    data: &'a Data,
    names: Names<'a>,
    tokeniser: Tokeniser,
    smoothing: Smoothing,
    encoder: Encoder,
    transposes: Transposes,
    /// The sentences of each shard of the whole run.
    shards: Vec<Vec<usize>>,
}

impl<'a> Trainer<'a> {
    pub fn new(recipe: &'a Recipe, backbone: &'a Backbone, data: &'a Data) -> Result<Trainer<'a>> {
        let tokeniser = Tokeniser::load(backbone)?;
        let windows: Vec<Option<Window>> = data
            .training
            .par_iter()
            .map(|sentence| window(&tokeniser, sentence))
            .collect::<Result<_>>()?;
        let shards = plan(recipe, &data.training, &windows);
        if shards.is_empty() {
            return Err(Error::Training("the shares leave no sentence to train on".into()));
        }
        let smoothing =
            Smoothing::measure(backbone, recipe.layers, &Batch::sample(windows.iter().flatten()))?;
        Ok(Trainer {
            encoder: Encoder::load(backbone, recipe.layers, None, Some(&smoothing))?,
            transposes: Transposes::load(backbone, recipe.layers, Precision::Int8)?,
            names: Names::new(&data.training),
            recipe,
            backbone,
            data,
            tokeniser,
            smoothing,
            shards,
        })
    }

    pub fn steps(&self) -> usize {
        self.shards.len().div_ceil(SHARDS)
    }

    pub fn into_smoothing(self) -> Smoothing {
        self.smoothing
    }

    pub fn initial(&self) -> Parameters {
        let (config, rng) = (&self.backbone.config, &mut random(self.recipe, u64::MAX));
        let mut parameters = Adapter::initial(config, self.recipe.layers, self.recipe.rank, rng);
        parameters.add(Heads::initial(config.hidden_size, rng));
        parameters.add(loss::initial_outputs(self.data.outputs.len(), rng));
        parameters
    }

    /// The trained states of the mentions that are in facts, from each data set alike.
    pub fn sample_mentions(&self, parameters: &Parameters) -> Result<Matrix> {
        let adapter = Adapter::new(parameters, &self.backbone.config, self.recipe.layers)?;
        let encoder = Encoder::load(
            self.backbone,
            self.recipe.layers,
            Some(&adapter),
            Some(&self.smoothing),
        )?;
        let mut sample = Vec::new();
        for set in self.data.training.chunk_by(|a, b| a.set == b.set) {
            for sentence in spread(
                set.iter().filter(|sentence| !sentence.labels.is_empty()).collect(),
                SAMPLED_SENTENCES,
            ) {
                sample.extend(window(&self.tokeniser, sentence)?.map(|window| (sentence, window)));
            }
        }
        let states = |sample: &&[(&Sentence, Window)]| -> Result<Vec<f32>> {
            let (batch, mut layout) =
                (Batch::new(sample.iter().map(|(_, window)| window)), PairLayout::default());
            for ((sentence, window), rows) in sample.iter().zip(batch.sequences()) {
                let label = &sentence.labels[sentence.labels.len() / 2];
                layout.push(
                    rows.start,
                    &[label.subject, label.object]
                        .map(|end| window.covered(sentence.mentions[end].span)),
                    &[],
                );
            }
            Ok(mention_states(&encoder.forward(&batch, &mut ())?, &layout).data)
        };
        let batches = fill(&sample, BATCH_TOKENS, |(_, window)| window.ids.len());
        let data = cores::map(&batches, states).into_iter().collect::<Result<Vec<_>>>()?.concat();
        Ok(Matrix::new(2 * sample.len(), 2 * self.backbone.config.hidden_size, data))
    }

    /// Takes the next step, and returns its loss for a token.
    pub fn step(&self, optimiser: &mut Optimiser) -> Result<f32> {
        let shards: Vec<usize> =
            (optimiser.steps * SHARDS..self.shards.len()).take(SHARDS).collect();
        let (mut gradients, mut loss, mut tokens) = (Parameters::default(), 0.0, 0);
        for shard in cores::map(&shards, |&shard| self.shard(shard, &optimiser.parameters)) {
            let shard = shard?;
            gradients.add(shard.0);
            (loss, tokens) = (loss + shard.1, tokens + shard.2);
        }
        if !loss.is_finite() {
            return Err(Error::Training(
                "the loss grew without bound; lower the learning_rate".into(),
            ));
        }
        let done = (optimiser.steps as f32 + 0.5) / self.steps() as f32;
        optimiser.step(
            &gradients,
            tokens,
            self.recipe.learning_rate * (done / WARM_UP).min(1.0 - done),
        );
        Ok(loss / tokens as f32)
    }

    /// The gradients, the loss and the number of tokens.
    fn shard(&self, shard: usize, parameters: &Parameters) -> Result<(Parameters, f32, usize)> {
        let (recipe, rng) = (self.recipe, &mut random(self.recipe, shard as u64));
        let mut items = Vec::new();
        for sentence in self.shards[shard].iter().map(|&at| &self.data.training[at]) {
            let swapped =
                rng.random_bool(recipe.swap_names).then(|| self.names.swap(sentence, rng));
            // Longer names can push a sentence out of its window.
            for sentence in swapped.into_iter().chain([sentence.clone()]) {
                if let Some(window) = window(&self.tokeniser, &sentence)? {
                    items.push(Item { set: &recipe.data[sentence.set], sentence, window });
                    break;
                }
            }
        }
        let batch = Batch::new(items.iter().map(|item| &item.window));
        let adapter = Adapter::new(parameters, &self.backbone.config, recipe.layers)?;
        let mut tape = Tape::new(&adapter, &self.transposes, recipe.dropout, rng.random());
        let states = self.encoder.forward(&batch, &mut tape)?;
        let tokens = states.last.rows;
        let mut found = loss::gradients(parameters, states, &items, &batch)?;
        found.heads.add(tape.backward(&self.encoder, &batch, found.states));
        Ok((found.heads, found.loss, tokens))
    }
}

/// `None` for a sentence that does not fit in one window.
fn window(tokeniser: &Tokeniser, sentence: &Sentence) -> Result<Option<Window>> {
    let mut windows = tokeniser.windows(&sentence.text, (0..sentence.text.len()).into())?;
    Ok(windows.pop().filter(|_| windows.is_empty()))
}

fn plan(recipe: &Recipe, sentences: &[Sentence], windows: &[Option<Window>]) -> Vec<Vec<usize>> {
    let (mut order, rng) = (Vec::new(), &mut random(recipe, u64::MAX - 1));
    for _ in 0..recipe.epochs {
        let start = order.len();
        for (at, sentence) in sentences.iter().enumerate().filter(|&(at, _)| windows[at].is_some())
        {
            let set = &recipe.data[sentence.set];
            let share = if sentence.labels.is_empty() { set.empty_share } else { set.share };
            order.extend(std::iter::repeat_n(at, (share + rng.random::<f64>()) as usize));
        }
        order[start..].shuffle(rng);
    }
    let tokens = |&at: &usize| windows[at].as_ref().map_or(0, |window| window.ids.len());
    fill(&order, recipe.step_tokens / SHARDS, tokens).into_iter().map(Vec::from).collect()
}

/// Each use has a stream of its own, so that a resumed run draws the same numbers.
fn random(recipe: &Recipe, stream: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(recipe.seed.rotate_left(32) ^ stream)
}
