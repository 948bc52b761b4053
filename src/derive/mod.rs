//! Derives the graph from the stored pairs. No text is encoded here, and only the documents that
//! a change can reach are classified again.

mod held;

use std::collections::{BTreeSet, HashMap};

use factloom_core::graph::{Graph, Register};
use factloom_core::{
    Class, Classifier, Document, DocumentNumber, Exemplar, ExemplarRecord, Origin, Pair,
    Prediction, Progress, Reading, Schema, Unit, hash,
};
use factloom_store::{Findings, State, StoredDocument, StoredPair, Tables};
use rayon::prelude::*;

pub(crate) use self::held::obey;
use self::held::{Found, Held};
use crate::engine::Engine;
use crate::error::Result;

/// Which of the stored findings a change may have outdated.
pub(crate) enum Reach {
    /// Those in which one of these relations is open.
    Relations(BTreeSet<usize>),
    /// Any, but one with the same predictions as before still holds.
    Predictions,
    Everything,
}

impl Reach {
    pub fn of<'a>(
        last: Option<&State>,
        now: &State,
        changed: impl Iterator<Item = &'a ExemplarRecord>,
    ) -> Reach {
        let same = |last: &&State| {
            (&last.schema, &last.model, &last.judge) == (&now.schema, &now.model, &now.judge)
        };
        let Some(last) = last.filter(same) else { return Reach::Everything };
        // A fitted head depends on every exemplar, and a person's yes outranks any head.
        let relation = |record: &ExemplarRecord| match Class::from_name(
            &record.evidence.relation,
            &now.schema,
        )? {
            _ if now.schema.has_fitted() => None,
            Class::Relation(_) if record.origin == Origin::Reviewed => None,
            class => class.relation(),
        };
        let relations = changed
            .map(relation)
            .collect::<Option<_>>()
            .filter(|_| last.thresholds == now.thresholds);
        relations.map_or(Reach::Predictions, Reach::Relations)
    }

    fn touches(&self, open: &[usize]) -> bool {
        let Reach::Relations(relations) = self else { return true };
        open.iter().any(|relation| relations.contains(relation))
    }
}

/// The graph, and its documents without their text. It brings the table of findings up to date.
pub(crate) fn graph(
    tables: &Tables,
    state: &State,
    exemplars: &[Exemplar],
    register: &mut Register,
    engine: &Engine,
    reach: &Reach,
    progress: &dyn Progress,
) -> Result<(Graph, Vec<(DocumentNumber, Document)>)> {
    progress.start("Classifying", None, Unit::Items);
    let (schema, documents) = (&state.schema, tables.headings()?);
    let mut held = Held::new(exemplars, schema);
    if !matches!(reach, Reach::Everything) {
        tables.scan_findings(|rows| rows.iter().for_each(|own| held.insert(own)))?;
    }
    let mut reached: Vec<DocumentNumber> = documents.iter().map(|&(number, _)| number).collect();
    reached.retain(|number| held.get(number).is_none_or(|own| reach.touches(&own.open)));

    let judged =
        classify(&reached, &engine.classifier(schema, exemplars, &state.thresholds)?, tables)?;
    let mut stale = reached.clone();
    stale.retain(|number| held.get(number).is_none_or(|old| !judged[number].agrees_with(old)));
    // Writing all of them is quicker than deleting most.
    if reached.len() == documents.len() && 2 * stale.len() >= documents.len() {
        tables.delete_findings(None)?;
        stale = reached;
    } else {
        let stored = stale.iter().copied().filter(|number| held.get(number).is_some());
        tables.delete_findings(Some(&Vec::from_iter(stored)))?;
    }
    tables.add_findings(&stale, |rows| {
        let read = |stored: StoredDocument| judged[&stored.number].read(stored, schema);
        let found: Vec<Findings> = rows.into_par_iter().map(read).collect();
        found.iter().for_each(|own| held.insert(own));
        found
    })?;
    drop(judged);

    progress.start("Writing the graph", None, Unit::Items);
    Ok((Graph::new(held.into_records(), register, schema), documents))
}

/// What the classifier makes of one document.
#[derive(Default)]
struct Judged {
    predictions: Vec<Prediction>,
    open: BTreeSet<usize>,
}

fn classify(
    numbers: &[DocumentNumber],
    classifier: &Classifier,
    tables: &Tables,
) -> Result<HashMap<DocumentNumber, Judged>> {
    let mut judged: HashMap<_, _> =
        numbers.iter().map(|&number| (number, Judged::default())).collect();
    tables.scan_pairs(Some(numbers), |rows| {
        let (predictions, open) = classifier.classify_with_reach(&pairs(&rows));
        for (at, prediction) in predictions {
            judged.entry(rows[at].document).or_default().predictions.push(prediction);
        }
        for (at, relation) in open {
            judged.entry(rows[at].document).or_default().open.insert(relation);
        }
    })?;
    Ok(judged)
}

pub(crate) fn pairs(rows: &[StoredPair]) -> Vec<Pair> {
    rows.iter().map(|row| row.pair.clone()).collect()
}

impl Judged {
    fn hash(&self) -> String {
        let plain = |own: &Prediction| {
            (
                own.subject.mention,
                own.object.mention,
                own.relation,
                own.confidence.to_bits(),
                own.status,
            )
        };
        hash(&self.predictions.iter().map(plain).collect::<Vec<_>>())
    }

    fn agrees_with(&self, old: &Found) -> bool {
        self.open.iter().eq(&old.open) && self.hash() == old.predictions
    }

    fn read(
        &self,
        StoredDocument { number, document, annotations }: StoredDocument,
        schema: &Schema,
    ) -> Findings {
        Findings {
            document: number,
            open: self.open.iter().copied().collect(),
            predictions: self.hash(),
            evidence: Reading::evidence(&document, annotations, &self.predictions, schema),
        }
    }
}
