//! Finds the stored pairs that have two given names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use factloom_core::{
    Argument, Exemplar, ExemplarRecord, Origin, Pair, Prediction, Reading, Schema, Status, names,
};
use factloom_store::{StoredDocument, Tables};
use rayon::prelude::*;

use crate::error::Result;

/// For each claim, this many documents that have both its names are looked at. They are drawn by
/// their hashes, so the order in which they came does not matter.
const DOCUMENTS: usize = 200;

/// Two names, and the position of a relation that may hold between them.
pub(crate) struct Claim<'a> {
    pub subject: &'a str,
    pub relation: usize,
    pub object: &'a str,
}

/// A pair with a claim's names, in the claim's direction, and as an exemplar of its relation.
pub(crate) struct Occurrence {
    pub pair: Pair,
    pub exemplar: Exemplar,
}

/// The occurrences of each claim. A mention has a name if it is written so, or resolves to it.
pub(crate) fn occurrences(
    claims: &[Claim],
    origin: Origin,
    schema: &Schema,
    tables: &Tables,
) -> Result<Vec<Vec<Occurrence>>> {
    let mut found: Vec<Vec<Occurrence>> = claims.iter().map(|_| Vec::new()).collect();
    if claims.is_empty() {
        return Ok(found);
    }
    let wanted: Vec<[String; 2]> =
        claims.iter().map(|claim| [claim.subject, claim.object].map(names::usual_key)).collect();
    let mut drawn = vec![BTreeMap::new(); claims.len()];
    tables.scan_documents(None, |batch| {
        let keys: Vec<_> = batch.par_iter().map(|stored| mention_keys(stored, schema)).collect();
        for found in batch.into_iter().zip(keys).map(Rc::new) {
            let named: HashSet<&String> = found.1.iter().flatten().collect();
            let wanting = wanted
                .iter()
                .zip(&mut drawn)
                .filter(|(names, _)| names.iter().all(|name| named.contains(name)));
            for (_, drawn) in wanting {
                drawn.insert(found.0.document.content_hash(), found.clone());
                if drawn.len() > DOCUMENTS {
                    drawn.pop_last();
                }
            }
        }
    })?;
    let documents: HashMap<_, _> =
        drawn.iter().flat_map(BTreeMap::values).map(|own| (own.0.number, &**own)).collect();
    let pairs = tables.pairs_of(&documents.keys().copied().collect::<Vec<_>>())?;
    for pairs in pairs.chunk_by(|a, b| a.document == b.document) {
        let (stored, keys) = documents[&pairs[0].document];
        let reading = Reading::new(&stored.document, stored.annotations.clone(), &[], schema);
        let is = |end: Argument, name: &String| keys[end.mention as usize].contains(name);
        for pair in pairs.iter().flat_map(|stored| [stored.pair.clone(), stored.pair.reversed()]) {
            let Pair { subject, object, .. } = pair;
            for (at, _) in
                wanted.iter().enumerate().filter(|(_, [a, b])| is(subject, a) && is(object, b))
            {
                let prediction = Prediction {
                    subject,
                    object,
                    relation: claims[at].relation,
                    confidence: 1.0,
                    status: Status::Asserted,
                };
                found[at].extend(reading.record(&prediction, schema).map(|evidence| {
                    let record = ExemplarRecord::new(evidence, origin);
                    Occurrence {
                        exemplar: Exemplar {
                            record,
                            document: Some(stored.number),
                            vector: pair.vector.clone(),
                        },
                        pair: pair.clone(),
                    }
                }));
            }
        }
    }
    Ok(found)
}

/// For each mention, the keys of its text and of its entity's name.
fn mention_keys(stored: &StoredDocument, schema: &Schema) -> Vec<[String; 2]> {
    let reading = Reading::new(&stored.document, stored.annotations.clone(), &[], schema);
    let written = stored
        .annotations
        .mentions
        .iter()
        .map(|mention| &stored.document.text.as_str()[mention.span]);
    written
        .zip(reading.names())
        .map(|(text, name)| [text, name.as_deref().unwrap_or(text)].map(names::key))
        .collect()
}
