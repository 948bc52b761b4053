//! A committed state of a knowledge base, for reading.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::graph::{self, GraphStore};
use crate::manifest::{Commit, Counts, Manifest, State};
use crate::tables::Tables;

/// Stays as it was opened, whatever a writer does meanwhile.
pub struct Snapshot {
    folder: PathBuf,
    counts: Counts,
    commit: Commit,
    /// While this is locked, no writer deletes this generation of the graph.
    _hold: File,
}

impl Snapshot {
    pub fn open(folder: &Path) -> Result<Snapshot> {
        let mut tried = None;
        loop {
            let Manifest { counts, commit, .. } = Manifest::read(folder)?;
            let commit = commit.ok_or_else(|| Error::Missing(folder.into()))?;
            let path = graph::folder(folder, commit.graph).join(graph::READERS);
            let hold = File::open(&path)
                .and_then(|file| file.lock_shared().and(path.metadata()).map(|_| file));
            // A writer may have committed and cleared up since the manifest was read.
            if hold.is_ok() || tried.replace(commit.graph) == Some(commit.graph) {
                return Ok(Snapshot {
                    folder: folder.into(),
                    counts,
                    commit,
                    _hold: hold.at(&path)?,
                });
            }
        }
    }

    pub fn counts(&self) -> Counts {
        self.counts
    }

    pub fn state(&self) -> &State {
        &self.commit.state
    }

    pub fn tables(&self) -> Result<Tables> {
        Tables::read(&self.folder, self.commit.tables)
    }

    pub fn graph(&self) -> Result<GraphStore> {
        GraphStore::open(&graph::folder(&self.folder, self.commit.graph))
    }
}
