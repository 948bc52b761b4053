//! A change to the exemplars or the entities of a knowledge base that exists.

use std::collections::HashSet;
use std::path::Path;

use factloom_core::graph::Register;
use factloom_core::{Exemplar, ExemplarRecord, Progress};
use factloom_store::{Counts, State, Writer};

use crate::derive;
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;

/// The exemplars that came and went, and the counts before and after.
#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    pub added: Vec<ExemplarRecord>,
    pub withdrawn: Vec<ExemplarRecord>,
    pub before: Counts,
    pub after: Counts,
}

pub(crate) struct Update {
    pub writer: Writer,
    before: Vec<Exemplar>,
    pub engine: Engine,
    pub state: State,
    pub exemplars: Vec<Exemplar>,
    pub register: Register,
}

impl Update {
    pub fn open(folder: &Path, model: &ModelChoice) -> Result<Update> {
        let writer = Writer::open(folder)?;
        let state = writer.state().cloned().ok_or(factloom_store::Error::Missing(folder.into()))?;
        let (engine, exemplars) =
            (Engine::for_state(model, Some(&state), folder)?, writer.tables().exemplars()?);
        Ok(Update {
            register: writer.tables().register()?,
            writer,
            before: exemplars.clone(),
            engine,
            state,
            exemplars,
        })
    }

    pub fn commit(&mut self, progress: &dyn Progress) -> Result<Changes> {
        let before = self.writer.counts();
        let after = derive::commit(
            &mut self.writer,
            self.state.clone(),
            &self.exemplars,
            self.register.clone(),
            &self.engine,
            progress,
        )?;
        Ok(Changes {
            added: only_in(&self.exemplars, &self.before),
            withdrawn: only_in(&self.before, &self.exemplars),
            before,
            after,
        })
    }
}

fn only_in(these: &[Exemplar], those: &[Exemplar]) -> Vec<ExemplarRecord> {
    let known: HashSet<&String> = those.iter().map(|exemplar| &exemplar.record.id).collect();
    these
        .iter()
        .filter(|exemplar| !known.contains(&exemplar.record.id))
        .map(|exemplar| exemplar.record.clone())
        .collect()
}
