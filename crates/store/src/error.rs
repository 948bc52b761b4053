//! What can go wrong with a knowledge base.

use std::io;
use std::path::{Path, PathBuf};

use oxigraph::sparql::QueryEvaluationError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no knowledge base in {0}; make one with `factloom build`, or name another with --kb"
    )]
    Missing(PathBuf),
    #[error("{0} is not a knowledge base, and is not an empty folder; name another with --kb")]
    Foreign(PathBuf),
    #[error("{folder} is being changed by {holder}; try again when that has finished")]
    Locked { folder: PathBuf, holder: String },
    #[error(
        "{folder} has format {found}, and this factloom reads format {known}; use the factloom that wrote it"
    )]
    Format { folder: PathBuf, found: u32, known: u32 },
    #[error(
        "an earlier state of {0} is still being read, so it cannot be erased yet; try again later"
    )]
    BeingRead(PathBuf),
    #[error(
        "the disk is full; free some space, and run the command again. What was committed is whole"
    )]
    Full,
    #[error("{path}: {problem}")]
    Archive { path: PathBuf, problem: String },
    #[error("{path}: {problem}")]
    Io { path: PathBuf, problem: io::Error },
    #[error("the knowledge base is damaged: {0}")]
    Damaged(String),
    #[error("the tables failed: {0}")]
    Tables(Box<lancedb::Error>),
    #[error("the graph failed: {0}")]
    Graph(oxigraph::store::StorageError),
    #[error("the query is not valid SPARQL: {0}")]
    Syntax(String),
    #[error("the query is too {0}")]
    QueryLimit(String),
    #[error("the query failed: {0}")]
    Query(QueryEvaluationError),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl From<lancedb::Error> for Error {
    fn from(error: lancedb::Error) -> Error {
        Error::Tables(error.into()).or_full()
    }
}

impl From<oxigraph::store::StorageError> for Error {
    fn from(error: oxigraph::store::StorageError) -> Error {
        Error::Graph(error).or_full()
    }
}

impl Error {
    /// Both stores pass the system's error on only as words.
    pub(crate) fn or_full(self) -> Error {
        let message = self.to_string().to_lowercase();
        let full = ["no space left", "not enough space", "quota exceeded"]
            .iter()
            .any(|words| message.contains(words));
        if full { Error::Full } else { self }
    }
}

pub(crate) const REBUILD: &str = "`factloom check --rebuild` makes the graph again";

pub(crate) fn damaged(problem: impl ToString) -> Error {
    Error::Damaged(problem.to_string())
}

/// Names the file that a failure is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|problem| Error::Io { path: path.into(), problem }.or_full())
    }
}

impl<T> At<T> for zip::result::ZipResult<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Error::Archive { path: path.into(), problem: error.to_string() }.or_full()
        })
    }
}
