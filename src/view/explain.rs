//! Why two names have a relation, or why they do not.

use factloom_core::{Class, Evidence, ExemplarRecord, Origin, Score};
use serde::Serialize;

use crate::engine::ModelChoice;
use crate::error::{Error, Result};
use crate::lookup::{self, Claim, Occurrence};
use crate::view::View;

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
    view: &View,
    [subject, relation, object]: [&str; 3],
    model: &ModelChoice,
) -> Result<Vec<Explanation>> {
    let (schema, tables) = (view.schema(), view.tables()?);
    let (relation, exemplars) = (view.relation_named(relation)?, tables.exemplars()?);
    let class = Class::Relation(relation);
    let classifier = view.classifier(&exemplars, model)?;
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
        lookup::occurrences(&[Claim { subject, relation, object }], Origin::Seed, schema, tables)?;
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
