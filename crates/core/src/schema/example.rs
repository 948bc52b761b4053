//! A sentence with its subject and object marked.

use serde::{Deserialize, Serialize};

use crate::{Document, Mention, Span};

/// Written as `"<e1>Pepsi</e1> lost ground to <e2>Coca-Cola</e2>."`, where `e1` is the subject.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Example {
    marked: String,
    pub text: String,
    pub subject: Span,
    pub object: Span,
}

impl Example {
    /// `text` with two of its spans marked.
    pub fn new(text: &str, subject: Span, object: Span) -> Result<Example, String> {
        let mut tags = [
            (subject.start, "<e1>"),
            (subject.end, "</e1>"),
            (object.start, "<e2>"),
            (object.end, "</e2>"),
        ];
        tags.sort_unstable();
        let mut marked = text.to_owned();
        tags.into_iter().rev().for_each(|(at, tag)| marked.insert_str(at as usize, tag));
        marked.try_into()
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
                Ok(Example { marked, text, subject, object })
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
