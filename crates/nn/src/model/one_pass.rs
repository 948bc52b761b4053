//! factloom's own encoder: one pass over a sentence gives its mentions and all their pairs.

use factloom_core::{
    Argument, Document, Encoded, Example, Gazetteer, Mention, MentionType, Pair, PairVector, Span,
    candidate_pairs, names, prose, sentences,
};
use rayon::prelude::*;

use super::{PairEncoder, Trunk};
use crate::backbone::Backbone;
use crate::cores;
use crate::encoder::{Batch, fill};
use crate::error::Result;
use crate::heads::{Heads, PairLayout, matrix, tensor};
use crate::parameters::Parameters;
use crate::tagging::{add_anaphors, decode};
use crate::tokens::{Tokeniser, Window};
use crate::vector::{Condenser, mention_states};

pub(crate) struct OnePass {
    heads: Heads,
    condenser: Condenser,
    anaphors: bool,
}

/// A window of a document, with the given mentions that start in it.
struct Piece<'a> {
    document: usize,
    text: &'a str,
    window: Window,
    given: Option<&'a [Mention]>,
}

impl PairEncoder for OnePass {
    fn documents(
        &self,
        trunk: &Trunk,
        documents: &[Document],
        listed: &Gazetteer,
    ) -> Result<Vec<Encoded>> {
        let split = |(at, document)| OnePass::split(&trunk.tokeniser, at, document, listed);
        let (sentences, pieces): (Vec<_>, Vec<_>) =
            documents.par_iter().enumerate().map(split).collect::<Result<_>>()?;
        let pieces: Vec<Piece> = pieces.into_iter().flatten().collect();
        let mut encoded = vec![Encoded::default(); documents.len()];
        encoded
            .iter_mut()
            .zip(sentences)
            .for_each(|(encoded, sentences)| encoded.annotations.sentences = sentences);

        let batches = fill(&pieces, trunk.encoder.batch_tokens(), |piece| piece.window.ids.len());
        for (pieces, found) in batches
            .iter()
            .zip(cores::map(&batches, |pieces| self.encode_batch(trunk, pieces, listed)))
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

    fn examples(&self, trunk: &Trunk, examples: &[&Example]) -> Result<Vec<Option<PairVector>>> {
        let documents: Vec<Document> = examples.iter().map(|example| example.document()).collect();
        let vector = |(example, mut encoded): (&&Example, Encoded)| {
            let vector = encoded.pairs.pop()?.vector;
            Some(if example.subject < example.object { vector } else { vector.reversed() })
        };
        let encoded = self.documents(trunk, &documents, &Gazetteer::default())?;
        Ok(examples.iter().zip(encoded).map(vector).collect())
    }
}

impl OnePass {
    pub fn new(parameters: &Parameters, backbone: &Backbone, anaphors: bool) -> Result<OnePass> {
        Ok(OnePass {
            anaphors,
            heads: Heads::new(parameters, tensor)?,
            condenser: Condenser::read(parameters, backbone.config.hidden_size)?,
        })
    }

    fn split<'a>(
        tokeniser: &Tokeniser,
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
            let named = || names::may_have_name(&text[sentence]) || has_listed(sentence);
            document.mentions.is_some() || (named() && prose::is_prose(&text[sentence]))
        };
        for &sentence in sentences.iter().filter(wanted) {
            for window in tokeniser.windows(text, sentence)? {
                let end = window.span(0..window.tokens.len()).end;
                let given = rest.as_mut().and_then(|rest| {
                    rest.split_off(..rest.partition_point(|m| m.span.start < end))
                });
                pieces.push(Piece { document: at, text, window, given });
            }
        }
        Ok((sentences, pieces))
    }

    fn encode_batch(
        &self,
        trunk: &Trunk,
        pieces: &[Piece],
        listed: &Gazetteer,
    ) -> Result<Vec<Found>> {
        let batch = Batch::new(pieces.iter().map(|piece| &piece.window));
        let states = trunk.encoder.forward(&batch, &mut ())?;
        let last = tensor(states.last.clone())?;
        let scores = matrix(&self.heads.tags(&last)?)?;

        let (mut layout, mut found) = (PairLayout::default(), Vec::new());
        for (Piece { text, window, given, .. }, rows) in pieces.iter().zip(batch.sequences()) {
            let mentions = given.map(Vec::from).unwrap_or_else(|| {
                let mut mentions = decode(text, window, &scores, rows.clone(), &MentionType::ALL);
                let whole = window.span(0..window.tokens.len());
                listed.mark(text, whole, &mut mentions);
                if self.anaphors {
                    add_anaphors(&mut mentions, text, whole);
                }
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
            let mentions = self.condenser.components(&mention_states(&states, &layout));
            let learnt = matrix(&self.heads.pairs(&tensor(states.middle)?, &last, &layout)?)?;
            vectors = self.condenser.vectors(&learnt, &mentions, layout.pairs()).into_iter();
        }
        Ok(found
            .into_iter()
            .map(|(mentions, pairs)| (mentions, pairs.into_iter().zip(&mut vectors).collect()))
            .collect())
    }
}

/// A window's mentions, and the pairs among them.
type Found = (Vec<Mention>, Vec<((usize, usize), PairVector)>);
