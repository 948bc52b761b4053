//! Reads labelled data sets into sentences.

use std::fs;
use std::ops::Range;
use std::path::Path;

use factloom_core::{CharSpan, Mention, MentionType, Offsets, Span, Status, names, sentences};
use serde::Deserialize;

use crate::error::{At, Error, Result};
use crate::train::recipe::Format;

/// A sentence as its data set labels it.
#[derive(Default)]
pub(super) struct Row {
    pub document: usize,
    pub text: String,
    pub facts: Vec<Fact>,
    /// The relations that it is labelled in full for; all of the data set's, if `None`.
    pub annotated: Option<Vec<String>>,
    /// `None` where only the facts' arguments are marked.
    pub mentions: Option<Vec<Mention>>,
}

pub(super) struct Fact {
    pub relation: String,
    pub subject: Span,
    pub object: Span,
    pub status: Option<Status>,
    /// If not, it is neither a positive nor a negative example.
    pub sure: bool,
}

pub(super) fn read(path: &Path, format: Format) -> Result<Vec<Row>> {
    let text = fs::read_to_string(path).at(path)?;
    let text = text.trim_start_matches('\u{feff}');
    let failed = |unit: &str, at: usize, problem: String| {
        Error::file(path, format!("{unit} {}: {problem}", at + 1))
    };
    let mut rows = Vec::new();
    let mut add = |unit: &str, document: usize, found: Result<Vec<Row>, String>| {
        let found = found.map_err(|problem| failed(unit, document, problem))?;
        rows.extend(found.into_iter().map(|row| Row { document, ..row }));
        Ok::<(), Error>(())
    };
    match format {
        Format::Facts => {
            let mut lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
            lines.try_for_each(|(at, line)| add("line", at, Labelled::rows(line)))?;
        }
        Format::Docred => {
            let documents: Vec<Docred> = serde_json::from_str(text).at(path)?;
            documents
                .iter()
                .enumerate()
                .try_for_each(|(at, document)| add("document", at, document.rows()))?;
        }
        Format::Core => {
            let items: Vec<Core> = serde_json::from_str(text).at(path)?;
            items
                .into_iter()
                .enumerate()
                .try_for_each(|(at, item)| add("item", at, item.rows()))?;
        }
    }
    Ok(rows)
}

#[derive(Deserialize)]
struct Labelled {
    text: String,
    sentences: Option<Vec<(u32, u32)>>,
    annotated: Option<Vec<String>>,
    facts: Vec<LabelledFact>,
}

#[derive(Deserialize)]
struct LabelledFact {
    relation: String,
    subject: CharSpan,
    object: CharSpan,
    status: Option<String>,
}

impl Labelled {
    fn rows(line: &str) -> Result<Vec<Row>, String> {
        let Labelled { text, sentences, annotated, facts } =
            serde_json::from_str(line).map_err(|error| error.to_string())?;
        let (text, offsets) = (text.as_str(), Offsets::new(&text));
        let bytes = |span: CharSpan| {
            let found = offsets.bytes(span).and_then(|span| span.trimmed(text));
            found.ok_or_else(|| format!("there is no text from {} to {}", span.start, span.end))
        };
        let fact = |LabelledFact { relation, subject, object, status: name }| {
            let name = name.map(|name| name.to_lowercase());
            let (status, sure) =
                (name.as_deref().and_then(Status::from_name), name.as_deref() != Some("unsure"));
            match name {
                Some(name) if sure && status.is_none() => Err(format!("unknown status {name:?}")),
                _ => Ok(Fact {
                    relation,
                    subject: bytes(subject)?,
                    object: bytes(object)?,
                    status,
                    sure,
                }),
            }
        };
        let mut facts: Vec<Fact> = facts.into_iter().map(fact).collect::<Result<_, _>>()?;
        let whole = |fact: &Fact| Span {
            start: fact.subject.start.min(fact.object.start),
            end: fact.subject.end.max(fact.object.end),
        };
        let sentences = match sentences {
            Some(given) => given
                .into_iter()
                .map(|(start, end)| bytes(CharSpan { start, end }))
                .collect::<Result<_, _>>()?,
            None => {
                let mut unbroken: Vec<Mention> =
                    facts.iter().map(|fact| Mention { span: whole(fact), kind: None }).collect();
                unbroken.sort();
                sentences::split(text, &unbroken)
            }
        };
        let row = |sentence: Span| {
            let shift = |fact: Fact| Fact {
                subject: fact.subject.relative_to(sentence),
                object: fact.object.relative_to(sentence),
                ..fact
            };
            let facts =
                facts.extract_if(.., |fact| sentence.contains(whole(fact))).map(shift).collect();
            Row {
                text: text[sentence].into(),
                facts,
                annotated: annotated.clone(),
                ..Row::default()
            }
        };
        Ok(sentences.into_iter().map(row).collect())
    }
}

/// Text that came as words, with the spaces around punctuation taken out again.
struct Joined {
    text: String,
    words: Vec<Span>,
}

impl Joined {
    fn new(words: &[String]) -> Joined {
        let mut joined = Joined { text: String::new(), words: Vec::new() };
        let (mut tight, mut quoting) = (true, false);
        for word in words {
            quoting ^= word == "\"";
            let closes = [".", ",", ";", ":", ")", "]", "!", "?", "%", "-", "'s", "’s", "n't"]
                .contains(&word.as_str());
            if !(tight || closes || (word == "\"" && !quoting)) {
                joined.text.push(' ');
            }
            tight = ["(", "[", "$", "-"].contains(&word.as_str()) || (word == "\"" && quoting);
            joined.words.push((joined.text.len()..joined.text.len() + word.len()).into());
            joined.text.push_str(word);
        }
        joined
    }

    fn span(&self, words: Range<usize>) -> Result<Span, String> {
        let found = self
            .words
            .get(words.clone())
            .and_then(|words| Some(Span { start: words.first()?.start, end: words.last()?.end }));
        found.ok_or_else(|| format!("there are no words from {} to {}", words.start, words.end))
    }
}

#[derive(Deserialize)]
struct Docred {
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
    fn rows(&self) -> Result<Vec<Row>, String> {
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
struct Core {
    context: Vec<String>,
    relation: String,
    invert_relation: u8,
    e1_start: usize,
    e1_end: usize,
    e2_start: usize,
    e2_end: usize,
}

impl Core {
    fn rows(self) -> Result<Vec<Row>, String> {
        let joined = Joined::new(&self.context);
        let mut ends = [
            joined.span(self.e1_start..self.e1_end + 1)?,
            joined.span(self.e2_start..self.e2_end + 1)?,
        ];
        ends.rotate_left(usize::from(self.invert_relation == 1));
        let fact = Fact {
            relation: self.relation,
            subject: ends[0],
            object: ends[1],
            status: None,
            sure: true,
        };
        let facts = [fact].into_iter().filter(|fact| fact.relation != "undefined").collect();
        let mentions = Some(ends.map(|span| Mention { span, kind: None }).into());
        Ok(vec![Row { text: joined.text, facts, mentions, ..Row::default() }])
    }
}
