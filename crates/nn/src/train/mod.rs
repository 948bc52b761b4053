//! Trains an adapter and heads. The same recipe and data give the same model, whether or not the
//! run was interrupted.

mod data;
mod finish;
mod loss;
mod one_pass;
mod optimiser;
mod per_pair;
mod recipe;
mod trainer;

use std::fs;
use std::path::Path;

use factloom_core::metrics::Scores;
use factloom_core::{Progress, Schema};

pub use self::data::{Questions, read_labelled};
pub use self::recipe::{DataSet, Format, Recipe};
use crate::backbone::Backbone;
use crate::error::{At, Result};

#[derive(Clone, Debug, Default)]
pub struct TrainOptions {
    /// A folder to read the recipe's backbone from.
    pub backbone: Option<String>,
    /// Stops with a checkpoint once this many steps are done.
    pub stop_after: Option<usize>,
    /// On a GPU, two runs of a recipe differ in their dropout.
    pub device: crate::Device,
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

/// One call of [`train`].
struct Job<'a> {
    recipe: &'a Recipe,
    schema: &'a Schema,
    backbone: &'a Backbone,
    out: &'a Path,
    options: &'a TrainOptions,
    progress: &'a dyn Progress,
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
    let name = options.backbone.as_ref().unwrap_or(&recipe.backbone);
    let backbone = &Backbone::find(name, progress)?.for_method(recipe.method);
    let job = Job { recipe, schema, backbone, out, options, progress };
    match recipe.method.baseline() {
        None => one_pass::train(&job),
        Some(baseline) => per_pair::train(&job, baseline),
    }
}
