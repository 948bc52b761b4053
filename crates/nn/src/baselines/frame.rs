//! The encoder's input for one pair.

use std::ops::Range;

use factloom_core::{Example, MentionType};

use super::Baseline;
use crate::encoder::{Batch, Encoder};
use crate::error::Result;
use crate::parameters::Parameters;
use crate::tokens::Tokeniser;

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    pub ids: Vec<u32>,
    pub virtuals: Vec<Virtual>,
    /// The rows that are classified.
    pub read: Vec<usize>,
    /// The rows that stand for the subject and the object in the sentence.
    pub ends: [Range<usize>; 2],
}

/// A token whose embedding is trained.
#[derive(Clone, Debug)]
pub(crate) struct Virtual {
    pub row: usize,
    /// The parameter that is added to its start.
    pub name: String,
    start: Start,
}

#[derive(Clone, Debug)]
enum Start {
    /// The mean of these tokens.
    Words(Vec<u32>),
    /// LUKE's entity for the subject or the object.
    Entity(usize),
}

pub(crate) struct Framer<'a> {
    tokeniser: &'a Tokeniser,
    mask: u32,
    sentence: &'a [u32],
    mentions: [Range<usize>; 2],
    kinds: [Option<MentionType>; 2],
    frame: Frame,
}

impl Frame {
    /// `None` if the two mentions do not fit in one sequence.
    pub fn new(
        baseline: &dyn Baseline,
        example: &Example,
        tokeniser: &Tokeniser,
    ) -> Result<Option<Frame>> {
        let (text, spans) = (&example.text, [example.subject, example.object]);
        let windows = tokeniser.windows(text, (0..text.len()).into())?;
        let Some(window) = windows.iter().find(|window| {
            spans.iter().all(|&span| window.span(0..window.tokens.len()).contains(span))
        }) else {
            return Ok(None);
        };
        let mut framer = Framer {
            tokeniser,
            mask: tokeniser.mask()?,
            sentence: &window.ids[1..window.ids.len() - 1],
            mentions: spans.map(|span| window.covered(span)),
            kinds: example.kinds,
            frame: Frame { ids: vec![window.ids[0]], ..Frame::default() },
        };
        baseline.frame(&mut framer)?;
        Ok(Some(framer.frame).filter(|frame| frame.ids.len() <= tokeniser.positions))
    }
}

impl Framer<'_> {
    /// The sentence, where `write` gives what stands for its subject (0) and its object (1).
    pub fn sentence(&mut self, write: impl Fn(&mut Self, usize) -> Result<()>) -> Result<()> {
        let first = usize::from(self.mentions[1].start < self.mentions[0].start);
        let mut from = 0;
        for end in [first, 1 - first] {
            self.frame.ids.extend(&self.sentence[from..self.mentions[end].start.max(from)]);
            let start = self.frame.ids.len();
            write(self, end)?;
            self.frame.ends[end] = start..self.frame.ids.len();
            from = self.mentions[end].end;
        }
        self.frame.ids.extend(&self.sentence[from..]);
        Ok(())
    }

    pub fn kind(&self, end: usize) -> Option<MentionType> {
        self.kinds[end]
    }

    pub fn mention(&mut self, end: usize) {
        self.frame.ids.extend(&self.sentence[self.mentions[end].clone()]);
    }

    pub fn text(&mut self, words: &str) -> Result<()> {
        self.frame.ids.extend(self.tokeniser.ids(words)?);
        Ok(())
    }

    /// The mark that ends a sequence.
    pub fn close(&mut self) {
        self.frame.ids.push(self.tokeniser.marks[1]);
    }

    pub fn read_last(&mut self) {
        self.frame.read.push(self.frame.ids.len() - 1);
    }

    pub fn mask(&mut self) {
        self.frame.ids.push(self.mask);
        self.read_last();
    }

    pub fn virtual_word(&mut self, name: &str, words: &str) -> Result<()> {
        self.push(name, Start::Words(self.tokeniser.ids(words)?));
        Ok(())
    }

    /// A token of the checkpoint's own, which starts from `stand_in` where it has none.
    pub fn marker(&mut self, token: &str, stand_in: &str) -> Result<()> {
        let ids = match self.tokeniser.id(token) {
            Some(id) => vec![id],
            None => self.tokeniser.ids(stand_in)?,
        };
        self.push(token, Start::Words(ids));
        Ok(())
    }

    pub fn entity(&mut self, end: usize) {
        self.push(&format!("entity.{end}"), Start::Entity(end));
    }

    fn push(&mut self, name: &str, start: Start) {
        let (row, name) = (self.frame.ids.len(), format!("virtual.{name}"));
        self.frame.virtuals.push(Virtual { row, name, start });
        self.frame.ids.push(self.mask);
    }
}

/// A virtual token that training never met stays at its start.
pub(crate) fn batch(
    frames: &[&Frame],
    baseline: &dyn Baseline,
    encoder: &Encoder,
    parameters: &Parameters,
) -> Result<Batch> {
    let mut batch = Batch::of(frames.iter().map(|frame| &frame.ids[..]));
    batch.entities = baseline.entities();
    for (frame, rows) in frames.iter().zip(batch.sequences().collect::<Vec<_>>()) {
        for Virtual { row, name, start } in &frame.virtuals {
            let mut embedding = match start {
                Start::Words(ids) => encoder.embeddings.blend(ids, *row)?,
                Start::Entity(end) => {
                    encoder.embeddings.entity(*end, frame.ids[*row], frame.ends[*end].clone())?
                }
            };
            if let Ok(offset) = parameters.shaped(name, 1, embedding.cols) {
                embedding.add_scaled(offset, 1.0);
            }
            batch.given.push((rows.start + row, embedding.data));
        }
    }
    Ok(batch)
}
