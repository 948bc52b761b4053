//! The one small file that says what a knowledge base is.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use factloom_core::{Schema, Thresholds};
use serde::{Deserialize, Serialize};

use crate::error::{At, Error, Result, damaged};
use crate::tables::Versions;

const NAME: &str = "factloom.json";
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
    /// False if documents or a schema have come since the last of them.
    pub expanded: bool,
    /// As the last expansion calibrated them.
    pub thresholds: Thresholds,
    #[serde(default)]
    pub removed: Vec<Removed>,
}

/// A document that a person removed, and that builds leave out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removed {
    pub source: String,
    pub id: String,
    pub content_hash: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub format: u32,
    pub counts: Counts,
    /// `None` until the first build has finished.
    pub commit: Option<Commit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Commit {
    pub tables: Versions,
    pub graph: u64,
    pub state: State,
}

pub fn is_knowledge_base(folder: &Path) -> bool {
    folder.join(NAME).is_file()
}

impl Manifest {
    pub fn new(counts: Counts, commit: Option<Commit>) -> Manifest {
        Manifest { format: FORMAT, counts, commit }
    }

    pub fn read(folder: &Path) -> Result<Manifest> {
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
            FORMAT => serde_json::from_slice(&bytes).map_err(unreadable),
            found => Err(Error::Format { folder: folder.into(), found, known: FORMAT }),
        }
    }

    /// The commit: a crash leaves either the old manifest or this one.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let draft = folder.join(DRAFT);
        let mut file = File::create(&draft).at(&draft)?;
        file.write_all(&serde_json::to_vec_pretty(self).map_err(damaged)?).at(&draft)?;
        file.sync_all().at(&draft)?;
        fs::rename(&draft, folder.join(NAME)).at(&draft)?;
        File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
    }
}
