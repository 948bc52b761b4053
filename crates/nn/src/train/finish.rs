//! Turns trained parameters into a model: its heads, its background, its threshold and its λ.

use factloom_core::{
    Classifier, Document, Encoded, Gazetteer, Matrix, Member, Origin, PAIR_DIMENSIONS, PairVector,
    Schema, Status, Thresholds, TrainedHeads,
};
use safetensors::Dtype;

use super::data::{Data, Sentence};
use super::loss::LOGIT_SCALE;
use crate::error::{Error, Result};
use crate::model::files::{BACKGROUND, CLASSIFIER_BIASES, CLASSIFIER_WEIGHTS, Description};
use crate::parameters::Parameters;
use crate::vector::Condenser;
use crate::{Model, ModelFiles};

const BACKGROUND_PAIRS: usize = 192;
const LAMBDAS: [f32; 4] = [1.0, 2.0, 4.0, 6.0];
const THRESHOLDS: [f32; 6] = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8];

/// How the model did on the held-out sentences, in percent. A fact is right if its relation and
/// both its spans are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores {
    pub precision: f32,
    pub recall: f32,
    pub f1: f32,
}

/// Keeps the heads of the statuses and of the `relations` that had labels, and fits
/// the stored vector to them and to a sample of `mentions`.
pub(super) fn keep_heads(
    parameters: &mut Parameters,
    relations: &[usize],
    mentions: Matrix,
) -> Result<()> {
    let all = Matrix::from(parameters.get("heads.outputs.weight")?.transposed());
    let biases = parameters.get("heads.outputs.bias")?.data.clone();
    parameters.0.retain(|name, _| !name.starts_with("heads.outputs."));
    let kept: Vec<usize> =
        relations.iter().map(|r| Status::ALL.len() + r).chain(0..Status::ALL.len()).collect();
    let weights = kept
        .iter()
        .flat_map(|&output| all.row(output))
        .map(|weight| weight * LOGIT_SCALE)
        .collect();
    let weights = Matrix::new(kept.len(), PAIR_DIMENSIONS, weights);
    let condenser = Condenser::fit(&weights, mentions);
    parameters.insert(CLASSIFIER_WEIGHTS, condenser.translate(&weights));
    condenser.write(parameters);
    parameters.insert(
        CLASSIFIER_BIASES,
        Matrix::new(1, kept.len(), kept.iter().map(|&output| biases[output]).collect()),
    );
    Ok(())
}

pub(super) fn files(description: &Description, parameters: &Parameters) -> ModelFiles {
    ModelFiles {
        description: description.clone(),
        parameters: parameters.to_bytes(Dtype::F16).into(),
    }
}

/// Adds a sample of the training pairs that could have had a relation, and have none.
pub(super) fn add_background(
    parameters: &mut Parameters,
    model: &Model,
    data: &Data,
    schema: &Schema,
) -> Result<()> {
    let complete = data
        .training
        .iter()
        .filter(|sentence| sentence.judged.iter().copied().eq(0..schema.relations.len()));
    let sample = spread(complete.collect(), 4 * BACKGROUND_PAIRS);
    let document = |sentence: &&Sentence| Document {
        mentions: Some(sentence.mentions.clone()),
        ..document(sentence)
    };
    let mut vectors = Vec::new();
    for (sentence, encoded) in sample.iter().zip(
        model.encode(&sample.iter().map(document).collect::<Vec<_>>(), &Gazetteer::default())?,
    ) {
        for pair in encoded.pairs {
            let ends = [pair.subject.mention as usize, pair.object.mention as usize];
            let labelled = sentence
                .labels
                .iter()
                .any(|label| ends.contains(&label.subject) && ends.contains(&label.object));
            if !labelled
                && schema.relations.iter().any(|relation| relation.admits_either_way(&pair))
            {
                vectors.push(pair.vector);
            }
        }
    }
    parameters.insert(BACKGROUND, PairVector::stack(&spread(vectors, BACKGROUND_PAIRS)));
    Ok(())
}

/// Chooses λ and the threshold on the held-out sentences, tagged by the model itself.
pub(super) fn calibrate(
    files: &mut ModelFiles,
    model: &Model,
    held_out: &[Sentence],
    schema: &Schema,
) -> Result<Option<Scores>> {
    let encoded =
        model.encode(&held_out.iter().map(document).collect::<Vec<_>>(), &Gazetteer::default())?;
    let vectors = model.encode_examples(schema.examples().map(|(_, example)| example))?;
    let seeds = schema.examples().zip(&vectors).filter_map(|((class, _), vector)| {
        Some(Member {
            class,
            origin: Origin::Seed,
            status: Status::Asserted,
            vector: vector.as_ref()?,
        })
    });
    let seeds: Vec<Member> = seeds.collect();
    let mut schema = schema.clone();
    schema.relations.iter_mut().for_each(|relation| {
        relation.trained = files.description.relations.contains(&relation.name)
    });

    let (trained, mut best) = (files.heads()?, None::<Scores>);
    for (lambda, threshold) in
        LAMBDAS.into_iter().flat_map(|lambda| THRESHOLDS.map(|threshold| (lambda, threshold)))
    {
        let heads = TrainedHeads { lambda, threshold, ..trained.clone() };
        let classifier = Classifier::fit(&schema, &heads, &seeds, &Thresholds::new())
            .map_err(|error| Error::Training(error.to_string()))?;
        let scores = score(&classifier, held_out, &encoded, &schema);
        if scores.f1 > best.map_or(0.0, |best| best.f1) {
            (best, files.description.lambda, files.description.threshold) =
                (Some(scores), lambda, threshold);
        }
    }
    Ok(best)
}

fn score(
    classifier: &Classifier,
    sentences: &[Sentence],
    encoded: &[Encoded],
    schema: &Schema,
) -> Scores {
    let (mut right, mut found, mut wanted) = (0, 0, 0);
    for (sentence, encoded) in sentences.iter().zip(encoded) {
        let once = |label: &&super::data::Label| {
            schema
                .relations
                .get(label.output)
                .is_some_and(|relation| !relation.symmetric || label.subject < label.object)
        };
        let labels = sentence.labels.iter().filter(once);
        wanted += labels.clone().filter(|label| !label.statuses.is_empty()).count();
        for (_, fact) in classifier
            .classify(&encoded.pairs)
            .iter()
            .filter(|(_, fact)| sentence.judged.contains(&fact.relation))
        {
            let spans = [fact.subject, fact.object]
                .map(|end| encoded.annotations.mentions[end.mention as usize].span);
            let label = labels.clone().find(|label| {
                label.output == fact.relation
                    && [label.subject, label.object].map(|end| sentence.mentions[end].span) == spans
            });
            if label.is_none_or(|label| !label.statuses.is_empty()) {
                found += 1;
                right += usize::from(label.is_some());
            }
        }
    }
    let percent = |part: usize, whole: usize| 100.0 * part as f32 / whole.max(1) as f32;
    Scores {
        precision: percent(right, found),
        recall: percent(right, wanted),
        f1: percent(2 * right, found + wanted),
    }
}

fn document(sentence: &Sentence) -> Document {
    Document { text: sentence.text.clone(), ..Document::default() }
}

/// At most `count` of the items, evenly spaced.
pub(super) fn spread<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let step = items.len().div_ceil(count).max(1);
    items.into_iter().step_by(step).collect()
}
