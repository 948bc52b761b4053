//! Derives the graph from the stored pairs. No text is encoded here, and only the documents that
//! a change can reach are classified again.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use factloom_core::graph::{Graph, Register};
use factloom_core::{
    Class, Classifier, Document, DocumentNumber, Evidence, Exemplar, ExemplarRecord, Origin, Pair,
    Prediction, Progress, Reading, Schema, Unit, hash,
};
use factloom_store::{Findings, State, StoredDocument, StoredPair, Tables};
use rayon::prelude::*;

use crate::engine::Engine;
use crate::error::Result;

pub(crate) const PAIRS_AT_ONCE: usize = 256;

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

    fn touches(&self, findings: &Findings) -> bool {
        let Reach::Relations(relations) = self else { return true };
        findings.open.iter().any(|relation| relations.contains(relation))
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
    let stored =
        if matches!(reach, Reach::Everything) { Vec::new() } else { tables.findings(None)? };
    let mut findings: BTreeMap<_, _> = stored.into_iter().map(|own| (own.document, own)).collect();
    let mut reached: Vec<DocumentNumber> = documents.iter().map(|&(number, _)| number).collect();
    reached.retain(|number| findings.get(number).is_none_or(|own| reach.touches(own)));

    let mut judged =
        classify(&reached, &engine.classifier(schema, exemplars, &state.thresholds)?, tables)?;
    judged.retain(|number, new| findings.get(number).is_none_or(|old| !new.agrees_with(old)));
    let stale: Vec<DocumentNumber> = judged.keys().copied().collect();
    tables.scan_documents(Some(&stale), |rows| {
        let read =
            |stored: StoredDocument| (stored.number, judged[&stored.number].read(stored, schema));
        findings.extend(rows.into_par_iter().map(read).collect::<Vec<_>>());
    })?;
    drop(judged);
    tables.write_findings(
        &Vec::from_iter(stale.iter().map(|number| &findings[number])),
        &Vec::from_iter(findings.values()),
    )?;

    progress.start("Writing the graph", None, Unit::Items);
    for verdict in exemplars.iter().filter(|own| own.record.origin == Origin::Reviewed) {
        if let Some(own) = verdict.document.and_then(|number| findings.get_mut(&number)) {
            obey(&mut own.evidence, &verdict.record, schema);
        }
    }
    // This is the peak of a build's memory, and the graph has titles and addresses by document.
    let mut records = Vec::with_capacity(findings.values().map(|own| own.evidence.len()).sum());
    for (number, Findings { evidence, .. }) in findings {
        let bare = |record| (number, Evidence { title: None, url: None, ..record });
        records.extend(evidence.into_iter().map(bare));
    }
    Ok((Graph::new(records, register, schema), documents))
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
        let classify = |rows: &[StoredPair]| classifier.classify_with_reach(&pairs(rows));
        let found: Vec<_> = rows.par_chunks(PAIRS_AT_ONCE).map(classify).collect();
        for (rows, (predictions, open)) in rows.chunks(PAIRS_AT_ONCE).zip(found) {
            for (at, prediction) in predictions {
                judged.entry(rows[at].document).or_default().predictions.push(prediction);
            }
            for (at, relation) in open {
                judged.entry(rows[at].document).or_default().open.insert(relation);
            }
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

    fn agrees_with(&self, old: &Findings) -> bool {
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

/// Applies a review to its document's records. It goes by offsets, so it holds under any model,
/// and where the tagger missed a mention.
pub(crate) fn obey(records: &mut Vec<Evidence>, verdict: &ExemplarRecord, schema: &Schema) {
    let (said, class) = (&verdict.evidence, Class::from_name(&verdict.evidence.relation, schema));
    if verdict.relation(schema).is_none() {
        return;
    }
    let is_about = |own: &Evidence| verdict.is_about(own, schema);
    if matches!(class, Some(Class::Rejected(_))) {
        records.retain(|own| !is_about(own));
    } else if let Some(own) = records.iter_mut().find(|own| is_about(own)) {
        own.confidence = 1.0;
        own.status = if verdict.status_given { said.status } else { own.status };
    } else {
        records.push(Evidence { confidence: 1.0, ..said.clone() });
    }
}
