//! A trained model as it is stored: a description and the parameters that training changed.

use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::path::Path;

use factloom_core::{Calibration, Head, PAIR_DIMENSIONS, PairVector, Status, TrainedHeads};
use serde::{Deserialize, Serialize};

use crate::baselines::Method;
use crate::error::{At, Error, Result};
use crate::parameters::Parameters;

const DESCRIPTION: &str = "model.json";
const PARAMETERS: &str = "model.safetensors";

/// A row for each relation, then one for each status.
pub(crate) const CLASSIFIER_WEIGHTS: &str = "classifier.weights";
pub(crate) const CLASSIFIER_BIASES: &str = "classifier.biases";
pub(crate) const BACKGROUND: &str = "classifier.background";

/// The version of the layout of these files.
pub(crate) const FORMAT: u32 = 2;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    pub format: u32,
    pub method: Method,
    pub backbone: String,
    pub backbone_fingerprint: String,
    pub layers: usize,
    /// The relations that have a head, in the order of the heads.
    pub relations: Vec<String>,
    pub lambda: f32,
    pub threshold: f32,
    pub calibration: Calibration,
    /// Whether its labels had pronouns as arguments. If not, it pairs none.
    pub anaphors: bool,
}

#[derive(Clone)]
pub struct ModelFiles {
    pub(crate) description: Description,
    pub(crate) parameters: Cow<'static, [u8]>,
}

impl ModelFiles {
    /// From the contents of `model.json` and `model.safetensors`.
    pub fn new(
        description: &[u8],
        parameters: impl Into<Cow<'static, [u8]>>,
    ) -> Result<ModelFiles> {
        let description: Description = serde_json::from_slice(description)
            .map_err(|error| Error::Damaged(format!("{DESCRIPTION}: {error}")))?;
        if description.format != FORMAT {
            let problem =
                format!("it has format {}, and this factloom reads {FORMAT}", description.format);
            return Err(Error::file(Path::new(DESCRIPTION), problem));
        }
        Ok(ModelFiles { description, parameters: parameters.into() })
    }

    pub fn read(folder: &Path) -> Result<ModelFiles> {
        let read = |name| fs::read(folder.join(name)).at(&folder.join(name));
        ModelFiles::new(&read(DESCRIPTION)?, read(PARAMETERS)?)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let description = serde_json::to_string_pretty(&self.description).at(folder)? + "\n";
        replace(folder, PARAMETERS, &self.parameters)?;
        replace(folder, DESCRIPTION, description.as_bytes())
    }

    pub fn method(&self) -> Method {
        self.description.method
    }

    /// All that classifying stored vectors needs. It takes no backbone.
    pub fn heads(&self) -> Result<TrainedHeads> {
        let (description, parameters) =
            (&self.description, Parameters::from_bytes(&self.parameters, "classifier.")?);
        let count = description.relations.len() + Status::ALL.len();
        let weights = parameters.shaped(CLASSIFIER_WEIGHTS, count, PAIR_DIMENSIONS)?;
        let biases = parameters.shaped(CLASSIFIER_BIASES, 1, count)?;
        let mut heads = weights
            .iter_rows()
            .zip(&biases.data)
            .map(|(weights, &bias)| Head { weights: weights.into(), bias });
        let background =
            parameters.shaped(BACKGROUND, parameters.get(BACKGROUND)?.rows, PAIR_DIMENSIONS)?;
        Ok(TrainedHeads {
            relations: description.relations.iter().cloned().zip(&mut heads).collect(),
            statuses: heads.collect(),
            background: background.iter_rows().map(PairVector::new).collect(),
            lambda: description.lambda,
            threshold: description.threshold,
            calibration: description.calibration,
        })
    }

    /// Two models have the same hash only if they give the same vectors.
    pub fn hash(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.description.backbone_fingerprint.as_bytes()).update(&self.parameters);
        hasher.finalize().to_hex()[..16].into()
    }
}

/// Writes a file so that a crash leaves either the old one or the new one.
pub(crate) fn replace(folder: &Path, name: &str, contents: &[u8]) -> Result<()> {
    let (path, partial) = (folder.join(name), folder.join(format!("{name}.partial")));
    fs::create_dir_all(folder).at(folder)?;
    let mut file = fs::File::create(&partial).at(&path)?;
    file.write_all(contents).and_then(|()| file.sync_all()).at(&path)?;
    fs::rename(&partial, &path).at(&path)
}
