//! The one process that may change a knowledge base.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use factloom_core::graph::Graph;
use factloom_core::{Document, DocumentNumber};

use crate::crash_point;
use crate::error::{At, Error, Result};
use crate::files::{entries, sync};
use crate::graph::generation;
use crate::graph::quads::Quads;
use crate::log::{FactChange, Since};
use crate::manifest::{self, Commit, Counts, Manifest, State, is_knowledge_base};
use crate::tables::{self, Name, Tables};

const LOCK: &str = "writer.lock";

/// Nothing that it writes is seen before [`Writer::commit`], and all of it is undone if that
/// never comes.
pub struct Writer {
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
    tables: Tables,
    /// That of all its commits.
    revision: u64,
    /// The lock dies with the process.
    _lock: File,
}

impl Writer {
    /// Makes an empty knowledge base if `folder` is missing or empty.
    pub fn create(folder: &Path, state: impl FnOnce() -> State) -> Result<Writer> {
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
                Manifest::empty(state()).write(folder)?;
            }
        }
        Writer::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Writer> {
        Manifest::read(folder)?;
        let _lock = lock(folder)?;
        let manifest = Manifest::read(folder)?;
        let tables = Tables::write(folder, manifest.commit.as_ref().map(|commit| &commit.tables))?;
        let writer = Writer {
            folder: folder.into(),
            revision: manifest.revision + 1,
            manifest,
            tables,
            _lock,
        };
        // A reader that is always there, as a server is, lets go only after the commit.
        if writer.other_generations()?.next().is_some() {
            writer.tidy()?;
        }
        Ok(writer)
    }

    /// `None` before the first commit.
    pub fn state(&self) -> Option<&State> {
        self.manifest.commit.as_ref().map(|_| &self.manifest.state)
    }

    /// As of the last commit.
    pub fn counts(&self) -> Counts {
        self.manifest.counts
    }

    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Makes the tables as they are now, and this graph, the knowledge base. Returns all that this
    /// writer's commits have done to the facts. Only what differs in the graph is written, unless
    /// it is to be written `afresh`.
    pub fn commit(
        &mut self,
        state: State,
        graph: &Graph,
        documents: &[(DocumentNumber, Document)],
        afresh: bool,
    ) -> Result<Vec<FactChange>> {
        let changes = self.log(graph)?;
        crash_point("tables");

        let last = self.manifest.commit.as_ref().map(|commit| commit.graph);
        let number = last.unwrap_or(0) + 1;
        let target = generation::folder(&self.folder, number);
        let previous = last.filter(|_| !afresh).map(|last| generation::folder(&self.folder, last));
        generation::write(
            &target,
            previous.as_deref(),
            &Quads::new(graph, documents, &state.schema),
        )?;
        crash_point("graph");

        let counts = Counts {
            documents: documents.len(),
            pairs: self.tables.count(Name::Pairs)?,
            exemplars: self.tables.count(Name::Exemplars)?,
            entities: graph.entities.len(),
            facts: graph.facts.len(),
        };
        let commit = Some(Commit { tables: self.tables.versions()?, graph: number });
        let manifest =
            Manifest { counts, revision: self.revision, commit, ..Manifest::empty(state) };
        // Neither store syncs all of its own files.
        sync(&self.folder.join(tables::FOLDER))?;
        sync(&target)?;
        crash_point("synced");
        manifest.write(&self.folder)?;
        self.manifest = manifest;
        // The commit stands, and what cannot be cleared now is tried again by the next writer.
        self.tidy().ok();
        Ok(changes)
    }

    fn log(&self, graph: &Graph) -> Result<Vec<FactChange>> {
        let mut log = self.tables.log()?;
        self.tables.append_log(log.record(graph, self.revision))?;
        Ok(log.since(Since::Revision(self.revision - 1)))
    }

    /// Leaves nothing on disk but the last commit, which this writer has just made. Readers of an
    /// earlier one get a moment to finish.
    pub fn erase_history(&self) -> Result<()> {
        for _ in 0..20 {
            if self.tidy()? {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(100));
        }
        Err(Error::BeingRead(self.folder.clone()))
    }

    /// Deletes the earlier commits that nobody reads. Returns whether that was all of them.
    fn tidy(&self) -> Result<bool> {
        let held =
            self.other_generations()?.filter(|path| !generation::delete_if_unread(path)).count();
        crash_point("tidying");
        // Undoing a crash makes a version that the manifest does not name yet.
        let named = self.manifest.commit.as_ref().map(|commit| &commit.tables)
            == Some(&self.tables.versions()?);
        if held == 0 && named {
            self.tables.erase_history()?;
        }
        Ok(held == 0)
    }

    fn other_generations(&self) -> Result<impl Iterator<Item = PathBuf>> {
        let current = self.manifest.commit.as_ref().map(|commit| commit.graph);
        let other =
            move |path: &PathBuf| generation::number(path).is_some_and(|own| Some(own) != current);
        Ok(entries(&self.folder)?.into_iter().filter(other))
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
