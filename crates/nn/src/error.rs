//! What can go wrong with a model.

use std::fmt::Display;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file that cannot be read, written or understood.
    #[error("{place}: {problem}")]
    File { place: String, problem: String },
    #[error(
        "cannot fetch {url}: {problem}\nTo work offline, put the config.json, tokenizer.json and \
         model.safetensors of {name} in a folder, and give that folder as the backbone"
    )]
    Fetch { name: String, url: String, problem: String },
    #[error("{folder} is not the backbone that this model was trained on, which is {expected}")]
    OtherBackbone { folder: String, expected: String },
    #[error("the model is damaged: {0}")]
    Damaged(String),
    #[error("{0}")]
    Device(String),
    #[error("cannot train: {0}")]
    Training(String),
    #[error("the model failed: {0}")]
    Tensor(#[from] candle_core::Error),
    #[error("the tokenizer failed: {0}")]
    Tokenizer(tokenizers::Error),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn file(path: &Path, problem: impl Display) -> Error {
        Error::File { place: path.display().to_string(), problem: problem.to_string() }
    }
}

/// Names the file that a failure is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|problem| Error::file(path, problem))
    }
}
