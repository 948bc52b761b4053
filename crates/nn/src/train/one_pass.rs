//! Trains factloom's own encoder: the tagger, the pair network and the heads, all at once.

use std::ops::ControlFlow;

use factloom_core::metrics::Scores;
use factloom_core::names::Anaphor;
use factloom_core::{
    Calibration, Classifier, Document, Encoded, Gazetteer, Labelled, Matrix, Member, Origin,
    PairVector, Schema, Status, Thresholds, TrainedHeads, Unit,
};
use rand::RngExt;
use rayon::prelude::*;

use super::data::{Data, Label, Names, Sentence};
use super::finish::{BACKGROUND_PAIRS, spread};
use super::loss::{self, Gradients, Item, LOGIT_SCALE};
use super::recipe::Recipe;
use super::trainer::{Lesson, Random, Trainer};
use super::{Job, Outcome};
use crate::encoder::{Batch, fill};
use crate::error::{Error, Result};
use crate::heads::{Heads, LEARNT, PairLayout, matrix, tensor};
use crate::parameters::Parameters;
use crate::tokens::{Tokeniser, Window};
use crate::vector::{Condenser, Related, mention_states};
use crate::{Model, ModelFiles, cores};

const SAMPLED_FACTS: usize = 2000;
const LAMBDAS: [f32; 4] = [1.0, 2.0, 4.0, 6.0];
const THRESHOLDS: [f32; 7] = [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

struct Sentences<'a> {
    recipe: &'a Recipe,
    data: &'a Data,
    names: Names<'a>,
    tokeniser: Tokeniser,
    windows: Vec<Option<Window>>,
}

pub(super) fn train(job: &Job) -> Result<Outcome> {
    let Job { recipe, schema, backbone, progress, .. } = *job;
    let data = &Data::read(recipe, schema, progress)?;
    let labels = || data.training.iter().flat_map(|sentence| &sentence.labels);
    let relations = job.relations(|r| labels().any(|label| label.output == r))?;
    let tokeniser = Tokeniser::load(backbone)?;
    let windows = data.training.par_iter().map(|sentence| window(&tokeniser, sentence));
    let windows: Vec<Option<Window>> = windows.collect::<Result<_>>()?;
    let mut trainer =
        job.trainer(&Batch::sample(windows.iter().flatten().map(|own| &own.ids[..])))?;
    let lesson = Sentences { recipe, data, names: Names::new(&data.training), tokeniser, windows };
    let start = trainer.initial(|rng| {
        let mut heads = Heads::initial(backbone.config.hidden_size, rng);
        heads.add(loss::initial_outputs(data.outputs.len(), rng));
        Ok(heads)
    })?;
    let mut parameters = match trainer.run(&lesson, recipe.epochs, start)? {
        ControlFlow::Continue(parameters) => parameters,
        ControlFlow::Break(stopped) => return Ok(stopped),
    };

    progress.start("Choosing the threshold", None, Unit::Items);
    let heads = take_heads(&mut parameters, &relations)?;
    let condenser = lesson.condenser(&trainer, &parameters, &heads.0)?;
    let mut draft = job.draft(&trainer, parameters, &relations, heads, condenser)?;
    draft.description.anaphors = data.training.iter().any(|own| {
        let ends =
            own.labels.iter().map(|label| &own.text.as_str()[own.mentions[label.subject].span]);
        { ends }.any(|words| Anaphor::of(words).is_some())
    });
    let model = job.load(&draft)?;
    draft.set_background(background(&model, data, schema)?);
    let mut files = draft.files();
    let scores = calibrate(&mut files, &model, &data.held_out, schema)?;
    job.write(&files, &trainer)?;
    Ok(Outcome::Done(scores))
}

impl Lesson for Sentences<'_> {
    fn sizes(&self) -> Vec<Option<(usize, f64)>> {
        let size = |(sentence, window): (&Sentence, &Option<Window>)| {
            let set = &self.recipe.data[sentence.set];
            let share = if sentence.labels.is_empty() { set.empty_share } else { set.share };
            Some((window.as_ref()?.ids.len(), share))
        };
        self.data.training.iter().zip(&self.windows).map(size).collect()
    }

    fn learn(
        &self,
        trainer: &Trainer,
        sentences: &[usize],
        parameters: &Parameters,
        rng: &mut Random,
    ) -> Result<Gradients> {
        let mut items = Vec::new();
        for sentence in sentences.iter().map(|&at| &self.data.training[at]) {
            let swapped =
                rng.random_bool(self.recipe.swap_names).then(|| self.names.swap(sentence, rng));
            // Longer names can push a sentence out of its window.
            for sentence in swapped.into_iter().chain([sentence.clone()]) {
                if let Some(window) = window(&self.tokeniser, &sentence)? {
                    items.push(Item { set: &self.recipe.data[sentence.set], sentence, window });
                    break;
                }
            }
        }
        let batch = Batch::new(items.iter().map(|item| &item.window));
        let loss = |states| loss::gradients(parameters, states, &items, &batch);
        Ok(trainer.through(&batch, parameters, rng.random(), loss)?.0)
    }

    fn identity(&self) -> String {
        format!("{:?} {:?}", self.data.outputs, self.data.training)
    }
}

impl Sentences<'_> {
    /// Fits the stored vector to some facts of each relation, auxiliary ones too.
    fn condenser(
        &self,
        trainer: &Trainer,
        parameters: &Parameters,
        heads: &Matrix,
    ) -> Result<Condenser> {
        let (encoder, network) = (trainer.tuned(parameters)?, Heads::new(parameters, tensor)?);
        let mut facts = vec![Vec::new(); self.data.outputs.len()];
        for (sentence, window) in self.data.training.iter().zip(&self.windows) {
            for (label, window) in
                sentence.labels.iter().filter_map(|own| Some((own, window.as_ref()?)))
            {
                facts[label.output].push((sentence, window, label));
            }
        }
        let each = (SAMPLED_FACTS / facts.len()).max(60);
        let sample: Vec<_> = facts.into_iter().flat_map(|own| spread(own, each)).collect();
        let read = |sample: &&[(&Sentence, &Window, &Label)]| -> Result<(Vec<f32>, Vec<f32>)> {
            let (batch, mut layout) =
                (Batch::new(sample.iter().map(|own| own.1)), PairLayout::default());
            for ((sentence, window, label), rows) in sample.iter().zip(batch.sequences()) {
                let ends = [label.subject, label.object]
                    .map(|end| window.covered(sentence.mentions[end].span));
                layout.push(
                    rows.start,
                    &ends,
                    &[if label.subject < label.object { (0, 1) } else { (1, 0) }],
                );
            }
            let states = encoder.forward(&batch, &mut ())?;
            let mentions = mention_states(&states, &layout);
            let learnt = network.pairs(&tensor(states.middle)?, &tensor(states.last)?, &layout)?;
            Ok((mentions.data, matrix(&learnt)?.data))
        };
        let found = cores::map(&fill(&sample, encoder.batch_tokens(), |own| own.1.ids.len()), read);
        let (mentions, learnt): (Vec<Vec<f32>>, Vec<Vec<f32>>) =
            found.into_iter().collect::<Result<_>>()?;
        let mentions = Matrix::new(
            2 * sample.len(),
            2 * trainer.backbone.config.hidden_size,
            mentions.concat(),
        );
        let relations = sample.iter().map(|own| own.2.output).collect();
        let related =
            Related { learnt: Matrix::new(sample.len(), LEARNT, learnt.concat()), relations };
        Ok(Condenser::fit(heads, &mentions, Some(related)))
    }
}

/// `None` for a sentence that does not fit in one window.
fn window(tokeniser: &Tokeniser, sentence: &Sentence) -> Result<Option<Window>> {
    let mut windows = tokeniser.windows(&sentence.text, (0..sentence.text.len()).into())?;
    Ok(windows.pop().filter(|_| windows.is_empty()))
}

/// Removes all the outputs, and gives the weights and biases of the `relations` and the statuses.
fn take_heads(parameters: &mut Parameters, relations: &[usize]) -> Result<(Matrix, Vec<f32>)> {
    let kept = || relations.iter().map(|r| Status::ALL.len() + r).chain(0..Status::ALL.len());
    let mut weights =
        Matrix::from(parameters.get("heads.outputs.weight")?.transposed()).select(kept());
    weights.data.iter_mut().for_each(|weight| *weight *= LOGIT_SCALE);
    let biases = parameters.get("heads.outputs.bias")?;
    let biases = kept().map(|output| biases.data[output]).collect();
    parameters.0.retain(|name, _| !name.starts_with("heads.outputs."));
    Ok((weights, biases))
}

/// Training pairs that could have had a relation, and have none.
fn background(model: &Model, data: &Data, schema: &Schema) -> Result<Vec<PairVector>> {
    let complete = data
        .training
        .iter()
        .filter(|sentence| sentence.judged.iter().copied().eq(0..schema.relations.len()));
    let sample = spread(complete.collect(), 4 * BACKGROUND_PAIRS);
    let document = |sentence: &&Sentence| Document {
        text: sentence.text.clone(),
        mentions: Some(sentence.mentions.clone()),
        ..Document::default()
    };
    let documents: Vec<Document> = sample.iter().map(document).collect();
    let mut vectors = Vec::new();
    for (sentence, encoded) in sample.iter().zip(model.encode(&documents, &Gazetteer::default())?) {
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
    Ok(vectors)
}

/// Chooses λ, the threshold and the calibration on the held-out sentences, tagged by the model itself.
fn calibrate(
    files: &mut ModelFiles,
    model: &Model,
    held_out: &[Labelled],
    schema: &Schema,
) -> Result<Option<Scores>> {
    let documents: Vec<Document> = held_out.iter().map(Labelled::document).collect();
    let encoded = model.encode(&documents, &Gazetteer::default())?;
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
    let (trained, mut best) = (files.heads()?, None::<Scores>);
    let schema = schema.trained_as(&trained);
    for (lambda, threshold) in
        LAMBDAS.into_iter().flat_map(|lambda| THRESHOLDS.map(|threshold| (lambda, threshold)))
    {
        let heads = TrainedHeads { lambda, threshold, ..trained.clone() };
        let classifier = Classifier::fit(&schema, &heads, &seeds, &Thresholds::new())
            .map_err(|error| Error::Training(error.to_string()))?;
        let judge =
            |(own, encoded): (&Labelled, &Encoded)| own.judge(encoded, &classifier, &schema);
        let outcomes: Vec<_> = held_out.iter().zip(&encoded).flat_map(judge).collect();
        let scores = Scores::micro(&outcomes);
        if scores.f1 > best.map_or(0.0, |best| best.f1) {
            (best, files.description.lambda, files.description.threshold) =
                (Some(scores), lambda, threshold);
            files.description.calibration = Calibration::fit(&outcomes);
        }
    }
    Ok(best)
}
