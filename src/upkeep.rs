//! Rebuilds a knowledge base's graph, frees the space of what is gone, and changes its model.

use std::path::Path;

use factloom_core::{Origin, Progress, Thresholds};
use factloom_nn::Precision;
use factloom_store::{Counts, Stage};

use crate::build::rows;
use crate::engine::{Engine, ModelChoice};
use crate::error::{Error, Result};
use crate::update::{Changes, Update};
use crate::{expand, seeds};

pub(crate) fn rebuild(
    folder: &Path,
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Counts> {
    let mut update = Update::open(folder, model)?;
    update.afresh = true;
    Ok(update.commit(progress)?.after)
}

pub(crate) fn compact(folder: &Path, model: &ModelChoice, progress: &dyn Progress) -> Result<()> {
    let mut update = Update::open(folder, model)?;
    update.writer.tables().compact()?;
    // Oxigraph never forgets a string.
    (update.afresh, update.forget) = (true, true);
    update.commit(progress)?;
    Ok(update.writer.erase_history()?)
}

/// It is one commit, as the vectors of two models are never mixed. The old model is not needed.
pub(crate) fn upgrade(
    folder: &Path,
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Changes> {
    let (writer, state) = Update::lock(folder)?;
    let mut update = Update::new(writer, Engine::new(model, Precision::Int8)?, state)?;
    let Update { writer, engine, state, exemplars, .. } = &mut update;
    engine.classifier(&state.schema, &[], &Thresholds::new())?;

    exemplars.retain(|own| own.record.origin == Origin::Reviewed);
    let lost = |id: &str| {
        Error::Exemplar(format!(
            "the new model cannot read the exemplar {id}; reject it, and upgrade again"
        ))
    };
    let examples = exemplars
        .iter()
        .map(|own| own.record.evidence.example().ok_or_else(|| lost(&own.record.id)));
    let examples: Vec<_> = examples.collect::<Result<_>>()?;
    for (exemplar, vector) in
        exemplars.iter_mut().zip(engine.model(progress)?.encode_examples(examples.iter())?)
    {
        exemplar.vector = vector.ok_or_else(|| lost(&exemplar.record.id))?;
    }
    rows::encode_again(writer.tables(), &state.schema, engine, progress)?;

    state.thresholds.clear();
    let rounds = state.rounds;
    if rounds == 0 {
        state.stage = Stage::Unseeded;
        seeds::renew(&mut update, progress)?;
    } else {
        expand::afresh(&mut update, rounds, progress)?;
    }
    update.afresh = true;
    update.commit(progress)
}
