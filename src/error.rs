//! What can go wrong in factloom. Each message names the place and the cause.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Input(#[from] factloom_ingest::Unreadable),
    #[error("none of the input could be read")]
    NothingRead,
    #[error("{path}: {problem}")]
    Schema { path: PathBuf, problem: String },
    #[error(
        "[relations.{0}] has nothing to go on; give it `examples` or `seeds`, or build with --labels"
    )]
    NoSeeds(String),
    #[error("no stored sentence names both {0:?} and {1:?}")]
    NoSentence(String, String),
    #[error("{0}")]
    Exemplar(String),
    #[error("{0}")]
    Entity(String),
    #[error("{0}")]
    Document(String),
    #[error("{0}")]
    Search(String),
    #[error(transparent)]
    Relation(#[from] factloom_core::SchemaError),
    #[error("cannot watch for changes: {0}")]
    Watch(#[from] notify::Error),
    #[error("cannot evaluate: {0}")]
    Eval(String),
    #[error(transparent)]
    MissingHead(#[from] factloom_core::MissingHead),
    #[error("there is no relation {name:?}; the schema has {}", known.join(", "))]
    UnknownRelation { name: String, known: Vec<String> },
    #[error(transparent)]
    Model(#[from] factloom_nn::Error),
    #[error(
        "{folder} holds the vectors of model {stored}, which cannot be mixed with those of model \
         {given}; give the first with --model, or move to the second with `factloom upgrade`"
    )]
    OtherModel { folder: PathBuf, stored: String, given: String },
    #[error(transparent)]
    Store(#[from] factloom_store::Error),
    #[error("cannot write the results: {0}")]
    Output(std::io::Error),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
