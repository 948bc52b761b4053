//! Grows the exemplar sets over the stored pairs, a round at a time.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use factloom_core::expansion::{self, Ranked};
use factloom_core::names::is_pronoun;
use factloom_core::{
    Class, Classifier, DocumentNumber, Exemplar, ExemplarRecord, NO_RELATION, Origin, Pair,
    Prediction, Progress, Reading, Schema, Status, Survey, Thresholds, Unit, nearest,
};
use factloom_store::{State, StoredPair, Tables};
use rayon::prelude::*;

use crate::engine::{Engine, ModelChoice};
use crate::error::Result;
use crate::update::{Changes, Update};

pub(crate) const ROUNDS: u32 = 4;
/// What one relation may gain in one round, and how many pairs are fetched to choose them from.
const ADDED: usize = 6;
const RETRIEVED: usize = 150;
/// The same for `no_relation`, whose pairs are drawn at random.
const NEGATIVES_ADDED: usize = 150;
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
    let Update { exemplars, state, engine, writer, .. } = &mut update;
    if options.from_seeds {
        exemplars.retain(|exemplar| exemplar.record.origin != Origin::Expanded);
        state.rounds = 0;
    }
    grow(exemplars, state, options.rounds, engine, writer.tables(), progress)?;
    update.commit(progress)
}

/// Runs up to `rounds` more rounds, calibrating the thresholds before and after.
pub(crate) fn grow(
    exemplars: &mut Vec<Exemplar>,
    state: &mut State,
    rounds: u32,
    engine: &Engine,
    tables: &Tables,
    progress: &dyn Progress,
) -> Result<()> {
    progress.start("Expanding", Some(rounds.into()), Unit::Items);
    let schema = &state.schema;
    let survey = |exemplars: &[Exemplar]| survey(exemplars, schema, engine, tables);
    if state.rounds == 0 && rounds > 0 && schema.relations.iter().any(|own| !own.trained) {
        let (survey, classifier) =
            (survey(exemplars)?, engine.classifier(schema, exemplars, &Thresholds::new())?);
        let first = Round { round: 1, classifier, exemplars, schema, tables };
        let strangers =
            first.record(&[], Vec::new(), first.negatives(|drawn| survey.strangers(drawn))?)?;
        exemplars.extend(strangers);
    }
    state.thresholds = survey(exemplars)?.thresholds();
    for round in (state.rounds + 1..).take(rounds as usize) {
        let classifier = engine.classifier(schema, exemplars, &state.thresholds)?;
        let added = Round { round, classifier, exemplars, schema, tables }.run()?;
        if added.is_empty() {
            break;
        }
        exemplars.extend(added);
        progress.advance(1);
    }
    state.thresholds = survey(exemplars)?.thresholds();
    (state.rounds, state.expanded) = (state.rounds + rounds, true);
    Ok(())
}

fn survey(
    exemplars: &[Exemplar],
    schema: &Schema,
    engine: &Engine,
    tables: &Tables,
) -> Result<Survey> {
    let members: Vec<_> = exemplars.iter().filter_map(|exemplar| exemplar.member(schema)).collect();
    let mut survey = Survey::new(schema, &engine.heads, &members)?;
    if schema.relations.iter().any(|relation| !relation.trained) {
        tables.scan_pairs(|rows| {
            survey.add(&rows.into_iter().map(|row| row.pair).collect::<Vec<_>>())
        })?;
    }
    Ok(survey)
}

struct Round<'a> {
    round: u32,
    classifier: Classifier,
    exemplars: &'a [Exemplar],
    schema: &'a Schema,
    tables: &'a Tables,
}

impl Round<'_> {
    fn run(&self) -> Result<Vec<Exemplar>> {
        let (documents, candidates) = self.retrieve()?;
        // Some of the best turn out to be pronouns, so more are ranked than are wanted.
        let ranked = expansion::rank(&self.classifier, &candidates, self.round, 2 * ADDED);
        let far = |drawn: &[Pair]| {
            expansion::unrelated(&self.classifier, drawn)
                .into_iter()
                .take(NEGATIVES_ADDED)
                .collect()
        };
        self.record(&documents, ranked, self.negatives(far)?)
    }

    /// The pairs as exemplars. `documents` has the document of each candidate.
    fn record(
        &self,
        documents: &[DocumentNumber],
        ranked: Vec<Vec<Ranked>>,
        negatives: Vec<StoredPair>,
    ) -> Result<Vec<Exemplar>> {
        let schema = self.schema;
        let numbers = ranked
            .iter()
            .flatten()
            .map(|ranked| documents[ranked.candidate])
            .chain(negatives.iter().map(|row| row.document));
        let stored = self.tables.documents(&numbers.collect::<Vec<_>>())?;
        let stored: HashMap<_, _> = stored.iter().map(|stored| (stored.number, stored)).collect();
        let describe = |document: DocumentNumber, prediction: Prediction| {
            let stored = stored.get(&document)?;
            let evidence = Reading::new(&stored.document, stored.annotations.clone(), &[], schema)
                .record(&prediction, schema)?;
            (!is_pronoun(&evidence.subject.text) && !is_pronoun(&evidence.object.text))
                .then_some(evidence)
        };
        let record = |evidence| ExemplarRecord {
            round: self.round,
            ..ExemplarRecord::new(evidence, Origin::Expanded)
        };
        let positive = |Ranked { candidate, prediction, vector, score }| {
            let near = nearest(self.exemplars, &schema.relations[prediction.relation], &vector);
            let brought_by = near.into_iter().map(|(_, near)| near.record.id.clone()).collect();
            let record = ExemplarRecord {
                score: Some(score),
                brought_by,
                ..record(describe(documents[candidate], prediction)?)
            };
            Some(Exemplar { record, document: Some(documents[candidate]), vector })
        };
        let negative = |StoredPair { document, pair: Pair { subject, object, vector } }| {
            let mut evidence = describe(
                document,
                Prediction {
                    subject,
                    object,
                    relation: 0,
                    confidence: 1.0,
                    status: Status::Asserted,
                },
            )?;
            evidence.relation = NO_RELATION.into();
            Some(Exemplar { record: record(evidence), document: Some(document), vector })
        };
        let positives = ranked
            .into_iter()
            .flat_map(|ranked| ranked.into_iter().filter_map(positive).take(ADDED));
        Ok(positives
            .chain(negatives.into_par_iter().filter_map(negative).collect::<Vec<_>>())
            .collect())
    }

    /// The pairs nearest to each relation's centre, in either direction, each with its document.
    /// The search widens with the rounds, since the sets take in the nearest pairs first.
    fn retrieve(&self) -> Result<(Vec<DocumentNumber>, Vec<Pair>)> {
        let sets = self.classifier.sets();
        let wanted =
            sets.classes().filter(|class| matches!(class, Class::Relation(_) | Class::Reverse(_)));
        let centres: Vec<_> = wanted.map(|class| sets.centre(class)).collect();
        let mut found =
            self.tables.nearest_pairs(&centres, RETRIEVED + 2 * ADDED * self.round as usize)?;
        let key = |StoredPair { document, pair }: &StoredPair| {
            (*document, pair.subject.mention, pair.object.mention)
        };
        found.sort_by_key(key);
        found.dedup_by_key(|found| key(found));
        Ok(found.into_iter().map(|StoredPair { document, pair }| (document, pair)).unzip())
    }

    /// Those that `choose` takes among new pairs that a fitted relation's types allow. They
    /// are drawn by a hash of their vector, so the order of the documents does not matter.
    fn negatives(&self, choose: impl Fn(&[Pair]) -> Vec<usize>) -> Result<Vec<StoredPair>> {
        let mut drawn = BTreeMap::new();
        if self.schema.relations.iter().any(|relation| !relation.trained) {
            self.tables.scan_pairs(|rows| {
                for row in rows.into_iter().filter(|row| self.classifier.may_be_fitted(&row.pair)) {
                    let mut lot = DefaultHasher::new();
                    (self.round, &row.pair.vector.bits()[..8]).hash(&mut lot);
                    drawn.insert(lot.finish(), row);
                    if drawn.len() > NEGATIVES_DRAWN {
                        drawn.pop_last();
                    }
                }
            })?;
        }
        let known: HashSet<_> =
            self.exemplars.iter().map(|exemplar| exemplar.vector.bits()).collect();
        let drawn: Vec<StoredPair> =
            drawn.into_values().filter(|row| !known.contains(&row.pair.vector.bits())).collect();
        let chosen = choose(&drawn.iter().map(|row| row.pair.clone()).collect::<Vec<_>>());
        Ok(chosen.into_iter().map(|at| drawn[at].clone()).collect())
    }
}
