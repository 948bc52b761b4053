//! The statements whose review would teach the classifier most.

use std::collections::{HashMap, HashSet};

use factloom_core::{DocumentNumber, Evidence, Origin, PairVector, Prediction, Reading};
use factloom_store::StoredPair;
use serde::Serialize;

use super::View;
use crate::derive;
use crate::engine::ModelChoice;
use crate::error::Result;

/// Only the newest documents are looked at, so that the queue comes quickly at any size.
const DOCUMENTS: usize = 5000;
/// How many of each relation's most doubtful statements compete.
const CONTENDERS: usize = 200;
/// The weight of being like the others, against that of being near the threshold.
const TYPICAL: f32 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Doubt {
    pub document: DocumentNumber,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Whether it passed the threshold, and so is in the graph.
    pub kept: bool,
}

struct Contender {
    document: DocumentNumber,
    prediction: Prediction,
    vector: PairVector,
    worth: f32,
}

impl View {
    /// The relations take turns. Within each, a statement comes early if it is near the threshold
    /// and like many other doubtful ones, which its verdict would settle too.
    pub fn queue(
        &self,
        relation: Option<&str>,
        most: usize,
        model: &ModelChoice,
    ) -> Result<Vec<Doubt>> {
        let (schema, tables) = (self.schema(), self.tables()?);
        let (only, exemplars) =
            (relation.map(|name| self.relation_named(name)).transpose()?, tables.exemplars()?);
        let classifier = self.classifier(&exemplars, model)?;
        let newest: Vec<_> =
            tables.headings()?.iter().rev().take(DOCUMENTS).map(|&(number, _)| number).collect();
        let mut contenders: Vec<Vec<Contender>> =
            schema.relations.iter().map(|_| Vec::new()).collect();
        tables.scan_pairs(Some(&newest), |rows| {
            let wanted = |(_, own): &(usize, Prediction)| only.is_none_or(|r| r == own.relation);
            for (at, prediction) in
                classifier.doubtful(&derive::pairs(&rows)).into_iter().filter(wanted)
            {
                let StoredPair { document, pair } = &rows[at];
                let vector = if prediction.subject == pair.subject {
                    pair.vector.clone()
                } else {
                    pair.vector.reversed()
                };
                let worth = -(prediction.confidence - classifier.threshold()).abs();
                contenders[prediction.relation].push(Contender {
                    document: *document,
                    prediction,
                    vector,
                    worth,
                });
            }
        })?;
        let turns = contenders.into_iter().flat_map(|own| ordered(own).into_iter().enumerate());
        let mut turns: Vec<(usize, Contender)> = turns.collect();
        turns.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.worth.total_cmp(&a.1.worth)));
        let reviews = exemplars.iter().filter(|own| own.record.origin == Origin::Reviewed);
        let mut doubts = Vec::new();
        // Some have a pronoun with no name, or have been reviewed, so more are read than wanted.
        for turns in turns.chunks(2 * most + 20) {
            let numbers = Vec::from_iter(turns.iter().map(|turn| turn.1.document));
            let (stored, findings) = (tables.documents(&numbers)?, tables.findings(&numbers)?);
            let stored: HashMap<_, _> = stored.iter().map(|row| (row.number, row)).collect();
            let doubt = |&(_, Contender { document, prediction, .. }): &(usize, Contender)| {
                let row = stored.get(&document)?;
                let evidence = Reading::evidence(
                    &row.document,
                    row.annotations.clone(),
                    &[prediction],
                    schema,
                )
                .pop()?;
                // A stored record has also had its status from the sentence's other facts.
                let same = |own: &&Evidence| {
                    own.relation == evidence.relation && own.has_ends_of(&evidence, false)
                };
                let found = findings.iter().filter(|own| own.document == document);
                let evidence =
                    found.flat_map(|own| &own.evidence).find(same).cloned().unwrap_or(evidence);
                let reviewed = reviews.clone().any(|review| {
                    review.document == Some(document) && review.record.is_about(&evidence, schema)
                });
                let kept = prediction.confidence >= classifier.threshold();
                (!reviewed).then_some(Doubt { document, evidence, kept })
            };
            doubts.extend(turns.iter().filter_map(doubt).take(most - doubts.len()));
            if doubts.len() == most {
                break;
            }
        }
        Ok(doubts)
    }
}

/// One relation's contenders, the most instructive first, and each sentence once.
fn ordered(mut contenders: Vec<Contender>) -> Vec<Contender> {
    let mut seen = HashSet::new();
    contenders.retain(|own| seen.insert(own.vector.bits()));
    contenders.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    contenders.truncate(CONTENDERS);
    if !contenders.is_empty() {
        let centre = PairVector::mean(contenders.iter().map(|own| &own.vector));
        contenders.iter_mut().for_each(|own| own.worth += TYPICAL * own.vector.cosine(&centre));
    }
    contenders.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    contenders
}
