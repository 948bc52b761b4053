//! The model in use. Its encoder is loaded only if there is text to encode.

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use factloom_core::{Classifier, Exemplar, Progress, Schema, Thresholds, TrainedHeads};
use factloom_nn::{Device, Method, Model, ModelFiles, ModelOptions, Precision};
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
    pub device: Device,
}

impl ModelChoice {
    pub(crate) fn or_that_of(&self, state: Option<&State>) -> ModelChoice {
        let stored = state.and_then(|state| state.model_folder.clone());
        ModelChoice { folder: self.folder.clone().or(stored), ..self.clone() }
    }

    /// Fetches the model's backbone if it is not in the cache, so that later runs need no network.
    pub fn fetch(&self, progress: &dyn Progress) -> Result<()> {
        Engine::new(self, Precision::Int8)?.model(progress).map(drop)
    }
}

pub(crate) struct Engine {
    files: ModelFiles,
    options: ModelOptions,
    pub heads: TrainedHeads,
    model: OnceLock<Arc<Model>>,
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
            options: ModelOptions {
                backbone: choice.backbone.clone(),
                precision,
                device: choice.device,
            },
            heads: files.heads()?,
            model: OnceLock::new(),
            folder: choice.folder.as_ref().and_then(|folder| path::absolute(folder).ok()),
            hash: files.hash(),
            files,
        })
    }

    /// The model for the knowledge base in `folder`, which must be the one that it already has.
    pub fn for_state(choice: &ModelChoice, state: Option<&State>, folder: &Path) -> Result<Engine> {
        let engine = Engine::new(&choice.or_that_of(state), Precision::Int8)?;
        match state {
            Some(state) if state.model != engine.hash => Err(Error::OtherModel {
                folder: folder.into(),
                stored: state.model.clone(),
                given: engine.hash,
            }),
            _ => Ok(engine),
        }
    }

    /// All but the model's hash that findings depend on.
    pub fn judge(&self) -> String {
        let TrainedHeads { lambda, threshold, calibration, .. } = &self.heads;
        format!("{} {lambda} {threshold} {calibration:?}", env!("CARGO_PKG_VERSION"))
    }

    pub fn method(&self) -> Method {
        self.files.method()
    }

    pub fn model(&self, progress: &dyn Progress) -> Result<&Model> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        // A server or a watch makes many small changes, and loading would be most of each.
        static LAST: Mutex<Option<(String, Arc<Model>)>> = Mutex::new(None);
        let last = || LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let key = format!("{} {:?}", self.hash, self.options);
        let kept = last().clone().filter(|(own, _)| *own == key);
        let model = match kept {
            Some((_, model)) => model,
            None => Model::load(&self.files, Some(&built_in()?), &self.options, progress)?.into(),
        };
        *last() = Some((key, model.clone()));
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
