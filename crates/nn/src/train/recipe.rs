//! What to train, on which data, as users write it in TOML.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use std::str::FromStr;

use factloom_core::Status;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::baselines::Method;
use crate::error::{At, Error, Result};

/// docs/training.md explains each setting.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub method: Method,
    pub backbone: String,
    /// A tagger of CoNLL's four types, which labels the mentions that are in no fact.
    pub teacher: Option<String>,
    pub seed: u64,
    pub layers: usize,
    pub rank: usize,
    pub epochs: usize,
    pub learning_rate: f32,
    pub step_tokens: usize,
    pub dropout: f32,
    /// The share of sentences whose names are swapped for others, each time they are seen.
    pub swap_names: f64,
    /// Only this many labels of each class are used, and the other sentences count as unlabelled.
    pub seeds: Option<usize>,
    /// After the seeds, each round takes this share of the unlabelled pairs as exemplars, and tunes
    /// on them for `round_epochs`.
    pub rounds: Vec<f32>,
    pub round_epochs: usize,
    pub data: Vec<DataSet>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataSet {
    pub path: PathBuf,
    pub format: Format,
    /// TACREV's or Re-TACRED's corrections to a file of TACRED.
    pub patch: Option<PathBuf>,
    /// How often an epoch sees each sentence that has a fact, on average.
    pub share: f64,
    /// The same for a sentence with none.
    pub empty_share: f64,
    /// How much its relation labels count.
    pub weight: f32,
    /// Every n-th document is kept out of training, to choose the threshold and λ.
    pub hold_out_every: Option<usize>,
    /// The same for this many documents, evenly spaced.
    pub hold_out: usize,
    /// Its relations are not the schema's, unless `rename` says so. They shape the pair vector
    /// and get no head. It is not expected to mark titles.
    pub auxiliary: bool,
    pub rename: BTreeMap<String, String>,
    /// Its auxiliary relations that hold both ways.
    pub symmetric: Vec<String>,
    /// Its relations whose sentences are not trained on, so that they can stand for new ones.
    pub leave_out: Vec<String>,
    /// What a fact with no status may be.
    pub statuses: Vec<Status>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// JSON Lines of documents with `facts`.
    Facts,
    Docred,
    Core,
    Conll04,
    Fewrel,
    Semeval,
    Tacred,
}

impl FromStr for Format {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Format, Self::Err> {
        Format::deserialize(name.to_lowercase().into_deserializer())
    }
}

impl Default for Recipe {
    fn default() -> Recipe {
        Recipe {
            method: Method::OnePass,
            backbone: "distilbert/distilroberta-base".into(),
            teacher: Some("dslim/distilbert-NER".into()),
            seed: 0,
            layers: 6,
            rank: 32,
            epochs: 10,
            learning_rate: 1e-3,
            step_tokens: 640,
            dropout: 0.1,
            swap_names: 0.3,
            seeds: None,
            rounds: Vec::new(),
            round_epochs: 1,
            data: Vec::new(),
        }
    }
}

impl Default for DataSet {
    fn default() -> DataSet {
        DataSet {
            path: PathBuf::new(),
            format: Format::Facts,
            patch: None,
            share: 1.0,
            empty_share: 0.5,
            weight: 1.0,
            hold_out_every: None,
            hold_out: 0,
            auxiliary: false,
            rename: BTreeMap::new(),
            symmetric: Vec::new(),
            leave_out: Vec::new(),
            statuses: vec![Status::Asserted],
        }
    }
}

impl Recipe {
    /// The data's paths are taken from `data`, or else from the recipe's own folder. One that
    /// starts with `./` is always beside the recipe.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Recipe> {
        let mut recipe: Recipe = toml::from_str(&fs::read_to_string(path).at(path)?).at(path)?;
        let own = path.parent().unwrap_or(Path::new(""));
        for path in
            recipe.data.iter_mut().flat_map(|set| set.patch.iter_mut().chain([&mut set.path]))
        {
            *path = data.filter(|_| !path.starts_with(".")).unwrap_or(own).join(&path);
        }
        recipe.teacher.take_if(|teacher| teacher.is_empty());
        Ok(recipe)
    }

    pub(super) fn check(&self) -> Result<()> {
        let shares =
            self.data.iter().flat_map(|set| [set.share, set.empty_share, set.weight.into()]);
        let rules = [
            (!self.data.is_empty(), "a [[data]] table"),
            ((1..=256).contains(&self.rank), "a rank from 1 to 256"),
            ((1..=1000).contains(&self.epochs), "from 1 to 1,000 epochs"),
            (self.step_tokens >= 16, "step_tokens of 16 or more"),
            (
                self.learning_rate > 0.0 && self.learning_rate <= 1.0,
                "a learning_rate above 0, up to 1",
            ),
            ((0.0..1.0).contains(&self.dropout), "a dropout from 0 to below 1"),
            ((0.0..=1.0).contains(&self.swap_names), "swap_names from 0 to 1"),
            (
                { shares }.all(|share| (0.0..=100.0).contains(&share)),
                "shares and weights from 0 to 100",
            ),
            (
                self.data.iter().all(|set| set.hold_out_every.is_none_or(|n| n > 0)),
                "hold_out_every of 1 or more",
            ),
            (self.seeds != Some(0), "seeds of 1 or more"),
            (self.seeds.is_some() || self.rounds.is_empty(), "seeds, as it has rounds"),
            (
                self.seeds.is_none() || self.method != Method::OnePass,
                "a baseline as its method, as it has seeds",
            ),
            (
                self.rounds.iter().all(|share| (0.0..=1.0).contains(share)),
                "rounds that are shares from 0 to 1",
            ),
            ((1..=1000).contains(&self.round_epochs), "from 1 to 1,000 round_epochs"),
        ];
        match rules.into_iter().find(|(met, _)| !met) {
            Some((_, need)) => Err(Error::Training(format!("the recipe needs {need}"))),
            None => Ok(()),
        }
    }
}
