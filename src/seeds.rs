//! The exemplars that a schema starts with, and what may be wrong with them.

use factloom_core::names::is_pronoun;
use factloom_core::{
    Class, Evidence, Example, Exemplar, ExemplarRecord, ExemplarSets, Matrix, MentionType, Offsets,
    Origin, PairVector, Participant, Progress, Schema, Span, Status, Thresholds,
};
use factloom_store::{Stage, Tables};

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::exemplars;
use crate::lookup::{self, Claim};
use crate::update::Update;

/// How many sentences are taken for one pair of names.
const SENTENCES: usize = 2;
/// By how much of Eq. 1 another relation must fit a seed better before the user is told.
const MISFIT: f32 = 0.15;
/// The same for the relation's own reverse, which is always close.
const REVERSED: f32 = 0.03;

/// Fails for a relation that has nothing to go on.
pub(crate) fn check(schema: &Schema, reviewed: &[Exemplar]) -> Result<()> {
    let bare = schema.relations.iter().find(|relation| {
        let labelled = reviewed.iter().any(|exemplar| {
            exemplar.record.evidence.relation.split(':').next() == Some(&relation.name)
        });
        !(relation.trained || labelled) && relation.seeds.is_empty() && relation.examples.is_empty()
    });
    bare.map_or(Ok(()), |relation| Err(Error::NoSeeds(relation.name.clone())))
}

/// Gathers the seeds again, in place of the earlier ones, and reports on them.
pub(crate) fn renew(update: &mut Update, progress: &dyn Progress) -> Result<()> {
    let Update { engine, state, exemplars, writer, .. } = update;
    let mut seeds = gather(&state.schema, engine, Some(writer.tables()), progress)?;
    report(
        &seeds,
        engine.classifier(&state.schema, &seeds, &Thresholds::new())?.sets(),
        &state.schema,
        progress,
    );
    let reviewed = exemplars.extract_if(.., |own| own.record.origin == Origin::Reviewed).collect();
    seeds.extend(exemplars.drain(..).filter(|own| own.record.origin == Origin::Expanded));
    exemplars::overrule(&mut seeds, reviewed, &state.schema);
    *exemplars = seeds;
    if state.stage == Stage::Unseeded {
        state.stage = Stage::Seeded;
    }
    Ok(())
}

/// The schema's examples, and its pairs of names: from `tables` where they occur there, and
/// otherwise from the probes.
pub(crate) fn gather(
    schema: &Schema,
    engine: &Engine,
    tables: Option<&Tables>,
    progress: &dyn Progress,
) -> Result<Vec<Exemplar>> {
    let examples = schema.examples().map(|(class, example)| (class, example, Status::Asserted));
    let mut seeds = encode(examples, "schema", Origin::Seed, schema, engine, progress)?;
    let numbered = schema
        .relations
        .iter()
        .enumerate()
        .flat_map(|(r, relation)| (0..relation.seeds.len()).map(move |at| (r, at)));
    let (mut claims, mut probed) = (Vec::new(), Vec::new());
    for (relation, at) in numbered {
        let (probes, (subject, object)) =
            (schema.relations[relation].probes(at), &schema.relations[relation].seeds[at]);
        if is_pronoun(subject) || is_pronoun(object) {
            progress.note(&format!("[relations.{}]: the seed [{subject:?}, {object:?}] is not used, as it has a pronoun; give the name", schema.relations[relation].name));
            continue;
        }
        let encoded = encode(
            probes.iter().map(|probe| (Class::Relation(relation), probe, Status::Asserted)),
            "probe",
            Origin::Seed,
            schema,
            engine,
            progress,
        )?;
        if let Some(first) = encoded.first() {
            probed.push(Exemplar {
                vector: PairVector::mean(encoded.iter().map(|probe| &probe.vector)),
                ..first.clone()
            });
            claims.push(Claim { subject, relation, object });
        }
    }
    let Some(tables) = tables else { return Ok([seeds, probed].concat()) };
    let found = lookup::occurrences(&claims, Origin::Seed, schema, tables)?;
    let found: Vec<Vec<Exemplar>> = found
        .into_iter()
        .map(|own| own.into_iter().map(|occurrence| occurrence.exemplar).collect())
        .collect();
    let mut chosen = Vec::new();
    for (at, Claim { subject, relation, object }) in claims.iter().enumerate() {
        let name = &schema.relations[*relation].name;
        if found[at].is_empty() {
            progress.note(&format!(
                "[relations.{name}]: no sentence names both {subject:?} and {object:?}, so made-up sentences stand in; check the spelling, or give an example"
            ));
            chosen.push(probed[at].clone());
        }
        let others = (0..claims.len())
            .filter(|&other| other != at && claims[other].relation == *relation)
            .map(|other| found[other].as_slice());
        let own = seeds.iter().chain(&probed).filter(|seed| seed.record.evidence.relation == *name);
        chosen.extend(most_typical(&found[at], others.chain(own.map(std::slice::from_ref))));
    }
    seeds.extend(chosen);
    Ok(seeds)
}

/// Marked sentences as exemplars, whose `doc` says where they came from.
pub(crate) fn encode<'a>(
    examples: impl Iterator<Item = (Class, &'a Example, Status)> + Clone,
    doc: &str,
    origin: Origin,
    schema: &Schema,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<Vec<Exemplar>> {
    let vectors =
        engine.model(progress)?.encode_examples(examples.clone().map(|(_, example, _)| example))?;
    let mut exemplars = Vec::new();
    for ((class, example, status), vector) in examples.zip(vectors) {
        match vector {
            Some(vector) => exemplars.push(Exemplar {
                record: ExemplarRecord::new(
                    Evidence { status, ..describe(example, class, doc, schema) },
                    origin,
                ),
                document: None,
                vector,
            }),
            None => progress.note(&format!(
                "{}: an example is not used, as it is too long; shorten it: {}",
                class.name(schema),
                example.text
            )),
        }
    }
    Ok(exemplars)
}

fn describe(example: &Example, class: Class, doc: &str, schema: &Schema) -> Evidence {
    let relation = class.relation().map(|r| &schema.relations[r]);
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
        doc: doc.into(),
        relation: class.name(schema),
        subject: end(example.subject, relation.map(|relation| &relation.subject)),
        object: end(example.object, relation.map(|relation| &relation.object)),
        confidence: 1.0,
        sentence: example.text.clone(),
        ..Evidence::default()
    }
}

/// Two names share many sentences that do not state their relation, so those are taken that are
/// most like the `witnesses`: the relation's examples, probes and other seeds.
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
    support.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = support.first().map_or(0.0, |(best, _)| 0.9 * best);
    support
        .into_iter()
        .take(SENTENCES)
        .filter(|&(total, _)| total >= floor)
        .map(|(_, exemplar)| exemplar.clone())
        .collect()
}

/// Tells the user of their own seeds that are pronouns, or that look more like another relation.
pub(crate) fn report(
    seeds: &[Exemplar],
    sets: &ExemplarSets,
    schema: &Schema,
    progress: &dyn Progress,
) {
    let news = Schema::news();
    let cosines = sets.cosines(&PairVector::stack(seeds.iter().map(|seed| &seed.vector)));
    for (seed, cosines) in seeds.iter().zip(cosines.iter_rows()) {
        let Evidence { relation, subject, object, sentence, .. } = &seed.record.evidence;
        let Some(own) = schema.position(relation).map(Class::Relation) else { continue };
        if news.examples().any(|(_, example)| example.text == *sentence) {
            continue;
        }
        let rival = sets.closest_rival(cosines, own).filter(|&(rival, score)| {
            sets.members(own).len() > 2
                && score
                    > sets.score(cosines, own)
                        + if rival.relation() == own.relation() { REVERSED } else { MISFIT }
        });
        let advice = match rival {
            _ if is_pronoun(&subject.name) || is_pronoun(&object.name) => {
                "marks a pronoun; put the name in its place".into()
            }
            Some((rival @ Class::Reverse(_), _)) => {
                format!(
                    "looks more like {}; check which name is the subject, or add more like it",
                    rival.name(schema)
                )
            }
            Some((rival @ Class::Relation(_), _)) => format!(
                "looks more like {}; move it there, or add more like it",
                rival.name(schema)
            ),
            _ => continue,
        };
        progress.note(&format!("[relations.{relation}]: the seed {sentence:?} {advice}"));
    }
}
