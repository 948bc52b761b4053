//! A committed state of a knowledge base, for reading.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::Result;
use crate::graph::{GraphStore, generation};
use crate::manifest::{Counts, Manifest, NAME, State};
use crate::tables::Tables;

/// Stays as it was opened, whatever a writer does meanwhile. Each store opens when it is first used.
pub struct Snapshot {
    folder: PathBuf,
    manifest: Manifest,
    /// Its file, which a server compares for every request.
    written: Vec<u8>,
    tables: OnceLock<Tables>,
    graph: OnceLock<GraphStore>,
    /// While this is locked, no writer deletes this generation or these versions of the tables.
    _hold: Option<File>,
}

impl Snapshot {
    pub fn open(folder: &Path) -> Result<Snapshot> {
        let mut tried = None;
        loop {
            let (manifest, written) = Manifest::read_with_bytes(folder)?;
            let number = manifest.commit.as_ref().map(|commit| commit.graph);
            let hold =
                number.map(|own| generation::hold(&generation::folder(folder, own))).transpose();
            // A writer may have committed and cleared up since the manifest was read.
            if hold.is_ok() || tried.replace(number) == Some(number) {
                let (tables, graph) = Default::default();
                return Ok(Snapshot {
                    folder: folder.into(),
                    manifest,
                    written,
                    tables,
                    graph,
                    _hold: hold?,
                });
            }
        }
    }

    /// Whether there has been no commit since this one.
    pub fn is_current(&self) -> bool {
        fs::read(self.folder.join(NAME)).is_ok_and(|now| now == self.written)
    }

    pub fn counts(&self) -> Counts {
        self.manifest.counts
    }

    pub fn revision(&self) -> u64 {
        self.manifest.revision
    }

    pub fn state(&self) -> &State {
        &self.manifest.state
    }

    /// `None` before the first commit.
    pub fn tables(&self) -> Result<Option<&Tables>> {
        let commit = self.manifest.commit.as_ref();
        commit.map(|own| once(&self.tables, || Tables::read(&self.folder, &own.tables))).transpose()
    }

    pub fn graph(&self) -> Result<&GraphStore> {
        let folder =
            self.manifest.commit.as_ref().map(|own| generation::folder(&self.folder, own.graph));
        once(&self.graph, || GraphStore::open(folder.as_deref()))
    }
}

fn once<T>(cell: &OnceLock<T>, open: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| open().map(|opened| cell.get_or_init(|| opened)), Ok)
}
