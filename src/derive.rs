//! Derives the graph from the stored pairs, and commits it. No text is encoded here.

use std::collections::HashMap;

use factloom_core::graph::{Graph, Register};
use factloom_core::{Document, DocumentNumber, Exemplar, Prediction, Progress, Reading, Unit};
use factloom_store::{Counts, State, StoredDocument, StoredPair, Writer};
use rayon::prelude::*;

use crate::engine::Engine;
use crate::error::Result;

const PAIRS_AT_ONCE: usize = 256;

pub(crate) fn commit(
    writer: &mut Writer,
    state: State,
    exemplars: &[Exemplar],
    mut register: Register,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<Counts> {
    progress.start("Classifying", None, Unit::Items);
    let (tables, schema) = (writer.tables(), &state.schema);
    tables.replace_exemplars(exemplars)?;
    let classifier = engine.classifier(schema, exemplars, &state.thresholds)?;
    let classify = |rows: &[StoredPair]| {
        let pairs: Vec<_> = rows.iter().map(|row| row.pair.clone()).collect();
        classifier
            .classify(&pairs)
            .into_iter()
            .map(|(at, prediction)| (rows[at].document, prediction))
            .collect::<Vec<_>>()
    };
    let mut predictions: HashMap<DocumentNumber, Vec<Prediction>> = HashMap::new();
    tables.scan_pairs(|rows| {
        for (document, prediction) in
            rows.par_chunks(PAIRS_AT_ONCE).flat_map_iter(classify).collect::<Vec<_>>()
        {
            predictions.entry(document).or_default().push(prediction);
        }
    })?;

    let (mut documents, mut records) = (Vec::new(), Vec::new());
    tables.scan_documents(|rows| {
        let read = |StoredDocument { number, document, annotations }| {
            let evidence = predictions
                .get(&number)
                .map(|own| Reading::evidence(&document, annotations, own, schema));
            (
                number,
                Document { text: String::new(), mentions: None, ..document },
                evidence.unwrap_or_default(),
            )
        };
        for (number, heading, evidence) in rows.into_par_iter().map(read).collect::<Vec<_>>() {
            documents.push((number, heading));
            records.extend(evidence.into_iter().map(|record| (number, record)));
        }
    })?;

    progress.start("Writing the graph", None, Unit::Items);
    let graph = Graph::new(records, &mut register, schema);
    tables.replace_register(&register)?;
    Ok(writer.commit(state, &graph, &documents)?)
}
