//! Adds documents to a knowledge base, and brings its exemplars and its graph up to date.

use std::collections::HashSet;
use std::path::Path;

use factloom_core::{Document, DocumentNumber, Origin, Progress, Schema};
use factloom_store::{Counts, State, StoredDocument, StoredPair, Tables, Writer};

use crate::catalogue::Catalogue;
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;
use crate::intake::{self, Intake};
use crate::{derive, expand, seeds};

/// Each write makes a file, so rows are gathered until they take about this much memory.
const WRITE_BYTES: usize = 24 << 20;

#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// By default a knowledge base keeps its schema, and a new one has [`Schema::news`].
    pub schema: Option<Schema>,
    pub model: ModelChoice,
    /// Adds no exemplars. Those that were added before stay, unless the schema changes.
    pub no_expand: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuildReport {
    pub intake: Intake,
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Documents left out because another has the same text.
    pub duplicates: usize,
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
    // A schema that the model cannot serve should fail now, and not after all the reading.
    engine.classifier(&schema, &[])?;

    let tables = writer.tables();
    let mut catalogue = Catalogue::new(tables.listings()?);
    if before.is_none() {
        engine.model(progress)?;
    }
    let mut rows = Rows { tables, engine: &engine, documents: Vec::new(), pairs: Vec::new() };
    let intake = intake::stream(inputs, progress, |documents| {
        rows.add(catalogue.admit(documents, progress), progress)
    })?;
    rows.add(catalogue.finish(progress), progress)?;
    rows.write()?;
    tables.delete(&catalogue.replaced)?;

    let same_schema = before.as_ref().filter(|state| state.schema == schema);
    let rounds = match (options.no_expand, &before) {
        (true, _) => same_schema.map_or(0, |state| state.rounds),
        (false, before) => expand::ROUNDS.max(before.as_ref().map_or(0, |state| state.rounds)),
    };
    let state = State {
        model: engine.hash.clone(),
        model_folder: engine.folder.clone(),
        schema,
        rounds,
        expanded: !options.no_expand,
    };
    let tally = catalogue.tally;
    let same_text = tally.added + tally.updated == 0 && catalogue.replaced.is_empty();
    let settled = before.as_ref().is_some_and(|before| {
        *before == State { expanded: state.expanded || before.expanded, ..state.clone() }
    });
    let counts = if same_text && settled {
        writer.counts()
    } else {
        let mut exemplars = seeds::from_examples(&state.schema, &engine, progress)?;
        exemplars.extend(seeds::from_corpus(&state.schema, &exemplars, tables, progress)?);
        if !options.no_expand {
            expand::grow(&mut exemplars, 1..=rounds, &state.schema, &engine, tables, progress)?;
        } else if same_schema.is_some() {
            let gone: HashSet<_> = catalogue.replaced.iter().copied().map(Some).collect();
            let stored = tables.exemplars()?.into_iter();
            exemplars.extend(stored.filter(|old| {
                old.record.origin == Origin::Expanded && !gone.contains(&old.document)
            }));
        }
        derive::commit(&mut writer, state, &exemplars, &engine, progress)?
    };
    Ok(BuildReport {
        intake,
        added: tally.added,
        updated: tally.updated,
        unchanged: tally.unchanged,
        duplicates: tally.duplicates,
        counts,
    })
}

/// Encoded documents on their way to the tables.
struct Rows<'a> {
    tables: &'a Tables,
    engine: &'a Engine,
    documents: Vec<StoredDocument>,
    pairs: Vec<StoredPair>,
}

impl Rows<'_> {
    fn add(
        &mut self,
        numbered: Vec<(DocumentNumber, Document)>,
        progress: &dyn Progress,
    ) -> Result<()> {
        if numbered.is_empty() {
            return Ok(());
        }
        let (numbers, documents): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();
        let encoded = self.engine.model(progress)?.encode(&documents)?;
        for ((number, document), encoded) in numbers.into_iter().zip(documents).zip(encoded) {
            self.pairs.extend(
                encoded.pairs.into_iter().map(|pair| StoredPair { document: number, pair }),
            );
            self.documents.push(StoredDocument {
                number,
                document,
                annotations: encoded.annotations,
            });
        }
        let text: usize = self.documents.iter().map(|stored| stored.document.text.len()).sum();
        if text + size_of_val(self.pairs.as_slice()) >= WRITE_BYTES { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        Ok(self
            .tables
            .add(&std::mem::take(&mut self.documents), &std::mem::take(&mut self.pairs))?)
    }
}
