//! A trained model, ready to encode text.

pub(crate) mod files;
mod one_pass;
mod per_pair;

use factloom_core::{Document, Encoded, Example, Gazetteer, Matrix, PairVector, Progress};
use rayon::prelude::*;

pub use self::files::ModelFiles;
pub(crate) use self::one_pass::OnePass;
pub(crate) use self::per_pair::{PerPair, margin_heads};
use crate::backbone::Backbone;
use crate::baselines::{self, Baseline, Frame, Masked};
use crate::encoder::{Adapter, Batch, Encoder, Place, Smoothing, States, fill};
use crate::error::{Error, Result};
use crate::parameters::Parameters;
use crate::tokens::Tokeniser;
use crate::vector::undirected;
use crate::{Device, cores};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Int8,
    /// The reference that int8 is measured against.
    F32,
}

#[derive(Clone, Debug, Default)]
pub struct ModelOptions {
    /// A folder with the backbone's files, or its name on the hub. By default, the model names it.
    pub backbone: Option<String>,
    /// On the processor.
    pub precision: Precision,
    pub device: Device,
}

pub struct Model {
    trunk: Trunk,
    top: Box<dyn PairEncoder>,
}

/// The tuned encoder, which every method has.
pub(crate) struct Trunk {
    pub tokeniser: Tokeniser,
    pub encoder: Encoder,
}

/// What a method does with the trunk: the one-pass encoder, or any of the baselines.
pub(crate) trait PairEncoder: Send + Sync {
    fn documents(
        &self,
        trunk: &Trunk,
        documents: &[Document],
        listed: &Gazetteer,
    ) -> Result<Vec<Encoded>>;

    fn examples(&self, trunk: &Trunk, examples: &[&Example]) -> Result<Vec<Option<PairVector>>>;
}

impl Model {
    /// Fetches the backbone if it is not in the cache yet. A baseline finds no mentions itself,
    /// so it needs a `tagger`, which is loaded only if it has to read documents.
    pub fn load(
        files: &ModelFiles,
        tagger: Option<&ModelFiles>,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<Model> {
        let (description, gpu) =
            (&files.description, options.device.gpu()?.map(Place::for_encoding));
        let name = options.backbone.as_ref().unwrap_or(&description.backbone);
        let backbone = Backbone::find(name, progress)?.for_method(description.method);
        if backbone.fingerprint()? != description.backbone_fingerprint {
            let folder = backbone.files.folder.display().to_string();
            return Err(Error::OtherBackbone { folder, expected: description.backbone.clone() });
        }
        let networks = || -> Result<(Encoder, Box<dyn PairEncoder>)> {
            let (parameters, layers) =
                (Parameters::from_bytes(&files.parameters, "")?, description.layers);
            let adapter = Adapter::new(&parameters, &backbone.config, layers)?;
            let smoothing = Smoothing::read(&parameters, &backbone.config, layers)?;
            let smoothing = (options.precision == Precision::Int8).then_some(&smoothing);
            let encoder = Encoder::load_on(gpu, &backbone, layers, Some(&adapter), smoothing)?;
            Ok(match description.method.baseline() {
                None => {
                    (encoder, Box::new(OnePass::new(&parameters, &backbone, description.anaphors)?))
                }
                Some(baseline) => (
                    encoder,
                    Box::new(PerPair::new(
                        baseline,
                        parameters,
                        description.relations.len(),
                        &backbone,
                        tagger,
                    )?),
                ),
            })
        };
        let (tokeniser, networks) = rayon::join(|| Tokeniser::load(&backbone), networks);
        let (encoder, top) = networks?;
        Ok(Model { trunk: Trunk { tokeniser: tokeniser?, encoder }, top })
    }

    /// The mentions and pairs of each document. Its result does not depend on the others.
    pub fn encode(&self, documents: &[Document], listed: &Gazetteer) -> Result<Vec<Encoded>> {
        self.top.documents(&self.trunk, documents, listed)
    }

    /// Runs the encoder alone over whole sentences, for benchmarks. Returns how many tokens they have.
    pub fn run_encoder(&self, sentences: &[&str]) -> Result<usize> {
        let Trunk { tokeniser, encoder } = &self.trunk;
        let windows =
            sentences.par_iter().map(|text| tokeniser.windows(text, (0..text.len()).into()));
        let windows: Vec<_> = windows.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let batches = fill(&windows, encoder.batch_tokens(), |window| window.ids.len());
        cores::map(&batches, |own| Ok(encoder.forward(&Batch::new(*own), &mut ())?.last.rows))
            .into_iter()
            .sum()
    }

    /// The vector of each example's pair; `None` where its names are not in one window.
    pub fn encode_examples<'a>(
        &self,
        examples: impl Iterator<Item = &'a Example>,
    ) -> Result<Vec<Option<PairVector>>> {
        self.top.examples(&self.trunk, &examples.collect::<Vec<_>>())
    }

    /// The paper's pair vectors as printed: the mean of the last states of two masks. They are
    /// cut to the stored width along the principal axes of the first `sample` examples.
    pub fn averaged_masks(
        &self,
        examples: &[&Example],
        sample: usize,
    ) -> Result<Vec<Option<PairVector>>> {
        let sums = |frames: &[&Frame], batch: &Batch, states: States| {
            let sum = |(frame, rows): (&&Frame, std::ops::Range<usize>)| {
                states.last.select(frame.read.iter().map(|row| rows.start + row)).column_sums()
            };
            Ok(frames.iter().zip(batch.sequences()).map(sum).collect())
        };
        let found = self.trunk.each_pair(&Masked, &Parameters::default(), examples, sums)?;
        let rows: Vec<&[f32]> = found.iter().flatten().map(Vec::as_slice).collect();
        let rows = Matrix::new(rows.len(), rows.first().map_or(0, |row| row.len()), rows.concat());
        let mut vectors = undirected(&rows, sample).into_iter();
        Ok(found.iter().map(|own| own.as_ref().and_then(|_| vectors.next())).collect())
    }
}

impl Trunk {
    /// A pass for each example, as `baseline` frames it. `read` gives a result for each frame of
    /// a batch. An example that is too long has none.
    pub fn each_pair<R: Send + Sync>(
        &self,
        baseline: &dyn Baseline,
        virtuals: &Parameters,
        examples: &[&Example],
        read: impl Fn(&[&Frame], &Batch, States) -> Result<Vec<R>> + Sync,
    ) -> Result<Vec<Option<R>>> {
        let frames: Vec<Option<Frame>> = examples
            .par_iter()
            .map(|example| Frame::new(baseline, example, &self.tokeniser))
            .collect::<Result<_>>()?;
        let fitting: Vec<&Frame> = frames.iter().flatten().collect();
        let run = |frames: &&[&Frame]| {
            let batch = baselines::batch(frames, baseline, &self.encoder, virtuals)?;
            read(frames, &batch, self.encoder.forward(&batch, &mut ())?)
        };
        let found =
            cores::map(&fill(&fitting, self.encoder.batch_tokens(), |frame| frame.ids.len()), run);
        let mut found = found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
        Ok(frames.iter().map(|frame| frame.as_ref().and_then(|_| found.next())).collect())
    }
}
