//! factloom's own format: a document with its facts on each line.

use factloom_core::{CharSpan, Mention, Offsets, Span, Status, sentences};
use serde::Deserialize;

use super::{Fact, Row};

#[derive(Deserialize)]
pub(super) struct Labelled {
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
    pub fn rows(line: &str) -> Result<Vec<Row>, String> {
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
