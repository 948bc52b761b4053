//! Full-text search. It reads the stored text, so it needs no index and is never out of date.

use std::ops::Range;

use factloom_core::{CharSpan, Date, DocumentNumber, Offsets, Span};
use factloom_store::StoredDocument;
use rayon::prelude::*;
use regex::Regex;
use serde::Serialize;

use super::View;
use crate::error::{Error, Result};

const TERMS: usize = 32;
const TERM_BYTES: usize = 300;
const SNIPPET_BYTES: usize = 400;
/// A word in the title counts as so many in the text.
const TITLE_WEIGHT: usize = 3;
/// BM25's usual parameters, and the length of a usual article.
const K1: f32 = 1.2;
const B: f32 = 0.75;
const USUAL_BYTES: f32 = 2500.0;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Hit {
    pub document: DocumentNumber,
    pub id: String,
    pub title: Option<String>,
    pub date: Option<Date>,
    pub url: Option<String>,
    /// The sentence with the most of the words.
    pub snippet: String,
    /// Where they are in it.
    pub marks: Vec<CharSpan>,
    pub score: f32,
}

impl View {
    /// The `most` documents that best match all the words and "quoted phrases", in any letter
    /// case. A word that ends in `*` stands for all that start so.
    pub fn search(&self, words: &str, most: usize) -> Result<Vec<Hit>> {
        let (terms, mut hits) = (terms(words)?, Vec::<Hit>::new());
        self.tables()?.scan_documents(terms.is_empty().then_some(&[]), |rows| {
            hits.par_extend(rows.par_iter().filter_map(|stored| hit(stored, &terms)));
            hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.date.cmp(&a.date)));
            hits.truncate(most);
        })?;
        Ok(hits)
    }
}

fn terms(words: &str) -> Result<Vec<Regex>> {
    let parts = words.split(['"', '“', '”']).enumerate();
    let terms: Vec<&str> =
        parts
            .flat_map(|(nth, part)| {
                if nth % 2 == 1 { vec![part.trim()] } else { part.split_whitespace().collect() }
            })
            .map(|term| term.trim_matches(|c: char| !c.is_alphanumeric() && c != '*'))
            .filter(|term| term.contains(char::is_alphanumeric))
            .collect();
    if terms.len() > TERMS || terms.iter().any(|term| term.len() > TERM_BYTES) {
        return Err(Error::Search(format!(
            "a search may have {TERMS} words or phrases, of {TERM_BYTES} bytes each"
        )));
    }
    let pattern = |term: &str| {
        let words: Vec<String> =
            term.trim_matches('*').split_whitespace().map(regex::escape).collect();
        let words = words.join(r"\s+").replace(['\'', '’'], "['’]");
        let end = if term.ends_with('*') { r"\w*" } else { r"\b" };
        Regex::new(&format!(r"(?i)\b{words}{end}"))
            .map_err(|error| Error::Search(error.to_string()))
    };
    terms.into_iter().map(pattern).collect()
}

/// The score is BM25's, with every word weighing the same, as each hit has them all.
fn hit(
    StoredDocument { number, document, annotations }: &StoredDocument,
    terms: &[Regex],
) -> Option<Hit> {
    let (text, title) = (&document.text, document.title.as_deref().unwrap_or_default());
    let (mut score, mut found) = (0.0, Vec::<(Range<usize>, usize)>::new());
    for (nth, term) in terms.iter().enumerate() {
        let before = found.len();
        found.extend(term.find_iter(text).take(100).map(|own| (own.range(), nth)));
        let count = Some(found.len() - before + TITLE_WEIGHT * usize::from(term.is_match(title)))
            .filter(|&count| count > 0)?;
        score +=
            count as f32 / (count as f32 + K1 * (1.0 - B + B * text.len() as f32 / USUAL_BYTES));
    }
    found.sort_by_key(|(range, _)| range.start);
    let sentence = |range: &Range<usize>| annotations.sentence_of(range.clone().into());
    let variety = |own: &&[(Range<usize>, usize)]| {
        (0..terms.len()).filter(|&nth| own.iter().any(|own| own.1 == nth)).count()
    };
    let best = found
        .chunk_by(|a, b| sentence(&a.0) == sentence(&b.0))
        .rev()
        .max_by_key(variety)
        .unwrap_or_default();
    let first = best.first().map_or(0..0, |own| own.0.clone());
    let whole =
        annotations.sentences.get(sentence(&first)).map_or(0..text.len(), |span| span.range());
    let start =
        text.floor_char_boundary(whole.start.max(first.start.saturating_sub(SNIPPET_BYTES / 2)));
    let snippet = &text[start..text.floor_char_boundary(whole.end.min(start + SNIPPET_BYTES))];
    let offsets = Offsets::new(snippet);
    let inside =
        best.iter().filter(|own| own.0.start >= start && own.0.end <= start + snippet.len());
    Some(Hit {
        document: *number,
        id: document.id.clone(),
        title: document.title.clone(),
        date: document.date,
        url: document.url.clone(),
        snippet: snippet.into(),
        marks: inside
            .map(|own| offsets.chars(Span::from(own.0.start - start..own.0.end - start)))
            .collect(),
        score,
    })
}
