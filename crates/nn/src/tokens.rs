//! Turns sentences into token ids, each with its span on the unchanged text.

use std::ops::Range;
use std::sync::LazyLock;

use factloom_core::{Span, visible};
use regex::Regex;
use tokenizers::Tokenizer;

use crate::backbone::Backbone;
use crate::error::{At, Error, Result};

/// A longer sentence is split into windows, and pairs stay within one.
const WINDOW_TOKENS: usize = 254;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub span: Span,
    /// Whether it carries on the word of the token before it.
    pub continues: bool,
}

/// One sequence for the encoder.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    /// The ids of `tokens`, between the model's two marks.
    pub ids: Vec<u32>,
    pub tokens: Vec<Token>,
}

impl Window {
    /// The positions in `tokens` that `span` covers; the nearest one, if it covers none.
    pub fn covered(&self, span: Span) -> Range<usize> {
        let start = self
            .tokens
            .partition_point(|token| token.span.end <= span.start)
            .min(self.tokens.len() - 1);
        start..self.tokens.partition_point(|token| token.span.start < span.end).max(start + 1)
    }

    pub fn span(&self, tokens: Range<usize>) -> Span {
        Span {
            start: self.tokens[tokens.start].span.start,
            end: self.tokens[tokens.end - 1].span.end,
        }
    }
}

pub(crate) struct Tokeniser {
    inner: Tokenizer,
    pub marks: [u32; 2],
    /// The length of the longest sequence that the backbone can take.
    pub positions: usize,
}

impl Tokeniser {
    pub fn load(backbone: &Backbone) -> Result<Tokeniser> {
        let path = backbone.files.tokenizer.clone();
        let mut inner = Tokenizer::from_file(&path).at(&path)?;
        inner.with_padding(None).with_truncation(None).at(&path)?;
        // A literal "<mask>" in an article is text.
        inner.set_encode_special_tokens(true);
        let marks = inner.encode("", true).at(&path)?.get_ids().try_into();
        let marks = marks.map_err(|_| {
            Error::file(&path, "it does not put one mark before a text and one after")
        })?;
        let config = &backbone.config;
        let positions = config.max_position_embeddings.saturating_sub(config.first_position());
        Ok(Tokeniser { inner, marks, positions })
    }

    pub fn id(&self, token: &str) -> Option<u32> {
        self.inner.token_to_id(token)
    }

    pub fn mask(&self) -> Result<u32> {
        let found = self.id("<mask>").or_else(|| self.id("[MASK]"));
        found.ok_or_else(|| Error::Tokenizer("it has no mask token".into()))
    }

    /// The tokens of some words in the middle of a sentence.
    pub fn ids(&self, words: &str) -> Result<Vec<u32>> {
        let encoding = self.inner.encode(format!(" {words}"), false).map_err(Error::Tokenizer)?;
        Ok(encoding.get_ids().into())
    }

    pub fn windows(&self, text: &str, sentence: Span) -> Result<Vec<Window>> {
        let (plain, origins) = plain(text, sentence);
        let encoding = self.inner.encode(plain.as_str(), false).map_err(Error::Tokenizer)?;
        let mut tokens: Vec<Token> = Vec::with_capacity(encoding.len());
        for &(start, end) in encoding.get_offsets() {
            let start = start + usize::from(plain[start..end].starts_with(' '));
            let span = if start < end {
                Span { start: origins[start].start, end: origins[end - 1].end }
            } else {
                // A space on its own belongs to the character after it.
                origins[end.min(plain.len() - 1)]
            };
            let in_word = is_in_word(&plain[..start], &plain[start..]);
            let continues = tokens.last().is_some_and(|last| in_word || last.span.overlaps(span));
            tokens.push(Token { span, continues });
        }
        let mut windows = Vec::new();
        let mut start = 0;
        while start < tokens.len() {
            let limit =
                tokens.len().min(start + self.positions.saturating_sub(2).clamp(1, WINDOW_TOKENS));
            let between_words = |&end: &usize| tokens.get(end).is_none_or(|token| !token.continues);
            let end = (start + 1..=limit).rev().find(between_words).unwrap_or(limit);
            let ids =
                [&self.marks[..1], &encoding.get_ids()[start..end], &self.marks[1..]].concat();
            windows.push(Window { ids, tokens: tokens[start..end].into() });
            start = end;
        }
        Ok(windows)
    }
}

/// "U.K." is one word.
fn is_in_word(before: &str, after: &str) -> bool {
    static INITIALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[^\w][A-Z](?:\.\|[A-Z]|\|\.[A-Z])(?:\W|$)").expect("a valid pattern")
    });
    let near = || {
        let (before, after) = (
            &before[before.floor_char_boundary(before.len().saturating_sub(3))..],
            &after[..after.ceil_char_boundary(3)],
        );
        format!("{before}|{after}")
    };
    (before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric))
        || ((before.ends_with('.') || after.starts_with('.')) && INITIALS.is_match(&near()))
}

/// Whether a mark belongs to the word before it, although a tokeniser has put a space there.
fn is_closing(rest: &str) -> bool {
    let after = rest.strip_prefix([',', '.', ';', ':', '!', '?', ')']).or(rest.strip_prefix("'s"));
    after.is_some_and(|after| after.chars().next().is_none_or(char::is_whitespace))
}

/// The sentence with straight quotes and one space before each word, so that typography changes
/// no result; and for each of its bytes, the character of `text` that it came from.
fn plain(text: &str, sentence: Span) -> (String, Vec<Span>) {
    let (mut plain, mut origins, mut spaced) = (String::new(), Vec::new(), true);
    for (original, span) in visible::characters(text, sentence) {
        let c = match original {
            '‘' | '’' => '\'',
            '“' | '”' | '„' => '"',
            '\u{2010}' | '\u{2011}' => '-',
            c if c.is_whitespace() || c.is_control() => {
                spaced = true;
                continue;
            }
            c => c,
        };
        let rest = &text[Span { end: sentence.end, ..span }];
        let tight = || plain.ends_with('(') || (!plain.is_empty() && is_closing(rest));
        if std::mem::take(&mut spaced) && !tight() {
            plain.push(' ');
        }
        plain.push(c);
        origins.resize(plain.len(), span);
    }
    (plain, origins)
}
