//! Every document's findings, in the form that a commit holds them, with its reviews applied.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use factloom_core::graph::{Interner, Record};
use factloom_core::{Class, DocumentNumber, Evidence, Exemplar, ExemplarRecord, Origin, Schema};
use factloom_store::Findings;

pub(super) struct Held<'a> {
    schema: &'a Schema,
    reviews: HashMap<DocumentNumber, Vec<&'a ExemplarRecord>>,
    interner: Interner,
    found: BTreeMap<DocumentNumber, Found>,
}

/// One document's [`Findings`].
pub(super) struct Found {
    pub open: Vec<usize>,
    pub predictions: String,
    records: Vec<Record>,
}

impl<'a> Held<'a> {
    pub fn new(exemplars: &'a [Exemplar], schema: &'a Schema) -> Held<'a> {
        let mut reviews: HashMap<_, Vec<_>> = HashMap::new();
        for Exemplar { record, document, .. } in exemplars {
            if let (Origin::Reviewed, Some(document)) = (record.origin, document) {
                reviews.entry(*document).or_default().push(record);
            }
        }
        Held { schema, reviews, interner: Interner::default(), found: BTreeMap::new() }
    }

    pub fn get(&self, document: &DocumentNumber) -> Option<&Found> {
        self.found.get(document)
    }

    pub fn insert(&mut self, findings: &Findings) {
        let (document, mut evidence) = (findings.document, Cow::Borrowed(&findings.evidence[..]));
        for verdict in self.reviews.get(&document).into_iter().flatten() {
            obey(evidence.to_mut(), verdict, self.schema);
        }
        let records = evidence.iter().map(|own| self.interner.record(document, own)).collect();
        let (open, predictions) = (findings.open.clone(), findings.predictions.clone());
        self.found.insert(document, Found { open, predictions, records });
    }

    /// In the order of their documents.
    pub fn into_records(self) -> Vec<Record> {
        let mut all = Vec::with_capacity(self.found.values().map(|own| own.records.len()).sum());
        all.extend(self.found.into_values().flat_map(|own| own.records));
        all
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
