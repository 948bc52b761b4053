//! Adds documents to a knowledge base, and brings its exemplars and its graph up to date.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use factloom_core::{Exemplar, Gazetteer, Origin, Progress, Schema, Thresholds};
use factloom_store::{Counts, State, Writer};

use crate::catalogue::Catalogue;
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;
use crate::intake::{self, Intake};
use crate::rows::Rows;
use crate::{derive, expand, review, seeds};

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// By default a knowledge base keeps its schema, and a new one has [`Schema::news`].
    pub schema: Option<Schema>,
    pub model: ModelChoice,
    /// A file of labelled facts, as for training, to keep as reviewed exemplars.
    pub labels: Option<PathBuf>,
    /// Adds no exemplars. Those that were added before stay, unless the schema changes.
    pub no_expand: bool,
    /// Drops the documents that came from under the given paths, and are no longer there.
    pub prune: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuildReport {
    pub intake: Intake,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Documents left out because another has the same text, or because they were removed.
    pub left_out: usize,
    pub pruned: usize,
    /// What the knowledge base holds now.
    pub counts: Counts,
}

pub(crate) fn build(
    folder: &Path,
    paths: &[impl AsRef<Path>],
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<BuildReport> {
    let inputs = intake::find(paths)?;
    let mut writer = if paths.is_empty() { Writer::open(folder)? } else { Writer::create(folder)? };
    let before = writer.state().cloned();
    let engine = Engine::for_state(&options.model, before.as_ref(), folder)?;
    let schema = options
        .schema
        .clone()
        .or(before.as_ref().map(|state| state.schema.clone()))
        .unwrap_or_else(Schema::news);
    // A schema or labels that cannot be used should fail now, and not after all the reading.
    engine.classifier(&schema, &[], &Thresholds::new())?;
    let tables = writer.tables();
    let stored = tables.exemplars()?;
    let mut reviewed: Vec<Exemplar> =
        stored.iter().filter(|old| old.record.origin == Origin::Reviewed).cloned().collect();
    if let Some(path) = &options.labels {
        review::add_labels(&mut reviewed, path, &schema, &engine, progress)?;
    }
    seeds::check(&schema, &reviewed)?;
    if before.is_none() {
        engine.model(progress)?;
    }

    let mut rows = Rows::new(tables, &engine, Gazetteer::new(&schema.types));
    if before.as_ref().is_some_and(|state| state.schema.types != schema.types) {
        rows.encode_again(progress)?;
    }
    let removed = before.as_ref().map(|state| state.removed.clone()).unwrap_or_default();
    let mut catalogue = Catalogue::new(tables, &removed)?;
    let intake = intake::stream(inputs, &schema, progress, |documents| {
        rows.add(catalogue.admit(documents, progress)?, progress)
    })?;
    if options.prune {
        catalogue.prune(paths, intake.unreadable == 0);
    }
    rows.add(catalogue.finish(progress)?, progress)?;
    rows.write()?;
    let Catalogue { replaced, tally, .. } = catalogue;
    tables.delete(&replaced)?;

    let same_schema = before.as_ref().filter(|state| state.schema == schema);
    let same_input =
        tally.added + tally.updated == 0 && replaced.is_empty() && options.labels.is_none();
    let settled = same_schema.is_some_and(|state| {
        (state.expanded || options.no_expand) && state.model_folder == engine.folder
    });
    let counts = if same_input && settled {
        writer.counts()
    } else {
        let mut exemplars = seeds::gather(&schema, &engine, Some(tables), progress)?;
        seeds::report(
            &exemplars,
            engine.classifier(&schema, &exemplars, &Thresholds::new())?.sets(),
            &schema,
            progress,
        );
        let (model, model_folder) = (engine.hash.clone(), engine.folder.clone());
        let mut state = State {
            model,
            model_folder,
            schema,
            rounds: 0,
            expanded: false,
            thresholds: Thresholds::new(),
            removed: removed.clone(),
        };
        if let Some(before) = same_schema.filter(|_| options.no_expand) {
            let gone: HashSet<_> = replaced.into_iter().map(Some).collect();
            exemplars.extend(stored.into_iter().filter(|old| {
                old.record.origin == Origin::Expanded && !gone.contains(&old.document)
            }));
            (state.rounds, state.thresholds) = (before.rounds, before.thresholds.clone());
        }
        review::overrule(&mut exemplars, reviewed, &state.schema);
        if !options.no_expand {
            let rounds = expand::ROUNDS.max(before.as_ref().map_or(0, |state| state.rounds));
            expand::grow(&mut exemplars, &mut state, rounds, &engine, tables, progress)?;
        }
        let register = tables.register()?;
        derive::commit(&mut writer, state, &exemplars, register, &engine, progress)?
    };
    Ok(BuildReport {
        intake,
        added: tally.added,
        updated: tally.updated,
        unchanged: tally.unchanged,
        left_out: tally.left_out,
        pruned: tally.pruned,
        counts,
    })
}
