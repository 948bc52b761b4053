//! Data sets that mark all of a sentence's mentions and facts: DocRED and CoNLL04.

use factloom_core::{Mention, MentionType, Span, names};
use serde::Deserialize;

use super::words::Joined;
use super::{Fact, Row};

#[derive(Deserialize)]
pub(super) struct Docred {
    sents: Vec<Vec<String>>,
    #[serde(rename = "vertexSet")]
    entities: Vec<Vec<DocredMention>>,
    labels: Vec<DocredLabel>,
}

#[derive(Deserialize)]
struct DocredMention {
    #[serde(rename = "type")]
    kind: String,
    pos: (usize, usize),
    sent_id: usize,
}

#[derive(Deserialize)]
struct DocredLabel {
    r: String,
    h: usize,
    t: usize,
    evidence: Vec<usize>,
}

impl Docred {
    pub fn rows(self) -> Result<Vec<Row>, String> {
        (0..self.sents.len()).map(|sentence| self.row(sentence)).collect()
    }

    fn mentions(
        &self,
        entity: usize,
        sentence: usize,
    ) -> impl Iterator<Item = &DocredMention> + Clone {
        self.entities
            .get(entity)
            .into_iter()
            .flatten()
            .filter(move |mention| mention.sent_id == sentence)
    }

    fn row(&self, sentence: usize) -> Result<Row, String> {
        let joined = Joined::new(&self.sents[sentence]);
        let span = |mention: &DocredMention| joined.span(mention.pos.0..mention.pos.1);
        let mut mentions = Vec::new();
        for mention in (0..self.entities.len()).flat_map(|entity| self.mentions(entity, sentence)) {
            let (span, Ok(kind)) = (span(mention)?, mention.kind.parse()) else { continue };
            let adjective = names::country(&joined.text.as_str()[span])
                .is_some_and(|country| country.adjective);
            mentions.push(Mention {
                span,
                kind: Some(if adjective { MentionType::Nationality } else { kind }),
            });
        }
        let mut facts = Vec::new();
        for label in &self.labels {
            // The labels are about the document, so this sentence need not be one that states them.
            let together = |at: &usize| {
                [label.h, label.t].iter().all(|&entity| self.mentions(entity, *at).next().is_some())
            };
            let only_here = || (0..self.sents.len()).filter(together).count() == 1;
            for (subject, object) in self
                .mentions(label.h, sentence)
                .flat_map(|s| self.mentions(label.t, sentence).map(move |o| (s, o)))
            {
                let sure = label.evidence.contains(&sentence)
                    || (label.evidence.is_empty() && only_here());
                facts.push(Fact {
                    relation: label.r.clone(),
                    subject: span(subject)?,
                    object: span(object)?,
                    status: None,
                    sure,
                });
            }
        }
        Ok(Row { text: joined.text, facts, mentions: Some(mentions), ..Row::default() })
    }
}

#[derive(Deserialize)]
pub(super) struct Conll04 {
    tokens: Vec<String>,
    /// Either these, with B, I, L, U or O before a type, or `entities`.
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    entities: Vec<ConllEntity>,
    relations: Vec<ConllRelation>,
}

#[derive(Deserialize)]
struct ConllEntity {
    #[serde(rename = "type")]
    kind: String,
    start: usize,
    end: usize,
}

#[derive(Deserialize)]
struct ConllRelation {
    #[serde(rename = "type")]
    relation: String,
    head: usize,
    tail: usize,
}

impl Conll04 {
    pub fn rows(mut self) -> Result<Vec<Row>, String> {
        for (at, tag) in self.tags.iter().enumerate() {
            match (tag.split_once('-'), self.entities.last_mut()) {
                (Some(("I" | "L", _)), Some(open)) if open.end == at => open.end += 1,
                (Some((_, kind)), _) => {
                    self.entities.push(ConllEntity { kind: kind.into(), start: at, end: at + 1 })
                }
                (None, _) => {}
            }
        }
        let joined = Joined::new(&self.tokens);
        let mention = |ConllEntity { kind, start, end }| {
            let kind = if kind == "Peop" { MentionType::Person } else { kind.parse()? };
            Ok(Mention { span: joined.span(start..end)?, kind: Some(kind) })
        };
        let mentions: Vec<Mention> =
            self.entities.into_iter().map(mention).collect::<Result<_, String>>()?;
        let span = |at: usize| -> Result<Span, String> {
            Ok(mentions.get(at).ok_or(format!("there is no entity {at}"))?.span)
        };
        let fact =
            |own: ConllRelation| Ok(Fact::new(own.relation, span(own.head)?, span(own.tail)?));
        let facts = self.relations.into_iter().map(fact).collect::<Result<_, String>>()?;
        Ok(vec![Row { text: joined.text, facts, mentions: Some(mentions), ..Row::default() }])
    }
}
