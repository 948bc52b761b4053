//! The model in use. Its encoder is loaded only if there is text to encode.

use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;

use factloom_core::{Classifier, Exemplar, Progress, Schema, Thresholds, TrainedHeads};
use factloom_nn::{Method, Model, ModelFiles, ModelOptions, Precision};
use factloom_store::State;

use crate::error::{Error, Result};

const NEWS_DESCRIPTION: &[u8] = include_bytes!("../models/news/model.json");
const NEWS_PARAMETERS: &[u8] = include_bytes!("../models/news/model.safetensors");

/// Which model to use. The default is the built-in one, or the one that a knowledge base was
/// built with.
#[derive(Clone, Debug, Default)]
pub struct ModelChoice {
    /// A folder written by [`crate::train`].
    pub folder: Option<PathBuf>,
    /// A folder with the backbone's files, in place of the model hub.
    pub backbone: Option<String>,
}

pub(crate) struct Engine {
    files: ModelFiles,
    options: ModelOptions,
    pub heads: TrainedHeads,
    model: OnceLock<Model>,
    pub folder: Option<PathBuf>,
    pub hash: String,
}

fn built_in() -> Result<ModelFiles> {
    Ok(ModelFiles::new(NEWS_DESCRIPTION, NEWS_PARAMETERS)?)
}

impl Engine {
    pub fn new(choice: &ModelChoice, precision: Precision) -> Result<Engine> {
        let files = match &choice.folder {
            Some(folder) => ModelFiles::read(folder)?,
            None => built_in()?,
        };
        Ok(Engine {
            options: ModelOptions { backbone: choice.backbone.clone(), precision },
            heads: files.heads()?,
            model: OnceLock::new(),
            folder: choice.folder.as_ref().and_then(|folder| path::absolute(folder).ok()),
            hash: files.hash(),
            files,
        })
    }

    /// The model for the knowledge base in `folder`, which must be the one that it already has.
    pub fn for_state(choice: &ModelChoice, state: Option<&State>, folder: &Path) -> Result<Engine> {
        let stored = state.and_then(|state| state.model_folder.clone());
        let engine = Engine::new(
            &ModelChoice { folder: choice.folder.clone().or(stored), ..choice.clone() },
            Precision::Int8,
        )?;
        match state {
            Some(state) if state.model != engine.hash => Err(Error::OtherModel {
                folder: folder.into(),
                stored: state.model.clone(),
                given: engine.hash,
            }),
            _ => Ok(engine),
        }
    }

    pub fn method(&self) -> Method {
        self.files.method()
    }

    pub fn model(&self, progress: &dyn Progress) -> Result<&Model> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        let model = Model::load(&self.files, Some(&built_in()?), &self.options, progress)?;
        Ok(self.model.get_or_init(|| model))
    }

    pub fn classifier(
        &self,
        schema: &Schema,
        exemplars: &[Exemplar],
        thresholds: &Thresholds,
    ) -> Result<Classifier> {
        let members: Vec<_> =
            exemplars.iter().filter_map(|exemplar| exemplar.member(schema)).collect();
        Ok(Classifier::fit(schema, &self.heads, &members, thresholds)?)
    }
}
