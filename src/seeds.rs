//! The exemplars that a schema starts with.

use std::collections::{HashMap, HashSet};

use factloom_core::{
    Argument, Class, Evidence, Example, Exemplar, ExemplarRecord, Matrix, MentionType, Offsets,
    Origin, Pair, PairVector, Participant, Prediction, Progress, Reading, Relation, Schema, Span,
    Status, names,
};
use factloom_store::{StoredDocument, Tables};

use crate::engine::Engine;
use crate::error::Result;

/// How many sentences are taken for one pair of names, and how many are looked at.
const SENTENCES_TAKEN: usize = 2;
const DOCUMENTS_SEARCHED: usize = 100;

pub(crate) fn from_examples(
    schema: &Schema,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<Vec<Exemplar>> {
    let vectors =
        engine.model(progress)?.encode_examples(schema.examples().map(|(_, example)| example))?;
    let mut exemplars = Vec::new();
    for ((class, example), vector) in schema.examples().zip(vectors) {
        match vector {
            Some(vector) => exemplars.push(Exemplar {
                record: seed(describe(example, class, schema)),
                document: None,
                vector,
            }),
            None => progress.note(&format!(
                "{}: this example is not used, as its names are in two sentences: {}",
                class.name(schema),
                example.text
            )),
        }
    }
    Ok(exemplars)
}

fn seed(evidence: Evidence) -> ExemplarRecord {
    ExemplarRecord { evidence, origin: Origin::Seed, round: 0, score: None }
}

fn describe(example: &Example, class: Class, schema: &Schema) -> Evidence {
    let relation = schema.position(&class.name(schema)).map(|r| &schema.relations[r]);
    let end = |span: Span, types: Option<&Vec<MentionType>>| {
        let (text, chars) = (&example.text.as_str()[span], Offsets::new(&example.text).chars(span));
        let kind = types.and_then(|types| types.first().copied()).unwrap_or(MentionType::Other);
        Participant {
            name: text.into(),
            text: text.into(),
            start: chars.start,
            end: chars.end,
            kind,
        }
    };
    Evidence {
        doc: "schema".into(),
        relation: class.name(schema),
        subject: end(example.subject, relation.map(|relation| &relation.subject)),
        object: end(example.object, relation.map(|relation| &relation.object)),
        confidence: 1.0,
        status: Status::Asserted,
        sentence: example.text.clone(),
        title: None,
        date: None,
        url: None,
    }
}

/// Looks up the schema's pairs of names. Two names share many sentences that do not state their
/// relation, so those are taken that are most like the sentences of the relation's other seeds.
pub(crate) fn from_corpus(
    schema: &Schema,
    examples: &[Exemplar],
    tables: &Tables,
    progress: &dyn Progress,
) -> Result<Vec<Exemplar>> {
    let mut chosen = Vec::new();
    let found = occurrences(schema, tables)?;
    for (r, relation) in schema.relations.iter().enumerate() {
        let of_seed = |seed: usize| found.get(&(r, seed)).map_or(&[][..], Vec::as_slice);
        let own_examples =
            examples.iter().filter(|example| example.record.evidence.relation == relation.name);
        for (at, (subject, object)) in relation.seeds.iter().enumerate() {
            if of_seed(at).is_empty() {
                let name = &relation.name;
                progress.note(&format!("[relations.{name}]: no sentence names both {subject:?} and {object:?}; give this seed as an example"));
            }
            let others = (0..relation.seeds.len()).filter(|&other| other != at).map(of_seed);
            let witnesses = others.chain(own_examples.clone().map(std::slice::from_ref));
            chosen.extend(most_typical(of_seed(at), witnesses));
        }
    }
    Ok(chosen)
}

fn most_typical<'a>(
    candidates: &[Exemplar],
    witnesses: impl Iterator<Item = &'a [Exemplar]>,
) -> Vec<Exemplar> {
    let stack = |exemplars: &[Exemplar]| {
        PairVector::stack(exemplars.iter().map(|exemplar| &exemplar.vector))
    };
    let vectors = stack(candidates);
    let mut support: Vec<(f32, &Exemplar)> =
        candidates.iter().map(|candidate| (0.0, candidate)).collect();
    for witness in witnesses {
        let cosines = Matrix::product(vectors.view(), stack(witness).transposed());
        for ((total, _), cosines) in support.iter_mut().zip(cosines.iter_rows()) {
            *total += cosines.iter().copied().fold(0.0, f32::max);
        }
    }
    let distance = |Exemplar { record, .. }: &Exemplar| {
        record.evidence.subject.start.abs_diff(record.evidence.object.start)
    };
    support.sort_by(|a, b| b.0.total_cmp(&a.0).then(distance(a.1).cmp(&distance(b.1))));
    support.into_iter().take(SENTENCES_TAKEN).map(|(_, exemplar)| exemplar.clone()).collect()
}

/// The pairs that have a seed's two names, by the positions of its relation and of the seed.
fn occurrences(schema: &Schema, tables: &Tables) -> Result<HashMap<(usize, usize), Vec<Exemplar>>> {
    let seeds_of = |(r, relation): (usize, &Relation)| {
        let keys = relation
            .seeds
            .iter()
            .map(|(subject, object)| [subject, object].map(|name| names::key(name)));
        keys.enumerate().map(|(at, keys)| ((r, at), keys)).collect::<Vec<_>>()
    };
    let seeds: Vec<((usize, usize), [String; 2])> =
        schema.relations.iter().enumerate().flat_map(seeds_of).collect();
    let mut found: HashMap<_, Vec<Exemplar>> = HashMap::new();
    if seeds.is_empty() {
        return Ok(found);
    }
    let (mut documents, mut counts) = (HashMap::new(), vec![0; seeds.len()]);
    tables.scan_documents(|batch| {
        for stored in batch {
            let named: HashSet<String> = mention_keys(&stored).collect();
            let wanting = seeds.iter().zip(&mut counts).filter(|((_, keys), count)| {
                **count < DOCUMENTS_SEARCHED && keys.iter().all(|key| named.contains(key))
            });
            if wanting.map(|(_, count)| *count += 1).count() > 0 {
                documents.insert(stored.number, stored);
            }
        }
    })?;
    let pairs = tables.pairs_of(&documents.keys().copied().collect::<Vec<_>>())?;
    for pairs in pairs.chunk_by(|a, b| a.document == b.document) {
        let stored = &documents[&pairs[0].document];
        let reading = Reading::new(&stored.document, stored.annotations.clone(), &[], schema);
        let written: Vec<String> = mention_keys(stored).collect();
        let is = |end: Argument, key: &String| {
            written[end.mention as usize] == *key
                || reading.name(end).is_some_and(|name| names::key(name) == *key)
        };
        for Pair { subject, object, vector } in
            pairs.iter().flat_map(|stored| [stored.pair.clone(), stored.pair.reversed()])
        {
            for &((relation, at), _) in
                seeds.iter().filter(|(_, [a, b])| is(subject, a) && is(object, b))
            {
                let prediction = Prediction {
                    subject,
                    object,
                    relation,
                    confidence: 1.0,
                    status: Status::Asserted,
                };
                let exemplar = |evidence| Exemplar {
                    record: seed(evidence),
                    document: Some(stored.number),
                    vector: vector.clone(),
                };
                found
                    .entry((relation, at))
                    .or_default()
                    .extend(reading.record(&prediction, schema).map(exemplar));
            }
        }
    }
    Ok(found)
}

fn mention_keys(stored: &StoredDocument) -> impl Iterator<Item = String> {
    stored
        .annotations
        .mentions
        .iter()
        .map(|mention| names::key(&stored.document.text.as_str()[mention.span]))
}
