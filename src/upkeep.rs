//! Checks a knowledge base, rebuilds its graph, and frees the space of what is gone.

use std::collections::HashSet;
use std::path::Path;

use factloom_core::Progress;
use factloom_store::{Counts, Snapshot};

use crate::engine::ModelChoice;
use crate::error::Result;
use crate::update::Update;

pub(crate) fn rebuild(
    folder: &Path,
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Counts> {
    Ok(Update::open(folder, model)?.commit(progress)?.after)
}

pub(crate) fn compact(folder: &Path, model: &ModelChoice, progress: &dyn Progress) -> Result<()> {
    let mut update = Update::open(folder, model)?;
    // The IRI of an entity that is gone is kept in case it returns, but it holds a name.
    let entities = Snapshot::open(folder)?.graph()?.entities(None)?;
    let iris = entities.iter().flat_map(|own| own.same_as.iter().chain([&own.iri]));
    let live: HashSet<&str> =
        iris.filter_map(|iri| iri.strip_prefix(&update.state.schema.base)).collect();
    update.register.iris.retain(|_, iri| live.contains(iri.as_str()));
    update.writer.tables().compact()?;
    update.commit(progress)?;
    Ok(update.writer.erase_history()?)
}
