//! Turns trained parameters into a model's files.

use std::fs;

use factloom_core::{Calibration, Matrix, PAIR_DIMENSIONS, PairVector};
use safetensors::Dtype;

use super::Job;
use super::trainer::Trainer;
use crate::encoder::Batch;
use crate::error::{At, Error, Result};
use crate::model::files::{BACKGROUND, CLASSIFIER_BIASES, CLASSIFIER_WEIGHTS, Description, FORMAT};
use crate::parameters::Parameters;
use crate::vector::Condenser;
use crate::{Model, ModelFiles, ModelOptions};

/// How many pairs with no relation a model keeps.
pub(super) const BACKGROUND_PAIRS: usize = 192;
/// Each head takes one value of a stored vector's half, and must leave room for the components.
const MOST_RELATIONS: usize = 100;

/// A model that is trained, and not yet written.
pub(super) struct Draft {
    pub description: Description,
    parameters: Parameters,
}

impl Job<'_> {
    pub(super) fn trainer(&self, sample: &Batch) -> Result<Trainer<'_>> {
        Trainer::new(self.recipe, self.backbone, sample, (self.out, self.options), self.progress)
    }

    /// The positions in the schema of the relations that get a head.
    pub(super) fn relations(&self, has_labels: impl Fn(usize) -> bool) -> Result<Vec<usize>> {
        let relations: Vec<_> =
            (0..self.schema.relations.len()).filter(|&r| has_labels(r)).collect();
        let problem = match relations.len() {
            0 => "the data has no fact of any of the schema's relations".into(),
            1..=MOST_RELATIONS => return Ok(relations),
            _ => format!("a model has heads for at most {MOST_RELATIONS} relations"),
        };
        Err(Error::Training(problem))
    }

    /// `heads` has the weights and biases of the `relations`, and then of the statuses.
    pub(super) fn draft(
        &self,
        trainer: &Trainer,
        mut parameters: Parameters,
        relations: &[usize],
        (weights, biases): (Matrix, Vec<f32>),
        condenser: Condenser,
    ) -> Result<Draft> {
        trainer.smoothing.write(&mut parameters);
        parameters.insert(CLASSIFIER_WEIGHTS, condenser.translate(&weights));
        parameters.insert(CLASSIFIER_BIASES, Matrix::new(1, biases.len(), biases));
        parameters.insert(BACKGROUND, Matrix::zeros(0, PAIR_DIMENSIONS));
        condenser.write(&mut parameters);
        let description = Description {
            format: FORMAT,
            method: self.recipe.method,
            backbone: self.recipe.backbone.clone(),
            backbone_fingerprint: self.backbone.fingerprint()?,
            layers: self.recipe.layers,
            relations: relations.iter().map(|&r| self.schema.relations[r].name.clone()).collect(),
            lambda: 1.0,
            threshold: 0.5,
            calibration: Calibration::default(),
            anaphors: false,
        };
        Ok(Draft { description, parameters })
    }

    pub(super) fn load(&self, draft: &Draft) -> Result<Model> {
        let options = ModelOptions {
            backbone: self.options.backbone.clone(),
            device: self.options.device,
            ..ModelOptions::default()
        };
        Model::load(&draft.files(), None, &options, self.progress)
    }

    pub(super) fn write(&self, files: &ModelFiles, trainer: &Trainer) -> Result<()> {
        files.write(self.out)?;
        trainer.checkpoints.iter().try_for_each(|path| fs::remove_file(path).at(path))
    }
}

impl Draft {
    pub fn set_background(&mut self, vectors: Vec<PairVector>) {
        self.parameters.insert(BACKGROUND, PairVector::stack(&spread(vectors, BACKGROUND_PAIRS)));
    }

    pub fn files(&self) -> ModelFiles {
        ModelFiles {
            description: self.description.clone(),
            parameters: self.parameters.to_bytes(Dtype::F16).into(),
        }
    }
}

/// At most `count` of the items, evenly spaced.
pub(super) fn spread<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let step = items.len().div_ceil(count).max(1);
    items.into_iter().step_by(step).collect()
}
