//! The one process that may change a knowledge base.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use factloom_core::graph::Graph;
use factloom_core::{Document, DocumentNumber};

use crate::error::{At, Error, Result};
use crate::graph;
use crate::manifest::{self, Commit, Counts, Manifest, State, is_knowledge_base};
use crate::tables::{self, Tables};

const LOCK: &str = "writer.lock";

/// Nothing that it writes is seen before [`Writer::commit`], and all of it is undone if that
/// never comes.
pub struct Writer {
    folder: PathBuf,
    manifest: Manifest,
    tables: Tables,
    /// The lock dies with the process.
    _lock: File,
}

impl Writer {
    /// Makes a knowledge base if `folder` is missing or empty.
    pub fn create(folder: &Path) -> Result<Writer> {
        if !is_knowledge_base(folder) {
            if folder.is_file() {
                return Err(Error::Foreign(folder.into()));
            }
            fs::create_dir_all(folder).at(folder)?;
            let own = |path: &PathBuf| {
                [LOCK, manifest::DRAFT, ".DS_Store"].iter().any(|name| path.ends_with(name))
            };
            if !entries(folder)?.iter().all(own) {
                return Err(Error::Foreign(folder.into()));
            }
            let _lock = lock(folder)?;
            if !is_knowledge_base(folder) {
                Manifest::new(Counts::default(), None).write(folder)?;
            }
        }
        Writer::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Writer> {
        Manifest::read(folder)?;
        let _lock = lock(folder)?;
        let manifest = Manifest::read(folder)?;
        let tables = Tables::write(folder, manifest.commit.as_ref().map(|commit| commit.tables))?;
        Ok(Writer { folder: folder.into(), manifest, tables, _lock })
    }

    /// `None` before the first commit.
    pub fn state(&self) -> Option<&State> {
        self.manifest.commit.as_ref().map(|commit| &commit.state)
    }

    /// As of the last commit.
    pub fn counts(&self) -> Counts {
        self.manifest.counts
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Makes the tables as they are now, and this graph, the knowledge base.
    pub fn commit(
        &mut self,
        state: State,
        graph: &Graph,
        documents: &[(DocumentNumber, Document)],
    ) -> Result<Counts> {
        let generation = self.manifest.commit.as_ref().map_or(1, |commit| commit.graph + 1);
        let target = graph::folder(&self.folder, generation);
        graph::write(&target, graph, documents, &state.schema)?;
        let (pairs, exemplars) = self.tables.count_pairs_and_exemplars()?;
        let counts = Counts {
            documents: documents.len(),
            pairs,
            exemplars,
            entities: graph.entities.len(),
            facts: graph.facts.len(),
        };
        let manifest = Manifest::new(
            counts,
            Some(Commit { tables: self.tables.versions()?, graph: generation, state }),
        );
        // Neither store syncs all of its own files.
        sync(&self.folder.join(tables::FOLDER))?;
        sync(&target)?;
        manifest.write(&self.folder)?;
        self.manifest = manifest;
        for old in entries(&self.folder)?.iter().filter(|&path| *path != target) {
            graph::delete_if_unread(old);
        }
        Ok(counts)
    }

    /// Leaves nothing on disk but the last commit, which this writer has just made.
    pub fn erase_history(&self) -> Result<()> {
        if entries(&self.folder)?.iter().filter(|path| path.join(graph::READERS).exists()).count()
            > 1
        {
            return Err(Error::BeingRead(self.folder.clone()));
        }
        self.tables.erase_history()
    }
}

fn lock(folder: &Path) -> Result<File> {
    let path = folder.join(LOCK);
    let mut file = File::options().create(true).append(true).open(&path).at(&path)?;
    match file.try_lock() {
        Ok(()) => file
            .set_len(0)
            .and_then(|()| write!(file, "process {}", std::process::id()))
            .map(|()| file)
            .at(&path),
        Err(TryLockError::Error(error)) => Err(error).at(&path),
        Err(TryLockError::WouldBlock) => {
            let holder = fs::read_to_string(&path).ok().filter(|holder| !holder.is_empty());
            Err(Error::Locked {
                folder: folder.into(),
                holder: holder.unwrap_or("another process".into()),
            })
        }
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder).at(folder)?.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

fn sync(path: &Path) -> Result<()> {
    if path.is_dir() {
        entries(path)?.iter().try_for_each(|inner| sync(inner))?;
    }
    File::open(path).and_then(|file| file.sync_all()).at(path)
}
