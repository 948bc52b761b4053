//! Grows the exemplar sets over the stored pairs, a round at a time.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;

use factloom_core::expansion::{self, Ranked};
use factloom_core::names::Anaphor;
use factloom_core::{
    Class, Classifier, DocumentNumber, Exemplar, ExemplarRecord, Origin, Pair, Progress, Reading,
    Schema, Unit,
};
use factloom_store::{Counts, State, StoredPair, Tables, Writer};

use crate::derive;
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;

pub(crate) const ROUNDS: u32 = 4;
/// What one relation may gain in one round, and how many pairs are fetched to choose them from.
const ADDED: usize = 8;
const RETRIEVED: usize = 150;

#[derive(Clone, Debug)]
pub struct ExpandOptions {
    pub rounds: u32,
    /// Drops the exemplars that earlier rounds added.
    pub from_seeds: bool,
    pub model: ModelChoice,
}

impl Default for ExpandOptions {
    fn default() -> ExpandOptions {
        ExpandOptions { rounds: ROUNDS, from_seeds: false, model: ModelChoice::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExpandReport {
    pub added: Vec<ExemplarRecord>,
    pub before: Counts,
    pub after: Counts,
}

pub(crate) fn expand(
    folder: &Path,
    options: &ExpandOptions,
    progress: &dyn Progress,
) -> Result<ExpandReport> {
    let mut writer = Writer::open(folder)?;
    let (before, state) = (
        writer.counts(),
        writer.state().cloned().ok_or(factloom_store::Error::Missing(folder.into()))?,
    );
    let engine = Engine::for_state(&options.model, Some(&state), folder)?;
    let mut exemplars = writer.tables().exemplars()?;
    exemplars.retain(|exemplar| !options.from_seeds || exemplar.record.origin == Origin::Seed);
    let (kept, done) = (exemplars.len(), if options.from_seeds { 0 } else { state.rounds });
    let rounds = done.saturating_add(options.rounds);
    grow(
        &mut exemplars,
        done.saturating_add(1)..=rounds,
        &state.schema,
        &engine,
        writer.tables(),
        progress,
    )?;
    let after = derive::commit(
        &mut writer,
        State { rounds, expanded: true, ..state },
        &exemplars,
        &engine,
        progress,
    )?;
    Ok(ExpandReport {
        added: exemplars.drain(kept..).map(|exemplar| exemplar.record).collect(),
        before,
        after,
    })
}

/// Stops early once a round adds nothing.
pub(crate) fn grow(
    exemplars: &mut Vec<Exemplar>,
    rounds: RangeInclusive<u32>,
    schema: &Schema,
    engine: &Engine,
    tables: &Tables,
    progress: &dyn Progress,
) -> Result<()> {
    progress.start("Expanding", Some(rounds.size_hint().0 as u64), Unit::Items);
    for round in rounds {
        let classifier = engine.classifier(schema, exemplars)?;
        let (documents, candidates) =
            retrieve(&classifier, exemplars.len() / schema.relations.len(), tables)?;
        // Some of the best turn out to be pronouns, so more are ranked than are wanted.
        let ranked = expansion::rank(&classifier, &candidates, round, 2 * ADDED);
        let numbers: Vec<DocumentNumber> =
            ranked.iter().flatten().map(|ranked| documents[ranked.candidate]).collect();
        let stored: HashMap<_, _> =
            tables.documents(&numbers)?.into_iter().map(|stored| (stored.number, stored)).collect();
        let exemplar = |Ranked { candidate, prediction, score }: Ranked| {
            let stored = stored.get(&documents[candidate])?;
            let evidence =
                Reading::new(&stored.document, stored.annotations.clone(), &[prediction], schema)
                    .record(&prediction, schema)?;
            let named = [&evidence.subject, &evidence.object]
                .iter()
                .all(|end| Anaphor::of(&end.text).is_none());
            let record =
                ExemplarRecord { evidence, origin: Origin::Expanded, round, score: Some(score) };
            named.then(|| Exemplar {
                record,
                document: Some(stored.number),
                vector: candidates[candidate].vector.clone(),
            })
        };
        let count = exemplars.len();
        exemplars.extend(
            ranked
                .into_iter()
                .flat_map(|ranked| ranked.into_iter().filter_map(exemplar).take(ADDED)),
        );
        progress.advance(1);
        if exemplars.len() == count {
            break;
        }
    }
    Ok(())
}

/// The pairs nearest to each relation's centre, in both directions, each with its document. The
/// search widens as the sets grow, since they take in the nearest pairs first.
fn retrieve(
    classifier: &Classifier,
    set_size: usize,
    tables: &Tables,
) -> Result<(Vec<DocumentNumber>, Vec<Pair>)> {
    let sets = classifier.sets();
    let centres: Vec<_> = sets
        .classes()
        .filter(|&class| class != Class::NoRelation)
        .map(|class| sets.centre(class))
        .collect();
    let mut found = tables.nearest_pairs(&centres, RETRIEVED + 2 * set_size)?;
    let key = |StoredPair { document, pair }: &StoredPair| {
        (*document, pair.subject.mention, pair.object.mention)
    };
    found.sort_by_key(key);
    found.dedup_by_key(|found| key(found));
    Ok(found
        .into_iter()
        .flat_map(|StoredPair { document, pair }| [(document, pair.reversed()), (document, pair)])
        .unzip())
}
