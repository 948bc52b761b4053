//! Why two names have a relation, or why they do not.

use std::path::Path;

use factloom_core::{Class, Evidence, ExemplarRecord, Origin, Score};
use factloom_store::Snapshot;
use serde::Serialize;

use crate::engine::{Engine, ModelChoice};
use crate::error::{Error, Result};
use crate::knowledge_base::class_named;
use crate::lookup::{self, Claim, Occurrence};

/// What the classifier makes of one sentence.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    #[serde(flatten)]
    pub evidence: Evidence,
    pub score: Score,
    /// The exemplars that Eq. 1 averages over, each with its cosine.
    pub nearest: Vec<(f32, ExemplarRecord)>,
    /// The other class that the pair is most like, with its Eq. 1.
    pub contrastive: Option<(String, f32)>,
}

pub(crate) fn explain(
    folder: &Path,
    [subject, relation, object]: [&str; 3],
    model: &ModelChoice,
) -> Result<Vec<Explanation>> {
    let snapshot = Snapshot::open(folder)?;
    let (schema, tables) = (&snapshot.state().schema, snapshot.tables()?);
    let class = class_named(relation, (0..schema.relations.len()).map(Class::Relation), schema)?;
    let (relation, exemplars) = (class.relation().unwrap_or_default(), tables.exemplars()?);
    let classifier = Engine::for_state(model, Some(snapshot.state()), folder)?.classifier(
        schema,
        &exemplars,
        &snapshot.state().thresholds,
    )?;
    let explain = |Occurrence { pair, exemplar }| {
        let score = classifier.explain(&pair, relation);
        let evidence = Evidence {
            confidence: score.confidence,
            status: score.status,
            ..exemplar.record.evidence
        };
        let nearest = factloom_core::nearest(&exemplars, &schema.relations[relation], &pair.vector);
        let cosines = classifier.sets().cosines(&factloom_core::PairVector::stack([&pair.vector]));
        let contrastive = classifier
            .sets()
            .closest_rival(&cosines.data, class)
            .map(|(rival, score)| (rival.name(schema), score));
        Explanation {
            evidence,
            score,
            nearest: nearest
                .into_iter()
                .map(|(cosine, near)| (cosine, near.record.clone()))
                .collect(),
            contrastive,
        }
    };
    let found =
        lookup::occurrences(&[Claim { subject, relation, object }], Origin::Seed, schema, &tables)?;
    let mut explanations: Vec<Explanation> = found.into_iter().flatten().map(explain).collect();
    explanations.sort_by(|a, b| {
        b.score
            .confidence
            .total_cmp(&a.score.confidence)
            .then(b.score.logit.total_cmp(&a.score.logit))
    });
    if explanations.is_empty() {
        Err(Error::NoSentence(subject.into(), object.into()))
    } else {
        Ok(explanations)
    }
}
