//! What people say about two mentions of a stored document, whether or not the model found them.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use factloom_core::{
    Argument, CharSpan, Class, DocumentNumber, Exemplar, ExemplarRecord, Mention, MentionType,
    Offsets, Origin, PairVector, Prediction, Progress, Reading, Relation, Schema, Status,
};
use factloom_store::{Listing, Stage, StoredDocument, Tables};
use serde::Deserialize;

use crate::classes::relation_named;
use crate::engine::ModelChoice;
use crate::error::{Error, Result};
use crate::update::{Changes, Update};
use crate::{exemplars, expand};

/// That a sentence states a relation between two of its mentions, or that it does not.
#[derive(Clone, Debug, Deserialize)]
pub struct Verdict {
    pub document: DocumentNumber,
    pub relation: String,
    pub subject: CharSpan,
    pub object: CharSpan,
    pub accept: bool,
    /// By default the model's.
    pub status: Option<Status>,
}

pub(crate) fn review(
    folder: &Path,
    verdicts: &[Verdict],
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, model)?;
    verdicts.iter().try_for_each(|verdict| apply(&mut update, verdict, progress))?;
    update.commit(progress)
}

/// Adds the verdict's relation to the schema, for mentions of the types that these two have.
pub(crate) fn teach(
    folder: &Path,
    first: &Verdict,
    symmetric: bool,
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, model)?;
    let (stored, ends, _) = locate(first, update.writer.tables())?;
    let kinds = |ends: &[usize]| {
        let kinds = ends.iter().map(|&at| {
            stored.annotations.mentions[at].kind.filter(|&own| own != MentionType::Other)
        });
        let mut kinds: Vec<MentionType> = kinds.collect::<Option<_>>().unwrap_or_default();
        kinds.dedup();
        kinds
    };
    let [subject, object] =
        if symmetric { [kinds(&ends), kinds(&ends)] } else { ends.map(|at| kinds(&[at])) };
    let name = first.relation.trim().to_lowercase().replace([' ', '-'], "_");
    update.state.schema = update.state.schema.with(Relation {
        name: name.clone(),
        subject,
        object,
        symmetric,
        taught: true,
        ..Relation::default()
    })?;
    apply(&mut update, &Verdict { relation: name, accept: true, ..first.clone() }, progress)?;
    update.state.stage = Stage::Unseeded;
    expand::again(&mut update, progress)?;
    update.commit(progress)
}

/// A schema's file cannot know of the relations that were taught, so they are carried over from
/// the `old` schema, for as long as a stored sentence is accepted as an example.
pub(crate) fn with_taught(
    mut schema: Schema,
    old: &Schema,
    exemplars: &[Exemplar],
) -> Result<Schema> {
    for relation in old.relations.iter().filter(|own| own.taught) {
        let accepted = |Exemplar { record, .. }: &Exemplar| {
            record.origin == Origin::Reviewed && record.evidence.relation == relation.name
        };
        if schema.position(&relation.name).is_none() && exemplars.iter().any(accepted) {
            schema = schema.with(relation.clone())?;
        }
    }
    Ok(schema)
}

fn apply(update: &mut Update, verdict: &Verdict, progress: &dyn Progress) -> Result<()> {
    let Update { state, engine, exemplars, writer, .. } = update;
    let schema: &Schema = &state.schema;
    let relation = relation_named(&verdict.relation, schema)?;
    let (StoredDocument { document, annotations, .. }, ends, stored) =
        locate(verdict, writer.tables())?;
    let [subject, object] =
        ends.map(|at| Argument { mention: at as u32, kind: annotations.mentions[at].kind });
    let prediction = Prediction {
        subject,
        object,
        relation,
        confidence: 1.0,
        status: verdict.status.unwrap_or_default(),
    };
    let refuse = |problem: &str| Error::Exemplar(problem.into());
    let mut evidence = Reading::new(&document, annotations, &[prediction], schema)
        .record(&prediction, schema)
        .ok_or_else(|| refuse("both mentions must name something, and not the same thing"))?;
    let example =
        evidence.example().ok_or_else(|| refuse("mark two mentions apart, in one sentence"))?;
    // A verdict finds copies of its sentence by its vector, which each processor rounds differently.
    let vector = match stored {
        Some(vector) => Some(vector),
        None => engine.model(progress)?.encode_examples([&example].into_iter())?.pop().flatten(),
    };
    let vector = vector.ok_or_else(|| refuse("these mentions are too far apart"))?;

    let is_same = |own: &&Exemplar| {
        own.document == Some(verdict.document) && own.record.is_about(&evidence, schema)
    };
    let earlier: HashSet<String> =
        exemplars.iter().filter(is_same).map(|own| own.record.id.clone()).collect();
    if verdict.accept {
        exemplars.retain(|own| !earlier.contains(&own.record.id));
    } else {
        exemplars::withdraw(exemplars, earlier);
        evidence.relation = Class::Rejected(relation).name(schema);
    }
    let record = ExemplarRecord {
        status_given: verdict.status.is_some(),
        ..ExemplarRecord::new(evidence, Origin::Reviewed)
    };
    exemplars::overrule(
        exemplars,
        vec![Exemplar { record, document: Some(verdict.document), vector }],
        schema,
    );
    Ok(())
}

/// The document with both mentions among its own, their positions there, and their vector
/// if they are a stored pair.
fn locate(
    verdict: &Verdict,
    tables: &Tables,
) -> Result<(StoredDocument, [usize; 2], Option<PairVector>)> {
    let missing = || Error::Document("that document has changed or is gone; open it again".into());
    let mut stored = tables.documents(&[verdict.document])?.pop().ok_or_else(missing)?;
    let (text, mentions) = (&stored.document.text, &mut stored.annotations.mentions);
    let offsets = Offsets::new(text);
    let span = |given: CharSpan| {
        let outside =
            || Error::Document(format!("there is no text from {} to {}", given.start, given.end));
        offsets.bytes(given).and_then(|span| span.trimmed(text)).ok_or_else(outside)
    };
    let spans = [span(verdict.subject)?, span(verdict.object)?];
    let known = spans.map(|span| mentions.binary_search_by_key(&span, |own| own.span).ok());
    let both_ways = tables
        .pairs_of(&[verdict.document])?
        .into_iter()
        .flat_map(|row| [row.pair.reversed(), row.pair]);
    let vector = { both_ways }
        .find(|pair| [pair.subject, pair.object].map(|end| Some(end.mention as usize)) == known)
        .map(|pair| pair.vector);
    for span in spans {
        if let Err(at) = mentions.binary_search_by_key(&span, |own| own.span) {
            let kind = mentions.iter().find(|own| own.span.overlaps(span)).and_then(|own| own.kind);
            mentions.insert(at, Mention { span, kind });
        }
    }
    let ends = spans.map(|span| mentions.partition_point(|own| own.span < span));
    Ok((stored, ends, vector))
}

/// Ties each review to the `new` version of its document, where that still has its sentence.
/// A file that was renamed has another id, so a review whose document is gone is looked for in all.
pub(crate) fn follow<'a>(
    exemplars: &mut [Exemplar],
    new: impl Iterator<Item = &'a Listing>,
    tables: &Tables,
) -> Result<()> {
    let mut reviews: Vec<&mut Exemplar> = exemplars
        .iter_mut()
        .filter(|own| own.record.origin == Origin::Reviewed && own.document.is_some())
        .collect();
    let new: Vec<DocumentNumber> = new.map(|own| own.number).collect();
    if reviews.is_empty() || new.is_empty() {
        return Ok(());
    }
    let stored: HashSet<_> = tables.listings()?.into_iter().map(|own| Some(own.number)).collect();
    reviews.retain(|own| !stored.contains(&own.document));
    let mut found = HashMap::new();
    tables.scan_documents(Some(if reviews.is_empty() { &[] } else { &new }), |rows| {
        for StoredDocument { number, document, .. } in &rows {
            for (at, review) in reviews.iter().enumerate() {
                let moved = review.record.evidence.moved_to(document);
                if !found.contains_key(&at) || review.record.evidence.doc == document.id {
                    found.extend(moved.map(|moved| (at, (*number, moved))));
                }
            }
        }
    })?;
    for (at, (number, moved)) in found {
        (reviews[at].document, reviews[at].record.evidence) = (Some(number), moved);
    }
    Ok(())
}
