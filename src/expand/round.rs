//! One round of expansion: its candidates, and the exemplars that they become.

use std::collections::{HashMap, HashSet};

use factloom_core::expansion::{self, Ranked};
use factloom_core::names::is_pronoun;
use factloom_core::{
    Class, Classifier, DocumentNumber, Exemplar, ExemplarRecord, NO_RELATION, Origin, Pair,
    Prediction, Reading, Schema, Status, nearest,
};
use factloom_store::{StoredPair, Tables};
use rayon::prelude::*;

use crate::error::Result;

/// What one relation may gain in one round, and how many pairs are fetched to choose them from.
const ADDED: usize = 6;
const RETRIEVED: usize = 150;
/// What `no_relation` may gain in one round.
const NEGATIVES_ADDED: usize = 150;

pub(super) struct Round<'a> {
    pub round: u32,
    pub classifier: Classifier,
    pub exemplars: &'a [Exemplar],
    pub schema: &'a Schema,
    pub tables: &'a Tables,
}

impl Round<'_> {
    pub fn run(&self, drawn: &[StoredPair]) -> Result<Vec<Exemplar>> {
        let (documents, candidates) = self.retrieve()?;
        // Some of the best turn out to be pronouns, so more are ranked than are wanted.
        let ranked = expansion::rank(&self.classifier, &candidates, self.round, 2 * ADDED);
        let far = |drawn: &[Pair]| {
            expansion::unrelated(&self.classifier, drawn)
                .into_iter()
                .take(NEGATIVES_ADDED)
                .collect()
        };
        self.record(&documents, ranked, self.negatives(drawn, far))
    }

    /// The pairs as exemplars. `documents` has the document of each candidate.
    pub fn record(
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
        let mut found = self
            .tables
            .nearest_pairs(&centres, RETRIEVED + 2 * ADDED * self.round as usize)?
            .concat();
        let key = |StoredPair { document, pair }: &StoredPair| {
            (*document, pair.subject.mention, pair.object.mention)
        };
        // Ties in the ranking then fall the same way, whatever order the documents came in.
        found.sort_by_cached_key(|found| (found.pair.vector.bits(), key(found)));
        found.dedup_by_key(|found| key(found));
        Ok(found.into_iter().map(|StoredPair { document, pair }| (document, pair)).unzip())
    }

    /// Those that `choose` takes among the `drawn` pairs that are no exemplars yet.
    pub fn negatives(
        &self,
        drawn: &[StoredPair],
        choose: impl Fn(&[Pair]) -> Vec<usize>,
    ) -> Vec<StoredPair> {
        let known: HashSet<_> =
            self.exemplars.iter().map(|exemplar| exemplar.vector.bits()).collect();
        let drawn: Vec<&StoredPair> =
            drawn.iter().filter(|row| !known.contains(&row.pair.vector.bits())).collect();
        let chosen = choose(&drawn.iter().map(|row| row.pair.clone()).collect::<Vec<_>>());
        chosen.into_iter().map(|at| drawn[at].clone()).collect()
    }
}
