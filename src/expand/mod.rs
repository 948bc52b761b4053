//! Grows the exemplar sets over the stored pairs, a round at a time.

mod round;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::RangeInclusive;
use std::path::Path;

use factloom_core::{
    DocumentNumber, Exemplar, Origin, Pair, Progress, Schema, Survey, Thresholds, Unit, expansion,
};
use factloom_store::{Stage, StoredPair, Tables};

use self::round::Round;
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;
use crate::seeds;
use crate::update::{Changes, Update, release_memory};

const ROUNDS: u32 = 4;
/// How many pairs a round draws at random, to choose its negatives from.
const NEGATIVES_DRAWN: usize = 800;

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

pub(crate) fn expand(
    folder: &Path,
    options: &ExpandOptions,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, &options.model)?;
    if options.from_seeds {
        afresh(&mut update, options.rounds, progress)?;
    } else {
        if update.state.stage == Stage::Unseeded {
            seeds::renew(&mut update, progress)?;
        }
        grow(&mut update, options.rounds, progress)?;
    }
    update.commit(progress)
}

/// Grows the sets from their seeds, so they depend on what is stored and not on how it came.
pub(crate) fn afresh(update: &mut Update, rounds: u32, progress: &dyn Progress) -> Result<()> {
    update.exemplars.retain(|exemplar| exemplar.record.origin != Origin::Expanded);
    update.state.rounds = 0;
    seeds::renew(update, progress)?;
    grow(update, rounds, progress)
}

/// The same, for as many rounds as they have had, or else the usual number.
pub(crate) fn again(update: &mut Update, progress: &dyn Progress) -> Result<()> {
    afresh(update, ROUNDS.max(update.state.rounds), progress)
}

/// Runs up to `rounds` more rounds, calibrating the thresholds before and after.
fn grow(update: &mut Update, rounds: u32, progress: &dyn Progress) -> Result<()> {
    progress.start("Expanding", Some(rounds.into()), Unit::Items);
    let Update { exemplars, state, engine, writer, .. } = update;
    let (schema, tables) = (&state.schema, writer.tables());
    release_memory();
    tables.index_pairs()?;
    release_memory();
    let survey = |exemplars: &[Exemplar]| survey(exemplars, schema, engine, tables);
    let thresholds =
        |survey: Option<Survey>| survey.map(|own| own.thresholds()).unwrap_or_default();
    let (mut surveyed, drawn) =
        (survey(exemplars)?, draw(schema, state.rounds + 1..=state.rounds + rounds, tables)?);
    if let Some((survey, drawn)) =
        surveyed.as_ref().zip(drawn.first()).filter(|_| state.rounds == 0)
    {
        let classifier = engine.classifier(schema, exemplars, &Thresholds::new())?;
        let first = Round { round: 1, classifier, exemplars, schema, tables };
        let strangers = first.record(
            &[],
            Vec::new(),
            first.negatives(drawn, |pairs| survey.strangers(pairs)),
        )?;
        if !strangers.is_empty() {
            exemplars.extend(strangers);
            surveyed = self::survey(exemplars, schema, engine, tables)?;
        }
    }
    state.thresholds = thresholds(surveyed);
    for (round, drawn) in (state.rounds + 1..).zip(&drawn) {
        let classifier = engine.classifier(schema, exemplars, &state.thresholds)?;
        let added = Round { round, classifier, exemplars, schema, tables }.run(drawn)?;
        if added.is_empty() {
            break;
        }
        exemplars.extend(added);
        progress.advance(1);
    }
    state.thresholds = thresholds(survey(exemplars)?);
    state.rounds += rounds;
    state.stage = Stage::Expanded { documents: tables.count_documents()?, since: 0 };
    Ok(())
}

/// One round over the pairs of a few `new` documents. The sets have had their pick of many more,
/// so a pair joins one only if it outranks all that expansion put there.
pub(crate) fn over_new(update: &mut Update, new: &[DocumentNumber]) -> Result<()> {
    let Update { exemplars, state, engine, writer, .. } = update;
    let (schema, tables, round) = (&state.schema, writer.tables(), state.rounds + 1);
    let classifier = engine.classifier(schema, exemplars, &state.thresholds)?;
    let (mut documents, mut candidates) = (Vec::new(), Vec::new());
    tables.scan_pairs(Some(new), |rows| {
        let pairs: Vec<Pair> = rows.iter().map(|row| row.pair.clone()).collect();
        for best in expansion::rank(&classifier, &pairs, round, 1).into_iter().flatten() {
            documents.push(rows[best.candidate].document);
            candidates.push(pairs[best.candidate].clone());
        }
    })?;
    let mut ranked = expansion::rank(&classifier, &candidates, round, 1);
    for (ranked, relation) in ranked.iter_mut().zip(&schema.relations) {
        let own = exemplars
            .iter()
            .map(|own| &own.record)
            .filter(|own| own.evidence.relation == relation.name);
        let best = own.filter_map(|record| record.score).fold(0.0, f32::max);
        ranked.retain(|new| new.score > best);
    }
    let added = Round { round, classifier, exemplars, schema, tables }.record(
        &documents,
        ranked,
        Vec::new(),
    )?;
    exemplars.extend(added);
    Ok(())
}

/// `None` if no relation needs a threshold.
fn survey(
    exemplars: &[Exemplar],
    schema: &Schema,
    engine: &Engine,
    tables: &Tables,
) -> Result<Option<Survey>> {
    if !schema.has_fitted() {
        return Ok(None);
    }
    let members: Vec<_> = exemplars.iter().filter_map(|exemplar| exemplar.member(schema)).collect();
    let mut survey = Survey::new(schema, &engine.heads, &members)?;
    tables.scan_pairs(None, |rows| {
        survey.add(&rows.into_iter().map(|row| row.pair).collect::<Vec<_>>())
    })?;
    Ok(Some(survey))
}

/// For each round, some pairs that a fitted relation's types allow. They are drawn by a hash of
/// their vector, so the order of the documents does not matter.
fn draw(
    schema: &Schema,
    rounds: RangeInclusive<u32>,
    tables: &Tables,
) -> Result<Vec<Vec<StoredPair>>> {
    let mut drawn: Vec<BTreeMap<u64, StoredPair>> =
        rounds.clone().map(|_| BTreeMap::new()).collect();
    let allowed = |row: &&StoredPair| {
        schema.relations.iter().any(|own| !own.trained && own.admits_either_way(&row.pair))
    };
    if schema.has_fitted() {
        tables.scan_pairs(None, |rows| {
            for row in rows.iter().filter(allowed) {
                let opening =
                    row.pair.vector.0[..8].iter().map(|x| x.to_bits()).collect::<Vec<_>>();
                for (round, drawn) in rounds.clone().zip(&mut drawn) {
                    let lot =
                        BuildHasherDefault::<DefaultHasher>::new().hash_one((round, &opening));
                    if drawn.len() < NEGATIVES_DRAWN
                        || drawn.last_key_value().is_some_and(|(&last, _)| lot < last)
                    {
                        drawn.insert(lot, row.clone());
                    }
                    if drawn.len() > NEGATIVES_DRAWN {
                        drawn.pop_last();
                    }
                }
            }
        })?;
    }
    Ok(drawn.into_iter().map(|own| own.into_values().collect()).collect())
}
