//! The one small file that says what a knowledge base is.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use factloom_core::{Schema, Thresholds};
use serde::{Deserialize, Serialize};

use crate::error::{At, Error, Result, damaged};
use crate::tables::Versions;

pub(crate) const NAME: &str = "factloom.json";
pub(crate) const DRAFT: &str = "factloom.json.partial";
const FORMAT: u32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub documents: usize,
    pub pairs: usize,
    pub entities: usize,
    pub facts: usize,
    pub exemplars: usize,
}

/// What the stored rows were made with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The hash of the model whose vectors are stored.
    pub model: String,
    /// Where that model was read from; `None` for the built-in one.
    pub model_folder: Option<PathBuf>,
    pub schema: Schema,
    /// How many rounds of expansion the exemplars have had.
    pub rounds: u32,
    pub stage: Stage,
    /// As the last expansion calibrated them.
    pub thresholds: Thresholds,
    pub removed: Vec<Removed>,
    /// No number is given twice, so that a review never passes to another document.
    pub next_document: u64,
    /// The version of factloom, and the model's settings, that made the stored findings.
    pub judge: String,
}

impl State {
    /// With no model yet.
    pub fn new(schema: Schema) -> State {
        let (model, model_folder, rounds, thresholds, removed, next_document, judge) =
            Default::default();
        State {
            model,
            model_folder,
            schema,
            rounds,
            stage: Stage::Unseeded,
            thresholds,
            removed,
            next_document,
            judge,
        }
    }
}

/// How far the exemplar sets have come.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The seeds must be gathered again.
    Unseeded,
    Seeded,
    /// They were grown from the seeds over so many `documents`, and `since` then so many have
    /// come or gone.
    Expanded {
        documents: usize,
        since: usize,
    },
}

/// A document that a person removed, and that builds leave out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removed {
    pub source: String,
    pub id: String,
    pub content_hash: String,
    /// [`crate::Listing::address`], which its versions in other files have too.
    pub address: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub counts: Counts,
    /// How many commands have changed it. A long build commits many times under one number.
    pub revision: u64,
    /// `None` until the first commit. It is empty then.
    pub commit: Option<Commit>,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub tables: Versions,
    pub graph: u64,
}

pub fn is_knowledge_base(folder: &Path) -> bool {
    folder.join(NAME).is_file()
}

impl Manifest {
    pub fn empty(state: State) -> Manifest {
        Manifest { format: FORMAT, counts: Counts::default(), revision: 0, commit: None, state }
    }

    pub fn read(folder: &Path) -> Result<Manifest> {
        Manifest::read_with_bytes(folder).map(|(manifest, _)| manifest)
    }

    pub fn read_with_bytes(folder: &Path) -> Result<(Manifest, Vec<u8>)> {
        #[derive(Deserialize)]
        struct Opening {
            format: u32,
        }
        let path = folder.join(NAME);
        let bytes = match fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Err(Error::Missing(folder.into()));
            }
            read => read.at(&path)?,
        };
        let unreadable = |error| damaged(format!("{}: {error}", path.display()));
        match serde_json::from_slice::<Opening>(&bytes).map_err(unreadable)?.format {
            FORMAT => Ok((serde_json::from_slice(&bytes).map_err(unreadable)?, bytes)),
            found => Err(Error::Format { folder: folder.into(), found, known: FORMAT }),
        }
    }

    /// The commit: a crash leaves either the old manifest or this one.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let draft = folder.join(DRAFT);
        let mut file = File::create(&draft).at(&draft)?;
        file.write_all(&serde_json::to_vec_pretty(self).map_err(damaged)?).at(&draft)?;
        file.sync_all().at(&draft)?;
        crate::crash_point("drafted");
        fs::rename(&draft, folder.join(NAME)).at(&draft)?;
        crate::crash_point("renamed");
        File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
    }
}
