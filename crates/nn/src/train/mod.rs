//! Trains an adapter, the tagger and the heads. The same recipe and data give the same model,
//! whether or not the run was interrupted.

mod data;
mod finish;
mod loss;
mod optimiser;
mod recipe;
mod trainer;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use factloom_core::{Progress, Schema, Unit};

use self::data::Data;
pub use self::data::read_examples;
pub use self::finish::Scores;
use self::optimiser::Optimiser;
pub use self::recipe::{DataSet, Format, Recipe};
use self::trainer::Trainer;
use crate::backbone::Backbone;
use crate::error::{At, Error, Result};
use crate::model::files::{Description, FORMAT};
use crate::{Model, ModelOptions};

const CHECKPOINT_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// A folder to read the recipe's backbone from.
    pub backbone: Option<String>,
    /// Stops with a checkpoint once this many steps are done.
    pub stop_after: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// The model is written. It has scores if sentences were held out.
    Done(Option<Scores>),
    Stopped {
        done: usize,
        steps: usize,
    },
}

/// Writes a model for the relations of `schema` to the folder `out`, going on from a checkpoint
/// of the same recipe and data if one is there.
pub fn train(
    recipe: &Recipe,
    schema: &Schema,
    out: &Path,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<Outcome> {
    recipe.check()?;
    fs::create_dir_all(out).at(out)?;
    let backbone = Backbone::find(options.backbone.as_ref().unwrap_or(&recipe.backbone), progress)?;
    let data = Data::read(recipe, schema, progress)?;
    let labelled = |&r: &usize| {
        data.training.iter().flat_map(|sentence| &sentence.labels).any(|label| label.output == r)
    };
    let relations: Vec<usize> = (0..schema.relations.len()).filter(labelled).collect();
    if relations.is_empty() {
        return Err(Error::Training(
            "the data has no fact of any of the schema's relations".into(),
        ));
    }
    let trainer = Trainer::new(recipe, &backbone, &data)?;

    let checkpoint = checkpoint_name(recipe, &backbone, &data)?;
    let mut optimiser = Optimiser::resume(&out.join(&checkpoint))?
        .unwrap_or_else(|| Optimiser::new(trainer.initial()));
    let steps = trainer.steps();
    if optimiser.steps > 0 {
        progress.note(&format!("Resuming after step {} of {steps}.", optimiser.steps));
    }
    progress.start("Training", Some(steps.saturating_sub(optimiser.steps) as u64), Unit::Items);
    let (mut saved, mut losses) = (Instant::now(), Vec::new());
    while optimiser.steps < options.stop_after.map_or(steps, |stop| stop.min(steps)) {
        losses.push(trainer.step(&mut optimiser)?);
        progress.advance(1);
        if saved.elapsed() > CHECKPOINT_EVERY {
            optimiser.save(out, &checkpoint)?;
            let loss = losses.iter().sum::<f32>() / losses.len() as f32;
            progress.note(&format!("Step {} of {steps}: loss {loss:.3}.", optimiser.steps));
            (saved, losses) = (Instant::now(), Vec::new());
        }
    }
    optimiser.save(out, &checkpoint)?;
    if optimiser.steps < steps {
        return Ok(Outcome::Stopped { done: optimiser.steps, steps });
    }

    progress.start("Choosing the threshold", None, Unit::Items);
    let mut parameters = optimiser.parameters;
    let mentions = trainer.sample_mentions(&parameters)?;
    trainer.into_smoothing().write(&mut parameters);
    finish::keep_heads(&mut parameters, &relations, mentions)?;
    let description = Description {
        format: FORMAT,
        backbone: recipe.backbone.clone(),
        backbone_fingerprint: backbone.fingerprint()?,
        layers: recipe.layers,
        relations: relations.iter().map(|&r| schema.relations[r].name.clone()).collect(),
        lambda: 1.0,
        threshold: 0.5,
    };
    let options = ModelOptions { backbone: options.backbone.clone(), ..ModelOptions::default() };
    let model = Model::load(&finish::files(&description, &parameters), &options, progress)?;
    finish::add_background(&mut parameters, &model, &data, schema)?;
    let mut files = finish::files(&description, &parameters);
    let scores = finish::calibrate(&mut files, &model, &data.held_out, schema)?;
    files.write(out)?;
    fs::remove_file(out.join(checkpoint)).at(out)?;
    Ok(Outcome::Done(scores))
}

/// The name holds a hash of the run, so that another run's checkpoint is never taken for it.
fn checkpoint_name(recipe: &Recipe, backbone: &Backbone, data: &Data) -> Result<String> {
    let run =
        format!("{recipe:?} {} {:?} {:?}", backbone.fingerprint()?, data.outputs, data.training);
    Ok(format!("checkpoint-{}.safetensors", &blake3::hash(run.as_bytes()).to_hex()[..12]))
}
