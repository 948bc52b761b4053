//! Adds documents to a knowledge base, and brings its exemplars and its graph up to date.

mod catalogue;
mod preview;
pub(crate) mod rows;
mod shards;
mod stamps;
mod watch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use factloom_core::{Document, DocumentNumber, Origin, Progress, Schema, Thresholds};
use factloom_ingest::{Inputs, Item, ReadOptions};
use factloom_store::{Counts, FactChange, SHARD_EXTENSION, Stage, State, Writer};
use serde::Serialize;

use self::catalogue::{Catalogue, Tally};
pub use self::preview::Preview;
pub(crate) use self::preview::preview;
use self::rows::Rows;
pub use self::shards::encode;
use self::stamps::Stamper;
pub(crate) use self::watch::watch;
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;
use crate::intake::{self, Intake};
use crate::update::Update;
use crate::{exemplars, expand, review, seeds};

/// The sets are grown from their seeds again once this share of the documents has come or gone.
const TURNOVER: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// By default a knowledge base keeps its schema, and a new one has [`Schema::news`].
    pub schema: Option<Schema>,
    pub model: ModelChoice,
    pub read: ReadOptions,
    /// A file of labelled facts, as for training, to keep as reviewed exemplars.
    pub labels: Option<PathBuf>,
    /// Adds no exemplars. Those that were added before stay, unless the schema changes.
    pub no_expand: bool,
    /// Drops the documents that came from under the given paths, and are no longer there.
    pub prune: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BuildReport {
    pub intake: Intake,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Documents left out because another has the same text, or because they were removed.
    pub left_out: usize,
    pub pruned: usize,
    /// Those that came, went or changed.
    pub facts: Vec<FactChange>,
    /// What the knowledge base holds now.
    pub counts: Counts,
}

impl BuildReport {
    fn new(intake: Intake, tally: Tally, facts: Vec<FactChange>, counts: Counts) -> BuildReport {
        let Tally { added, updated, unchanged, left_out, pruned } = tally;
        BuildReport { intake, added, updated, unchanged, left_out, pruned, facts, counts }
    }
}

pub(crate) fn build(
    folder: &Path,
    paths: &[impl AsRef<Path>],
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<BuildReport> {
    let mut inputs = intake::find(paths, &options.read)?;
    let shards = inputs.take(SHARD_EXTENSION);
    let mut build = Build::open(folder, !paths.is_empty(), options, progress)?;
    let mut intake = build.read(inputs)?;
    for shard in shards {
        build.merge(&shard, &mut intake)?;
    }
    intake.checked()?;
    if options.prune {
        build.catalogue.prune(paths, intake.unreadable == 0);
    }
    build.finish(intake)
}

pub(crate) fn add(
    folder: &Path,
    documents: Vec<Document>,
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<BuildReport> {
    let (mut build, mut intake) =
        (Build::open(folder, true, options, progress)?, Intake::default());
    let admit = |document| intake.admit(document, &build.update.state.schema, progress);
    let documents = documents.into_iter().filter_map(admit).collect();
    build.add(documents)?;
    build.finish(intake.checked()?)
}

struct Build<'a> {
    options: &'a BuildOptions,
    progress: &'a dyn Progress,
    update: Update,
    catalogue: Catalogue,
    stamper: Stamper,
    rows: Rows,
    /// The number of this run's first document.
    first: u64,
    /// How many rows have been written since the last commit.
    written: usize,
}

impl<'a> Build<'a> {
    /// A schema or labels that cannot be used fail here, and not after all the reading.
    fn open(
        folder: &Path,
        create: bool,
        options: &'a BuildOptions,
        progress: &'a dyn Progress,
    ) -> Result<Build<'a>> {
        let first = || State::new(options.schema.clone().unwrap_or_else(Schema::news));
        let writer = if create { Writer::create(folder, first)? } else { Writer::open(folder)? };
        let last = writer.state().cloned();
        let engine = Engine::for_state(&options.model, last.as_ref(), folder)?;
        let mut update = Update::new(writer, engine, last.clone().unwrap_or_else(first))?;
        let Update { state, exemplars, engine, writer, .. } = &mut update;
        let given =
            options.schema.clone().map(|own| review::with_taught(own, &state.schema, exemplars));
        if let Some(schema) = given.transpose()?.filter(|schema| *schema != state.schema) {
            exemplars.retain(|own| own.record.origin == Origin::Reviewed);
            (state.schema, state.stage, state.thresholds) =
                (schema, Stage::Unseeded, Thresholds::new());
        }
        engine.classifier(&state.schema, &[], &Thresholds::new())?;
        if let Some(path) = &options.labels {
            let mut reviewed =
                exemplars.extract_if(.., |own| own.record.origin == Origin::Reviewed).collect();
            exemplars::add_labels(&mut reviewed, path, &state.schema, engine, progress)?;
            exemplars::overrule(exemplars, reviewed, &state.schema);
            state.stage = Stage::Unseeded;
        }
        if last.as_ref().is_none_or(|last| last.schema != state.schema) {
            seeds::check(&state.schema, exemplars)?;
            engine.model(progress)?;
        }
        if last.is_some_and(|last| last.schema.types != state.schema.types) {
            rows::encode_again(writer.tables(), &state.schema, engine, progress)?;
        }
        let (catalogue, rows) =
            (Catalogue::new(Some(writer.tables()), state)?, Rows::new(&state.schema));
        Ok(Build {
            options,
            progress,
            first: catalogue.next,
            update,
            catalogue,
            stamper: Stamper::default(),
            rows,
            written: 0,
        })
    }

    fn read(&mut self, mut inputs: Inputs) -> Result<Intake> {
        self.stamper =
            Stamper::new(self.update.writer.tables().stamps()?, &mut inputs, &mut self.catalogue);
        let (schema, skipped, mut finished) =
            (self.update.state.schema.clone(), self.catalogue.tally.unchanged, Vec::new());
        let other = |item| {
            if let Item::Finished(file) = item {
                finished.push(file);
            }
        };
        let intake = intake::stream(inputs, &schema, self.progress, other, |documents| {
            self.stamper.saw(&documents);
            self.add(documents)?;
            if self.is_due() { self.commit_batch() } else { Ok(()) }
        })?;
        self.stamper.stamp(finished);
        Ok(Intake { read: intake.read + skipped, ..intake })
    }

    fn add(&mut self, documents: Vec<Document>) -> Result<()> {
        let admitted = self.catalogue.admit(documents, self.progress)?;
        self.rows.encode(admitted, &self.update.engine, self.progress)?;
        if self.rows.is_full() { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        self.written += self.rows.len();
        self.rows.flush(|documents, pairs| self.update.writer.tables().add(documents, pairs))
    }

    /// A commit takes time in the size of the graph, so batches grow with it, and all commits
    /// together stay a small part of a build. On two cores a thousand rows take a second.
    fn is_due(&self) -> bool {
        let Counts { documents, pairs, .. } = self.update.writer.counts();
        let stored = documents + pairs;
        self.written + self.rows.len() >= stored.clamp(8_000, 32_000).max(stored / 8)
    }

    /// Commits what has been read, with the exemplars that there are. The next build that gets
    /// to its end gathers the seeds and expands.
    fn commit_batch(&mut self) -> Result<()> {
        self.settle_rows()?;
        let Update { state, exemplars, engine, .. } = &mut self.update;
        if exemplars.iter().all(|own| own.record.origin != Origin::Seed) {
            exemplars.extend(seeds::gather(&state.schema, engine, None, &())?);
        }
        (state.stage, self.written) = (Stage::Unseeded, 0);
        self.update.writer.tables().replace_stamps(&self.stamper.stamps)?;
        self.update.commit(&()).map(drop)
    }

    /// Writes the rows in hand, and deletes the documents that they replace, with their exemplars.
    fn settle_rows(&mut self) -> Result<()> {
        self.write()?;
        let replaced = std::mem::take(&mut self.catalogue.replaced);
        let Update { writer, exemplars, state, register, .. } = &mut self.update;
        self.catalogue.renamed.drain(..).for_each(|(old, new)| register.follow(&old, &new));
        writer.tables().delete(&replaced)?;
        state.next_document = self.catalogue.next;

        let new = self.catalogue.listings().filter(|own| own.number.0 >= self.first);
        let replaced: HashSet<_> = replaced.into_iter().map(Some).collect();
        review::follow(exemplars, new, writer.tables())?;
        let lost = exemplars.iter().filter(|own| {
            own.record.origin != Origin::Reviewed && replaced.contains(&own.document)
        });
        if lost.clone().any(|own| own.record.origin == Origin::Seed) {
            state.stage = Stage::Unseeded;
        }
        let lost = lost.map(|own| own.record.id.clone()).collect();
        exemplars::withdraw(exemplars, lost);
        Ok(())
    }

    fn finish(mut self, intake: Intake) -> Result<BuildReport> {
        let held = self.catalogue.finish(self.progress)?;
        self.rows.encode(held, &self.update.engine, self.progress)?;
        let unchanged = self.catalogue.replaced.is_empty() && self.catalogue.next == self.first;
        self.settle_rows()?;
        let Build { options, progress, mut update, catalogue, stamper, first, .. } = self;
        let tally = catalogue.tally;
        let settled = match update.state.stage {
            Stage::Unseeded => false,
            Stage::Seeded => options.no_expand,
            Stage::Expanded { .. } => true,
        };
        if unchanged && settled && update.writer.state() == Some(&update.state) {
            return Ok(BuildReport::new(intake, tally, Vec::new(), update.writer.counts()));
        }
        let turnover = tally.added + tally.updated + tally.pruned;
        match update.state.stage {
            _ if options.no_expand => {
                update.state.stage = Stage::Unseeded;
                seeds::renew(&mut update, progress)?;
            }
            Stage::Expanded { documents, since } if TURNOVER * (since + turnover) <= documents => {
                update.state.stage = Stage::Expanded { documents, since: since + turnover };
                expand::over_new(
                    &mut update,
                    &Vec::from_iter((first..catalogue.next).map(DocumentNumber)),
                )?;
            }
            _ => expand::again(&mut update, progress)?,
        }
        drop(catalogue);
        update.writer.tables().replace_stamps(&stamper.stamps)?;
        let changes = update.commit(progress)?;
        Ok(BuildReport::new(intake, tally, changes.facts, changes.after))
    }
}
