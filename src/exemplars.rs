//! What people say about exemplars. It outranks the model, and outlives every build.

use std::collections::HashSet;
use std::path::Path;

use factloom_core::{
    Class, Evidence, Example, Exemplar, ExemplarRecord, Gold, Origin, Progress, Schema, Status,
};
use factloom_nn::train::{DataSet, read_labelled};
use factloom_store::{Stage, State};

use crate::classes::class_named;
use crate::engine::{Engine, ModelChoice};
use crate::error::{Error, Result};
use crate::lookup::{self, Claim};
use crate::seeds;
use crate::update::{Changes, Update};

/// An exemplar to add.
#[derive(Clone, Debug)]
pub enum Addition {
    /// A sentence with its subject in `<e1>` and its object in `<e2>`.
    Example(String),
    /// The stored sentence with these two names that best states the relation.
    Names { subject: String, object: String },
}

pub(crate) fn add(
    folder: &Path,
    class: &str,
    addition: &Addition,
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, model)?;
    let State { schema, .. } = &update.state;
    let classes = (0..schema.relations.len()).map(Class::Relation).chain([Class::NoRelation]);
    let class = class_named(class, classes, schema)?;
    let added = match (addition, class) {
        (Addition::Example(marked), _) => {
            let example = Example::try_from(marked.clone()).map_err(Error::Exemplar)?;
            let mut encoded = seeds::encode(
                [(class, &example, Status::Asserted)].into_iter(),
                "review",
                Origin::Reviewed,
                schema,
                &update.engine,
                progress,
            )?;
            encoded.pop().ok_or_else(|| Error::Exemplar("the example could not be used".into()))?
        }
        (Addition::Names { subject, object }, Class::Relation(relation)) => {
            let found = lookup::occurrences(
                &[Claim { subject, relation, object }],
                Origin::Reviewed,
                schema,
                update.writer.tables(),
            )?;
            let classifier =
                update.engine.classifier(schema, &update.exemplars, &update.state.thresholds)?;
            let scored = found
                .into_iter()
                .flatten()
                .map(|found| (classifier.explain(&found.pair, relation).logit, found.exemplar));
            scored
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .ok_or_else(|| Error::NoSentence(subject.clone(), object.clone()))?
                .1
        }
        _ => {
            return Err(Error::Exemplar(
                "give an exemplar of no_relation as a marked sentence".into(),
            ));
        }
    };
    let Evidence { subject, object, .. } = &added.record.evidence;
    if class
        .relation()
        .is_some_and(|r| !schema.relations[r].admits(Some(subject.kind), Some(object.kind)))
    {
        let (kinds, id) = (format!("{} and {}", subject.kind, object.kind), &added.record.id);
        progress.note(&format!(
            "{} is not meant for the types {kinds}; if this is a slip, reject {id}",
            class.name(schema)
        ));
    }
    overrule(&mut update.exemplars, vec![added], schema);
    update.commit(progress)
}

pub(crate) fn reject(
    folder: &Path,
    ids: &[impl AsRef<str>],
    model: &ModelChoice,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, model)?;
    let (schema, mut gone, mut rejections) = (&update.state.schema, HashSet::new(), Vec::new());
    for id in ids.iter().map(|id| id.as_ref().trim().to_lowercase()) {
        let unknown = || {
            Error::Exemplar(format!(
                "there is no exemplar {id:?}; `factloom exemplars list` shows the ids"
            ))
        };
        let exemplar = update
            .exemplars
            .iter()
            .find(|exemplar| exemplar.record.id == id)
            .ok_or_else(unknown)?;
        if let Some(r) = schema.position(&exemplar.record.evidence.relation) {
            let mut evidence = exemplar.record.evidence.clone();
            evidence.relation = Class::Rejected(r).name(schema);
            rejections.push(Exemplar {
                record: ExemplarRecord::new(evidence, Origin::Reviewed),
                ..exemplar.clone()
            });
        } else if exemplar.record.origin != Origin::Reviewed {
            return Err(Error::Exemplar(format!(
                "{id} is an exemplar of no_relation; if it has a relation, add it to that one"
            )));
        }
        // The next build then gathers the seeds again, one of which may be let back in by this.
        if exemplar.record.origin == Origin::Reviewed {
            update.state.stage = Stage::Unseeded;
        }
        gone.insert(id);
    }
    withdraw(&mut update.exemplars, gone);
    overrule(&mut update.exemplars, rejections, schema);
    update.commit(progress)
}

/// Drops the exemplars with these ids, and all that rest on them.
pub(crate) fn withdraw(exemplars: &mut Vec<Exemplar>, mut gone: HashSet<String>) {
    // An exemplar then comes after those that brought it in, so one pass is enough.
    exemplars.sort_by_key(|exemplar| exemplar.record.round);
    exemplars.retain(|Exemplar { record, .. }| {
        let stays =
            !gone.contains(&record.id) && !record.brought_by.iter().any(|id| gone.contains(id));
        gone.extend((!stays).then(|| record.id.clone()));
        stays
    });
}

/// Adds labelled facts to the `reviewed` exemplars. They replace earlier labels, but not reviews:
/// the same file is given again and again, and a review corrects it.
pub(crate) fn add_labels(
    reviewed: &mut Vec<Exemplar>,
    path: &Path,
    schema: &Schema,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<()> {
    const DOC: &str = "labels";
    let labelled = read_labelled(&DataSet { path: path.into(), ..DataSet::default() }, schema)?;
    let facts = labelled.iter().flat_map(|own| own.facts.iter().map(move |fact| (own, fact)));
    let examples: Vec<(&Gold, Example)> = facts
        .filter(|(_, fact)| fact.sure)
        .filter_map(|(own, fact)| {
            Some((fact, Example::new(&own.text, fact.subject, fact.object).ok()?))
        })
        .collect();
    let examples =
        examples.iter().map(|(fact, own)| (Class::Relation(fact.relation), own, fact.status));
    let labels = seeds::encode(examples, DOC, Origin::Reviewed, schema, engine, progress)?;
    let is_review = |old: &mut Exemplar| {
        old.record.evidence.doc != DOC
            || matches!(old.member(schema).map(|member| member.class), Some(Class::Rejected(_)))
    };
    let reviews = reviewed.extract_if(.., is_review).collect();
    overrule(reviewed, labels, schema);
    overrule(reviewed, reviews, schema);
    Ok(())
}

/// Adds `verdicts`, each in place of whatever was said before of its relation and its pair, in
/// either direction.
pub(crate) fn overrule(exemplars: &mut Vec<Exemplar>, verdicts: Vec<Exemplar>, schema: &Schema) {
    let subject = |exemplar: &Exemplar| {
        let class = Class::from_name(&exemplar.record.evidence.relation, schema);
        (
            class.map(|class| class.relation()),
            exemplar.vector.bits().min(exemplar.vector.reversed().bits()),
        )
    };
    let judged: HashSet<_> = verdicts.iter().map(subject).collect();
    let cleared: HashSet<_> = judged
        .iter()
        .filter(|(class, _)| matches!(class, Some(Some(_))))
        .map(|&(_, bits)| (Some(None), bits))
        .collect();
    exemplars.retain(|exemplar| {
        !judged.contains(&subject(exemplar)) && !cleared.contains(&subject(exemplar))
    });
    let mut seen = HashSet::new();
    exemplars.extend(verdicts.into_iter().filter(|verdict| seen.insert(verdict.record.id.clone())));
}
