//! A document as it was read, and as the encoder saw it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Date, Mention, PairVector, Span, prose};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// The file that it came from. With the id, this is the document's key.
    pub source: String,
    pub id: String,
    pub text: String,
    pub title: Option<String>,
    pub date: Option<Date>,
    pub url: Option<String>,
    /// The user's other keys.
    pub metadata: BTreeMap<String, Value>,
    /// Mentions that replace the tagger's, in text order.
    pub mentions: Option<Vec<Mention>>,
}

impl Document {
    /// How a message points to it.
    pub fn place(&self) -> String {
        if self.source.ends_with(&self.id) {
            self.source.clone()
        } else {
            format!("{}, id {:?}", self.source, self.id)
        }
    }

    /// The same for two documents that the encoder cannot tell apart.
    pub fn content_hash(&self) -> String {
        let mentions = self.mentions.as_ref().map(|given| {
            given
                .iter()
                .map(|mention| (mention.span.start, mention.span.end, mention.kind))
                .collect::<Vec<_>>()
        });
        hash(&(&self.text, mentions))
    }

    /// The same for two documents that differ at most in their source.
    pub fn record_hash(&self) -> String {
        hash(&(self.content_hash(), &self.id, &self.title, self.date, &self.url, &self.metadata))
    }

    /// False only when the text is plainly in another language, and no mentions are given.
    pub fn may_be_english(&self) -> bool {
        self.mentions.is_some()
            || prose::may_be_english(&self.text[..self.text.floor_char_boundary(2000)])
    }
}

/// Hashes are stored, so they are taken of JSON, which does not change with the compiler.
pub fn hash(value: &impl Serialize) -> String {
    blake3::hash(&serde_json::to_vec(value).expect("plain values are JSON")).to_hex()[..24].into()
}

/// A document's number in one knowledge base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DocumentNumber(pub u64);

/// The sentences and mentions of one document, both in text order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub sentences: Vec<Span>,
    pub mentions: Vec<Mention>,
}

impl Annotations {
    /// The position of the sentence in which `span` starts.
    pub fn sentence_of(&self, span: Span) -> usize {
        self.sentences.partition_point(|sentence| sentence.start <= span.start).saturating_sub(1)
    }
}

/// One end of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its position among the document's mentions.
    pub mention: u32,
    pub kind: Option<crate::MentionType>,
}

/// Two mentions of one sentence, read from subject to object.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub subject: Argument,
    pub object: Argument,
    pub vector: PairVector,
}

impl Pair {
    pub fn reversed(&self) -> Pair {
        Pair { subject: self.object, object: self.subject, vector: self.vector.reversed() }
    }
}

/// All that one pass of the encoder yields for a document.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Encoded {
    pub annotations: Annotations,
    /// Each unordered pair once, with the earlier mention as its subject.
    pub pairs: Vec<Pair>,
}
