//! Tunes the adapter and the heads: the order of the sentences, the steps and the checkpoints.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use factloom_core::{Matrix, Progress, Unit};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::loss::Gradients;
use super::optimiser::Optimiser;
use super::recipe::Recipe;
use super::{Outcome, TrainOptions};
use crate::backbone::Backbone;
use crate::cores;
use crate::encoder::{Adapter, Batch, Encoder, Place, Smoothing, States, Tape, Transposes, fill};
use crate::error::{Error, Result};
use crate::model::Precision;
use crate::parameters::Parameters;

/// A step's sentences are split this many ways on any machine, so that sums keep their order.
const SHARDS: usize = 2;
const WARM_UP: f32 = 0.04;
const CHECKPOINT_EVERY: Duration = Duration::from_secs(60);

pub(super) type Random = Xoshiro256PlusPlus;

/// What is trained on.
pub(super) trait Lesson: Sync {
    /// For each sentence, its tokens and how often an epoch sees it; `None` if it is too long.
    fn sizes(&self) -> Vec<Option<(usize, f64)>>;

    /// The gradients of some sentences' loss, from [`Trainer::through`].
    fn learn(
        &self,
        trainer: &Trainer,
        sentences: &[usize],
        parameters: &Parameters,
        rng: &mut Random,
    ) -> Result<Gradients>;

    /// Differs whenever the sentences or their labels do.
    fn identity(&self) -> String;
}

pub(super) struct Trainer<'a> {
    pub recipe: &'a Recipe,
    pub backbone: &'a Backbone,
    pub smoothing: Smoothing,
    pub encoder: Encoder,
    /// A GPU needs none.
    transposes: Transposes,
    out: &'a Path,
    stop_after: Option<usize>,
    progress: &'a dyn Progress,
    /// The steps of the runs that are over, and their checkpoints, which stay until the model is
    /// written.
    done: usize,
    pub checkpoints: Vec<PathBuf>,
}

impl<'a> Trainer<'a> {
    pub fn new(
        recipe: &'a Recipe,
        backbone: &'a Backbone,
        sample: &Batch,
        (out, options): (&'a Path, &TrainOptions),
        progress: &'a dyn Progress,
    ) -> Result<Trainer<'a>> {
        let smoothing = Smoothing::measure(backbone, recipe.layers, sample)?;
        let gpu = options.device.gpu()?.map(Place::for_training);
        Ok(Trainer {
            transposes: Transposes::load(
                backbone,
                if gpu.is_some() { 0 } else { recipe.layers },
                Precision::Int8,
            )?,
            encoder: Encoder::load_on(gpu, backbone, recipe.layers, None, Some(&smoothing))?,
            done: 0,
            checkpoints: Vec::new(),
            recipe,
            backbone,
            smoothing,
            out,
            stop_after: options.stop_after,
            progress,
        })
    }

    /// An adapter that changes nothing yet, with the heads that `heads` makes.
    pub fn initial(
        &self,
        heads: impl FnOnce(&mut Random) -> Result<Parameters>,
    ) -> Result<Parameters> {
        let (recipe, rng) = (self.recipe, &mut random(self.recipe, u64::MAX));
        let mut parameters =
            Adapter::initial(&self.backbone.config, recipe.layers, recipe.rank, rng);
        parameters.add(heads(rng)?);
        Ok(parameters)
    }

    /// The encoder with the adapter folded in.
    pub fn tuned(&self, parameters: &Parameters) -> Result<Encoder> {
        let adapter = Adapter::new(parameters, &self.backbone.config, self.recipe.layers)?;
        Encoder::load(self.backbone, self.recipe.layers, Some(&adapter), Some(&self.smoothing))
    }

    /// Forward to the `loss`, and back. Also gives the gradient of each row's embedding.
    pub fn through(
        &self,
        batch: &Batch,
        parameters: &Parameters,
        seed: u32,
        loss: impl FnOnce(States) -> Result<Gradients>,
    ) -> Result<(Gradients, Matrix)> {
        let adapter = Adapter::new(parameters, &self.backbone.config, self.recipe.layers)?;
        let (encoder, dropout, mut found) =
            (&self.encoder, self.recipe.dropout, Gradients::default());
        let loss = |states| {
            found = loss(states)?;
            Ok(std::mem::take(&mut found.states))
        };
        let (adapter, embeddings) = match encoder.gpu() {
            Some(layers) => {
                layers.learn(batch, encoder.embeddings.of(batch)?, &adapter, dropout, loss)?
            }
            None => {
                let mut tape = Tape::new(&adapter, &self.transposes, dropout, seed);
                let gradients = loss(encoder.forward(batch, &mut tape)?)?;
                tape.backward(encoder, batch, gradients)
            }
        };
        found.parameters.add(adapter);
        Ok((found, embeddings))
    }

    /// Goes on from this run's checkpoint if there is one, and otherwise from `start`.
    pub fn run(
        &mut self,
        lesson: &impl Lesson,
        epochs: usize,
        start: Parameters,
    ) -> Result<ControlFlow<Outcome, Parameters>> {
        let (shards, progress) = (plan(self.recipe, epochs, &lesson.sizes()), self.progress);
        if shards.is_empty() {
            return Err(Error::Training("the shares leave no sentence to train on".into()));
        }
        // The name holds a hash of the run, so that another run's checkpoint is never taken for it.
        let (recipe, backbone) = (self.recipe, self.backbone.fingerprint()?);
        let run = format!("{recipe:?} {backbone} {} {}", self.done, lesson.identity());
        let name =
            format!("checkpoint-{}.safetensors", &blake3::hash(run.as_bytes()).to_hex()[..12]);
        let mut optimiser =
            Optimiser::resume(&self.out.join(&name))?.unwrap_or_else(|| Optimiser::new(start));
        let (before, steps) = (self.done, shards.len().div_ceil(SHARDS));
        let place = |at: usize| format!("{} of {}", before + at, before + steps);
        if optimiser.steps > 0 {
            progress.note(&format!("Resuming after step {}.", place(optimiser.steps)));
        }
        progress.start("Training", Some(steps.saturating_sub(optimiser.steps) as u64), Unit::Items);
        let (mut saved, mut losses) = (Instant::now(), Vec::new());
        let last = self.stop_after.map_or(steps, |stop| stop.saturating_sub(before).min(steps));
        while optimiser.steps < last {
            losses.push(self.step(lesson, &shards, &mut optimiser)?);
            progress.advance(1);
            if saved.elapsed() > CHECKPOINT_EVERY {
                optimiser.save(self.out, &name)?;
                let loss = losses.iter().sum::<f32>() / losses.len() as f32;
                progress.note(&format!("Step {}: loss {loss:.3}.", place(optimiser.steps)));
                (saved, losses) = (Instant::now(), Vec::new());
            }
        }
        optimiser.save(self.out, &name)?;
        if optimiser.steps < steps {
            let (done, steps) = (before + optimiser.steps, before + steps);
            return Ok(ControlFlow::Break(Outcome::Stopped { done, steps }));
        }
        self.done += steps;
        self.checkpoints.push(self.out.join(name));
        Ok(ControlFlow::Continue(optimiser.parameters))
    }

    /// Takes the next step, and returns its loss for a token.
    fn step(
        &self,
        lesson: &impl Lesson,
        shards: &[Shard],
        optimiser: &mut Optimiser,
    ) -> Result<f32> {
        let own: Vec<usize> = (optimiser.steps * SHARDS..shards.len()).take(SHARDS).collect();
        let learn = |&at: &usize| {
            let rng = &mut random(self.recipe, (self.done * SHARDS + at) as u64);
            lesson.learn(self, &shards[at].sentences, &optimiser.parameters, rng)
        };
        let (mut gradients, mut loss) = (Parameters::default(), 0.0);
        for found in cores::map(&own, learn) {
            let found = found?;
            gradients.add(found.parameters);
            loss += found.loss;
        }
        if !loss.is_finite() {
            return Err(Error::Training(
                "the loss grew without bound; lower the learning_rate".into(),
            ));
        }
        let done = (optimiser.steps as f32 + 0.5) / shards.len().div_ceil(SHARDS) as f32;
        let tokens = own.iter().map(|&at| shards[at].tokens).sum();
        let rate = self.recipe.learning_rate * (done / WARM_UP).min(1.0 - done);
        optimiser.step(&gradients, tokens, rate);
        Ok(loss / tokens as f32)
    }
}

struct Shard {
    sentences: Vec<usize>,
    tokens: usize,
}

fn plan(recipe: &Recipe, epochs: usize, sizes: &[Option<(usize, f64)>]) -> Vec<Shard> {
    let (mut order, rng) = (Vec::new(), &mut random(recipe, u64::MAX - 1));
    for _ in 0..epochs {
        let start = order.len();
        for (at, (tokens, share)) in (0..).zip(sizes).filter_map(|(at, size)| Some((at, (*size)?)))
        {
            order.extend(std::iter::repeat_n((at, tokens), (share + rng.random::<f64>()) as usize));
        }
        order[start..].shuffle(rng);
    }
    let shard = |own: &[(usize, usize)]| Shard {
        sentences: own.iter().map(|&(at, _)| at).collect(),
        tokens: own.iter().map(|&(_, tokens)| tokens).sum(),
    };
    fill(&order, recipe.step_tokens / SHARDS, |&(_, tokens)| tokens)
        .into_iter()
        .map(shard)
        .collect()
}

/// Each use has a stream of its own, so that a resumed run draws the same numbers.
pub(super) fn random(recipe: &Recipe, stream: u64) -> Random {
    Random::seed_from_u64(recipe.seed.rotate_left(32) ^ stream)
}
