//! Trains a baseline: on all the labels, or on a few seeds and what co-set expansion adds to them.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use factloom_core::fusion::{Case, Fused, Variant};
use factloom_core::metrics::Scores;
use factloom_core::{Class, Example, Matrix, Unit};
use rand::RngExt;
use rayon::prelude::*;

use super::data::Questions;
use super::finish::{BACKGROUND_PAIRS, Draft, spread};
use super::loss::{self, Gradients, cross_entropy};
use super::trainer::{Lesson, Random, Trainer};
use super::{Job, Outcome};
use crate::Model;
use crate::baselines::{self, Baseline, ClassHead, Frame};
use crate::encoder::{Batch, States};
use crate::error::{Error, Result};
use crate::heads::{Heads, matrix, tensor, variable};
use crate::model::{PerPair, Trunk, margin_heads};
use crate::parameters::Parameters;
use crate::tokens::Tokeniser;
use crate::vector::Condenser;

const SAMPLED_PAIRS: usize = 800;
/// The λ of Eq. 2 in expansion. A head that has seen only seeds is surer than it should be, and
/// likeness to exemplars is a second opinion.
const LAMBDA: f32 = 12.0;
/// A round sees each seed this many times, as only their labels are certain.
const SEED_SHARE: f64 = 2.0;

struct Pairs<'a> {
    baseline: &'a dyn Baseline,
    head: ClassHead,
    /// With `no_relation` last.
    classes: Vec<Class>,
    frames: &'a [Option<Frame>],
    /// Positions among the frames, each with its class and how often an epoch sees it.
    labelled: Vec<(usize, Class, f64)>,
}

pub(super) fn train(job: &Job, baseline: &dyn Baseline) -> Result<Outcome> {
    let Job { recipe, schema, backbone, progress, .. } = *job;
    let Questions { training, held_out } = &Questions::read(recipe, schema)?;
    let known =
        |share: f64| (0..).zip(training).filter_map(move |(at, own)| Some((at, own.1?, share)));
    let classes: BTreeSet<Class> = known(1.0).map(|own| own.1).chain([Class::NoRelation]).collect();
    let relations = job.relations(|r| classes.iter().any(|class| class.relation() == Some(r)))?;
    let tokeniser = Tokeniser::load(backbone)?;
    let frames = training.par_iter().map(|(example, _)| Frame::new(baseline, example, &tokeniser));
    let frames: &Vec<Option<Frame>> = &frames.collect::<Result<_>>()?;
    let too_long = || Error::Training("every sentence is too long for the backbone".into());
    let rows = frames.iter().flatten().next().ok_or_else(too_long)?.read.len();

    let mut trainer =
        job.trainer(&Batch::sample(frames.iter().flatten().map(|own| &own.ids[..])))?;
    let mut parameters = trainer.initial(|rng| {
        let meaning = |class: &Class| {
            Some((&schema.relations[class.relation()?], matches!(class, Class::Reverse(_))))
        };
        let meanings: Vec<_> = classes.iter().map(meaning).collect();
        let mut own = ClassHead::initial(baseline, &meanings, rows, (backbone, &tokeniser), rng)?;
        for word in frames.iter().flatten().flat_map(|frame| &frame.virtuals) {
            own.insert(&word.name, Matrix::zeros(1, backbone.config.hidden_size));
        }
        Ok(own)
    })?;
    let (head, classes) =
        (ClassHead::new(baseline, backbone, &parameters)?, Vec::from_iter(classes));
    let mut lesson = Pairs { baseline, head, classes, frames, labelled: known(1.0).collect() };
    let (mut epochs, mut rounds) = (recipe.epochs, (1..).zip(&recipe.rounds));
    loop {
        parameters = match trainer.run(&lesson, epochs, parameters)? {
            ControlFlow::Continue(parameters) => parameters,
            ControlFlow::Break(stopped) => return Ok(stopped),
        };
        progress.start("Encoding pairs", None, Unit::Items);
        let mut draft = lesson.draft(job, &trainer, &parameters, &relations, training)?;
        let (model, heads) = (job.load(&draft)?, draft.files().heads()?);
        let fused =
            |seeds, lambda| Fused::new(schema, &heads, lesson.classes.clone(), seeds, lambda);
        let outcomes = fused(&[], 0.0).judge(&cases(&model, held_out.iter())?);
        let scores = (!held_out.is_empty()).then(|| Scores::micro(&outcomes));
        let Some((round, &share)) = rounds.next() else {
            let unrelated = training.iter().filter(|own| own.1 == Some(Class::NoRelation));
            let unrelated =
                cases(&model, spread(unrelated.collect(), BACKGROUND_PAIRS).into_iter())?;
            draft.set_background(unrelated.into_iter().map(|case| case.vector).collect());
            job.write(&draft.files(), &trainer)?;
            return Ok(Outcome::Done(scores));
        };
        if let Some(scores) = scores {
            progress.note(&format!("Before round {round}, held-out F1 is {:.1}.", scores.f1));
        }

        // Each round starts again from the seeds, so that a better encoder can undo a wrong choice.
        let open =
            (0..training.len()).filter(|&at| training[at].1.is_none() && frames[at].is_some());
        let open: Vec<usize> = open.collect();
        let pool = cases(&model, open.iter().map(|&at| &training[at]))?;
        let seeds = cases(&model, training.iter().filter(|own| own.1.is_some()))?;
        let mut fused = fused(&seeds, LAMBDA);
        fused.expand(&pool, Variant::Co, round, |candidates| {
            (share * candidates as f32).ceil() as usize
        });
        let added = fused.added.iter().map(|&(at, class)| (open[at], class, 1.0));
        (lesson.labelled, epochs) = (known(SEED_SHARE).chain(added).collect(), recipe.round_epochs);
    }
}

fn cases<'a>(
    model: &Model,
    questions: impl Iterator<Item = &'a (Example, Option<Class>)> + Clone,
) -> Result<Vec<Case>> {
    let vectors = model.encode_examples(questions.clone().map(|(example, _)| example))?;
    Ok(questions.zip(vectors).map(|(&(_, class), vector)| Case::new(vector, class)).collect())
}

impl Lesson for Pairs<'_> {
    fn sizes(&self) -> Vec<Option<(usize, f64)>> {
        let size = |&(at, _, share): &(usize, Class, f64)| {
            Some((self.frames[at].as_ref()?.ids.len(), share))
        };
        self.labelled.iter().map(size).collect()
    }

    fn learn(
        &self,
        trainer: &Trainer,
        sentences: &[usize],
        parameters: &Parameters,
        rng: &mut Random,
    ) -> Result<Gradients> {
        let own = sentences.iter().filter_map(|&at| {
            let (frame, class, _) = self.labelled[at];
            Some((self.frames[frame].as_ref()?, self.classes.binary_search(&class).ok()?))
        });
        let labelled: Vec<(&Frame, usize)> = own.collect();
        let frames: Vec<&Frame> = labelled.iter().map(|&(frame, _)| frame).collect();
        let batch = baselines::batch(&frames, self.baseline, &trainer.encoder, parameters)?;
        let seed = rng.random();
        let (mut found, embeddings) =
            trainer.through(&batch, parameters, seed, |states: States| {
                let heads = Heads::new(parameters, variable)?;
                let (middle, last) = (variable(states.middle)?, variable(states.last)?);
                let logits = self.head.logits(&heads, &last, &frames, &batch)?;
                let mut errors = matrix(&logits)?;
                let each = errors.iter_rows_mut().zip(&labelled);
                let loss = each.map(|(row, &(_, class))| cross_entropy(row, &[class], 1.0)).sum();
                let mut total = (logits * tensor(errors)?)?.sum_all()?;
                if let weight @ 1e-9.. = self.baseline.structure() {
                    total = (total
                        + self.head.structure_loss(&heads, &last, &labelled, &batch, rng)?
                            * weight)?;
                }
                loss::backward(loss, &total, &heads, [&middle, &last])
            })?;
        for (frame, rows) in frames.iter().zip(batch.sequences()) {
            for word in &frame.virtuals {
                let gradient = embeddings.select([rows.start + word.row]);
                found.parameters.add(Parameters([(word.name.clone(), gradient)].into()));
            }
        }
        Ok(found)
    }

    fn identity(&self) -> String {
        format!("{:?} {:?}", self.frames, self.labelled)
    }
}

impl Pairs<'_> {
    fn draft(
        &self,
        job: &Job,
        trainer: &Trainer,
        parameters: &Parameters,
        relations: &[usize],
        training: &[(Example, Option<Class>)],
    ) -> Result<Draft> {
        let trunk = Trunk {
            tokeniser: Tokeniser::load(job.backbone)?,
            encoder: trainer.tuned(parameters)?,
        };
        let sample = spread(training.iter().map(|(example, _)| example).collect(), SAMPLED_PAIRS);
        let ends =
            trunk.each_pair(self.baseline, parameters, &sample, |frames, batch, states| {
                let ends = PerPair::ends(frames, batch, &states);
                Ok(ends.data.chunks(2 * ends.cols).map(Vec::from).collect())
            })?;
        let (data, width): (Vec<f32>, _) =
            (ends.into_iter().flatten().flatten().collect(), 2 * job.backbone.config.hidden_size);
        let heads = margin_heads(relations.len());
        let condenser =
            Condenser::fit(&heads.0, &Matrix::new(data.len() / width, width, data), None);

        let place = |class: &Class| {
            let (r, reversed) = (class.relation()?, matches!(class, Class::Reverse(_)));
            let ways = [!reversed, reversed || job.schema.relations[r].symmetric];
            Some((relations.binary_search(&r).ok()?, ways))
        };
        let mut parameters = parameters.clone();
        PerPair::write_places(
            &self.classes.iter().filter_map(place).collect::<Vec<_>>(),
            &mut parameters,
        );
        job.draft(trainer, parameters, relations, heads, condenser)
    }
}
