//! A trained model, ready to encode documents.

pub(crate) mod files;

use factloom_core::{
    Argument, Document, Encoded, Example, Gazetteer, Mention, MentionType, Pair, PairVector,
    Progress, Span, candidate_pairs, names, sentences,
};
use rayon::prelude::*;

pub use self::files::ModelFiles;
use crate::backbone::Backbone;
use crate::cores;
use crate::encoder::{Adapter, Batch, Encoder, Smoothing, fill};
use crate::error::{Error, Result};
use crate::heads::{Heads, PairLayout, matrix, tensor};
use crate::parameters::Parameters;
use crate::tagging::{add_anaphors, decode};
use crate::tokens::{Tokeniser, Window};
use crate::vector::{Condenser, mention_states};

/// Enough rows to pay for reading the weights, and few enough to stay in the cache.
pub(crate) const BATCH_TOKENS: usize = 256;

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
    pub precision: Precision,
}

pub struct Model {
    tokeniser: Tokeniser,
    encoder: Encoder,
    heads: Heads,
    condenser: Condenser,
}

/// A window of a document, with the given mentions that start in it.
struct Piece<'a> {
    document: usize,
    text: &'a str,
    window: Window,
    given: Option<&'a [Mention]>,
}

impl Model {
    /// Fetches the backbone if it is not in the cache yet.
    pub fn load(
        files: &ModelFiles,
        options: &ModelOptions,
        progress: &dyn Progress,
    ) -> Result<Model> {
        let description = &files.description;
        let backbone =
            Backbone::find(options.backbone.as_ref().unwrap_or(&description.backbone), progress)?;
        if backbone.fingerprint()? != description.backbone_fingerprint {
            let folder = backbone.folder.display().to_string();
            return Err(Error::OtherBackbone { folder, expected: description.backbone.clone() });
        }
        let networks = || -> Result<(Encoder, Heads, Condenser)> {
            let (parameters, layers) =
                (Parameters::from_bytes(&files.parameters, "")?, description.layers);
            let adapter = Adapter::new(&parameters, &backbone.config, layers)?;
            let smoothing = Smoothing::read(&parameters, &backbone.config, layers)?;
            let smoothing = (options.precision == Precision::Int8).then_some(&smoothing);
            Ok((
                Encoder::load(&backbone, layers, Some(&adapter), smoothing)?,
                Heads::new(&parameters, tensor)?,
                Condenser::read(&parameters, backbone.config.hidden_size)?,
            ))
        };
        let (tokeniser, networks) = rayon::join(|| Tokeniser::load(&backbone), networks);
        let (encoder, heads, condenser) = networks?;
        Ok(Model { tokeniser: tokeniser?, encoder, heads, condenser })
    }

    /// One pass over each sentence. A document's result does not depend on the others.
    pub fn encode(&self, documents: &[Document], listed: &Gazetteer) -> Result<Vec<Encoded>> {
        let split = |(at, document)| self.split(at, document, listed);
        let (sentences, pieces): (Vec<_>, Vec<_>) =
            documents.par_iter().enumerate().map(split).collect::<Result<_>>()?;
        let pieces: Vec<Piece> = pieces.into_iter().flatten().collect();
        let mut encoded = vec![Encoded::default(); documents.len()];
        encoded
            .iter_mut()
            .zip(sentences)
            .for_each(|(encoded, sentences)| encoded.annotations.sentences = sentences);

        let batches = fill(&pieces, BATCH_TOKENS, |piece| piece.window.ids.len());
        for (pieces, found) in
            batches.iter().zip(cores::map(&batches, |pieces| self.encode_batch(pieces, listed)))
        {
            for (piece, (mentions, pairs)) in pieces.iter().zip(found?) {
                let Encoded { annotations, pairs: all } = &mut encoded[piece.document];
                let base = annotations.mentions.len();
                let argument =
                    |at: usize| Argument { mention: (base + at) as u32, kind: mentions[at].kind };
                all.extend(pairs.into_iter().map(|((a, b), vector)| Pair {
                    subject: argument(a),
                    object: argument(b),
                    vector,
                }));
                annotations.mentions.extend(mentions);
            }
        }
        Ok(encoded)
    }

    /// The vector of each example's pair; `None` where its names are not in one window.
    pub fn encode_examples<'a>(
        &self,
        examples: impl Iterator<Item = &'a Example> + Clone,
    ) -> Result<Vec<Option<PairVector>>> {
        let documents: Vec<Document> = examples.clone().map(Example::document).collect();
        let vector = |(example, mut encoded): (&Example, Encoded)| {
            let vector = encoded.pairs.pop()?.vector;
            Some(if example.subject < example.object { vector } else { vector.reversed() })
        };
        Ok(examples.zip(self.encode(&documents, &Gazetteer::default())?).map(vector).collect())
    }

    fn split<'a>(
        &self,
        at: usize,
        document: &'a Document,
        listed: &Gazetteer,
    ) -> Result<(Vec<Span>, Vec<Piece<'a>>)> {
        let (text, mut rest) = (document.text.as_str(), document.mentions.as_deref());
        let sentences = sentences::split(text, rest.unwrap_or_default());
        let mut pieces = Vec::new();
        let has_listed = |sentence: Span| {
            let mut found = Vec::new();
            listed.mark(text, sentence, &mut found);
            !found.is_empty()
        };
        let wanted = |&&sentence: &&Span| {
            document.mentions.is_some()
                || names::may_have_name(&text[sentence])
                || has_listed(sentence)
        };
        for &sentence in sentences.iter().filter(wanted) {
            for window in self.tokeniser.windows(text, sentence)? {
                let end = window.span(0..window.tokens.len()).end;
                let given = rest.as_mut().and_then(|rest| {
                    rest.split_off(..rest.partition_point(|m| m.span.start < end))
                });
                pieces.push(Piece { document: at, text, window, given });
            }
        }
        Ok((sentences, pieces))
    }

    fn encode_batch(&self, pieces: &[Piece], listed: &Gazetteer) -> Result<Vec<Found>> {
        let batch = Batch::new(pieces.iter().map(|piece| &piece.window));
        let states = self.encoder.forward(&batch, &mut ())?;
        let last = tensor(states.last.clone())?;
        let scores = matrix(&self.heads.tags(&last)?)?;

        let (mut layout, mut found) = (PairLayout::default(), Vec::new());
        for (Piece { text, window, given, .. }, rows) in pieces.iter().zip(batch.sequences()) {
            let mentions = given.map(Vec::from).unwrap_or_else(|| {
                let mut mentions = decode(text, window, &scores, rows.clone(), &MentionType::ALL);
                let whole = window.span(0..window.tokens.len());
                listed.mark(text, whole, &mut mentions);
                add_anaphors(&mut mentions, text, whole);
                mentions
            });
            let tokens: Vec<_> =
                mentions.iter().map(|mention| window.covered(mention.span)).collect();
            let pairs: Vec<_> = candidate_pairs(&mentions).collect();
            layout.push(rows.start, &tokens, &pairs);
            found.push((mentions, pairs));
        }
        let mut vectors = Vec::new().into_iter();
        if !layout.is_empty() {
            let mentions = mention_states(&states, &layout);
            let learnt = matrix(&self.heads.pairs(&tensor(states.middle)?, &last, &layout)?)?;
            vectors = self.condenser.vectors(learnt, &mentions, &layout).into_iter();
        }
        Ok(found
            .into_iter()
            .map(|(mentions, pairs)| (mentions, pairs.into_iter().zip(&mut vectors).collect()))
            .collect())
    }
}

/// A window's mentions, and the pairs among them.
type Found = (Vec<Mention>, Vec<((usize, usize), PairVector)>);
