//! A sentence with its subject and object marked.

use serde::{Deserialize, Serialize};

use crate::{Document, Mention, MentionType, Span};

/// Written as `"<e1>Pepsi</e1> lost ground to <e2>Coca-Cola</e2>."`, where `e1` is the subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Example {
    marked: String,
    pub text: String,
    pub subject: Span,
    pub object: Span,
    /// The types of the subject and the object, where a data set or the tagger gives them.
    pub kinds: [Option<MentionType>; 2],
}

impl Example {
    /// `text` with two of its mentions marked.
    pub fn new(text: &str, subject: Mention, object: Mention) -> Result<Example, String> {
        let (kinds, subject, object) = ([subject.kind, object.kind], subject.span, object.span);
        let mut tags = [
            (subject.start, "<e1>"),
            (subject.end, "</e1>"),
            (object.start, "<e2>"),
            (object.end, "</e2>"),
        ];
        tags.sort_unstable();
        let mut marked = text.to_owned();
        tags.into_iter().rev().for_each(|(at, tag)| marked.insert_str(at as usize, tag));
        Ok(Example { kinds, ..marked.try_into()? })
    }

    /// The same sentence, read from its object to its subject.
    pub fn reversed(&self) -> Result<Example, String> {
        let [subject, object] = self.mentions();
        Example::new(&self.text, object, subject)
    }

    pub fn mentions(&self) -> [Mention; 2] {
        let [subject, object] = self.kinds;
        [Mention { span: self.subject, kind: subject }, Mention { span: self.object, kind: object }]
    }

    /// The example as a document with one pair. A third mention spans both arguments, which
    /// keeps them in one sentence and pairs with neither.
    pub fn document(&self) -> Document {
        let both = Span {
            start: self.subject.start.min(self.object.start),
            end: self.subject.end.max(self.object.end),
        };
        let mut mentions =
            [self.subject, self.object, both].map(|span| Mention { span, kind: None });
        mentions.sort();
        Document { text: self.text.clone(), mentions: Some(mentions.into()), ..Document::default() }
    }
}

impl TryFrom<String> for Example {
    type Error = String;

    fn try_from(marked: String) -> Result<Example, String> {
        const TAGS: [&str; 4] = ["<e1>", "</e1>", "<e2>", "</e2>"];
        let lower = marked.to_ascii_lowercase();
        let mut places = Vec::new();
        for (which, tag) in TAGS.into_iter().enumerate() {
            match lower.match_indices(tag).collect::<Vec<_>>()[..] {
                [(at, _)] => places.push((at, which)),
                _ => return Err(format!("an example needs {tag} exactly once: {marked:?}")),
            }
        }
        places.sort_unstable();
        let (mut text, mut from, mut ends) = (String::new(), 0, [0; 4]);
        for (at, which) in places {
            text.push_str(&marked[from..at]);
            ends[which] = text.len();
            from = at + TAGS[which].len();
        }
        text.push_str(&marked[from..]);
        let span = |start: usize, end: usize| Span::from(start..end.max(start)).trimmed(&text);
        match (span(ends[0], ends[1]), span(ends[2], ends[3])) {
            (Some(subject), Some(object)) if !subject.overlaps(object) => {
                Ok(Example { marked, text, subject, object, kinds: [None; 2] })
            }
            _ => Err(format!("<e1> and <e2> must mark two separate names: {marked:?}")),
        }
    }
}

impl From<Example> for String {
    fn from(example: Example) -> String {
        example.marked
    }
}
