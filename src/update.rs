//! A change to a knowledge base, from the lock to the commit.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use factloom_core::graph::Register;
use factloom_core::{Exemplar, ExemplarRecord, Progress};
use factloom_store::{Counts, FactChange, State, Writer};
use serde::Serialize;

use crate::derive::{self, Reach};
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;

/// The exemplars and facts that came and went, and the counts before and after.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Changes {
    pub added: Vec<ExemplarRecord>,
    pub withdrawn: Vec<ExemplarRecord>,
    pub facts: Vec<FactChange>,
    pub before: Counts,
    pub after: Counts,
}

pub(crate) struct Update {
    pub writer: Writer,
    pub engine: Arc<Engine>,
    pub state: State,
    pub exemplars: Vec<Exemplar>,
    pub register: Register,
    /// Makes the next commit use nothing that was derived before.
    pub afresh: bool,
    /// Makes it drop the names that no mention has any more.
    pub forget: bool,
    /// As the tables have them.
    committed: (Vec<Exemplar>, Register),
}

impl Update {
    pub fn open(folder: &Path, model: &ModelChoice) -> Result<Update> {
        let (writer, state) = Update::lock(folder)?;
        Update::new(writer, Engine::for_state(model, Some(&state), folder)?, state)
    }

    /// Fails if there has been no commit.
    pub fn lock(folder: &Path) -> Result<(Writer, State)> {
        let writer = Writer::open(folder)?;
        let state = writer.state().cloned().ok_or(factloom_store::Error::Missing(folder.into()))?;
        Ok((writer, state))
    }

    pub fn new(writer: Writer, engine: Engine, state: State) -> Result<Update> {
        let (exemplars, register) = (writer.tables().exemplars()?, writer.tables().register()?);
        Ok(Update {
            state: State {
                model: engine.hash.clone(),
                model_folder: engine.folder.clone(),
                judge: engine.judge(),
                ..state
            },
            committed: (exemplars.clone(), register.clone()),
            engine: engine.into(),
            afresh: false,
            forget: false,
            writer,
            exemplars,
            register,
        })
    }

    /// The exemplars and counts that it returns are those of this commit, and the facts those of
    /// all that this update has made.
    pub fn commit(&mut self, progress: &dyn Progress) -> Result<Changes> {
        let (tables, before) = (self.writer.tables(), self.writer.counts());
        let (old_exemplars, old_register) = &self.committed;
        let (added, withdrawn) =
            (only_in(&self.exemplars, old_exemplars), only_in(old_exemplars, &self.exemplars));
        let last = self.writer.state().filter(|_| !self.afresh);
        let reach = Reach::of(last, &self.state, added.iter().chain(&withdrawn));

        release_memory();
        let (graph, documents) = derive::graph(
            tables,
            &self.state,
            &self.exemplars,
            &mut self.register,
            &self.engine,
            &reach,
            progress,
        )?;
        if self.forget {
            self.register.keep_only(&graph.handles);
        }
        if self.exemplars != *old_exemplars {
            tables.replace_exemplars(&self.exemplars)?;
        }
        if self.register != *old_register {
            tables.replace_register(&self.register)?;
        }
        release_memory();
        let facts = self.writer.commit(self.state.clone(), &graph, &documents, self.afresh)?;
        self.committed = (self.exemplars.clone(), self.register.clone());
        Ok(Changes { added, withdrawn, facts, before, after: self.writer.counts() })
    }
}

/// The command's allocator keeps what one step has freed, on top of the next step's peak.
pub(crate) fn release_memory() {
    mimalloc::collect(true);
}

fn only_in(these: &[Exemplar], those: &[Exemplar]) -> Vec<ExemplarRecord> {
    let key = |Exemplar { record, vector, .. }: &Exemplar| {
        (record.id.clone(), record.origin as u8, record.evidence.status, vector.bits())
    };
    let known: HashSet<_> = those.iter().map(key).collect();
    these.iter().filter(|own| !known.contains(&key(own))).map(|own| own.record.clone()).collect()
}
