//! Splits a text into sentences.

use crate::{Mention, Span};

/// Editors and mail programs wrap lines at widths in this range.
const WRAP_WIDTHS: std::ops::RangeInclusive<usize> = 40..=120;

/// No headline or paragraph ends with one of these.
const LINKS: [&str; 12] =
    ["a", "an", "the", "of", "in", "at", "by", "for", "from", "with", "to", "and"];

/// The sentences of `text`. None of them ends inside one of the `given` mentions, which are in
/// text order.
pub fn split(text: &str, given: &[Mention]) -> Vec<Span> {
    let mut sentences: Vec<Span> = Vec::new();
    let mut given = given.iter().peekable();
    let mut reach = 0;
    for paragraph in paragraphs(text) {
        let unwrapped = text[paragraph].replace(['\n', '\r'], " ");
        let base = paragraph.start as usize;
        for found in sentencex::get_sentence_boundaries("en", &unwrapped) {
            let span = Span::from(base + found.start_byte..base + found.end_byte);
            let Some(span) = span.trimmed(text) else { continue };
            match sentences.last_mut() {
                Some(last) if reach > span.start => last.end = span.end,
                _ => sentences.push(span),
            }
            while let Some(mention) = given.next_if(|mention| mention.span.start < span.end) {
                reach = reach.max(mention.span.end);
            }
        }
    }
    sentences
}

/// A line break ends a paragraph, unless it only wraps a line that had run out of room, or
/// stands in the middle of a phrase.
fn paragraphs(text: &str) -> Vec<Span> {
    let width = text.lines().map(|line| line.chars().count()).max().unwrap_or(0);
    let wraps = |line: &str, next: &str| {
        let Some(word) = next.split_whitespace().next() else { return false };
        let needed = line.trim_end().chars().count() + 1 + word.chars().count();
        let full = WRAP_WIDTHS.contains(&width) && needed > width;
        let unfinished =
            line.split_whitespace().next_back().is_some_and(|last| LINKS.contains(&last));
        !line.trim().is_empty() && (full || unfinished || word.starts_with(char::is_lowercase))
    };
    let mut found: Vec<Span> = Vec::new();
    let (mut at, mut previous) = (0, "");
    for line in text.split_inclusive('\n') {
        let span = Span::from(at..at + line.len());
        match found.last_mut() {
            Some(last) if wraps(previous, line) => last.end = span.end,
            _ => found.push(span),
        }
        (at, previous) = (at + line.len(), line);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts<'a>(text: &'a str, given: &[Mention]) -> Vec<&'a str> {
        split(text, given).into_iter().map(|span| &text[span]).collect()
    }

    #[test]
    fn a_headline_is_its_own_sentence() {
        let text =
            "Mill reopens\nDr. Ada Røe of the U.S. Navy spoke. She left at noon.\r\n\r\nIt rained.";
        let expected = [
            "Mill reopens",
            "Dr. Ada Røe of the U.S. Navy spoke.",
            "She left at noon.",
            "It rained.",
        ];
        assert_eq!(texts(text, &[]), expected);
    }

    #[test]
    fn wrapped_lines_are_joined() {
        let text =
            "Ingrid Solheim has been the chief executive of\r\nTarn Shipping since it was sold.";
        assert_eq!(texts(text, &[]), [text]);
        assert_eq!(texts("Roe works for\nTarn.", &[]).len(), 1);
    }

    #[test]
    fn no_sentence_ends_inside_a_given_mention() {
        let text = "Tom sang in Stop. Go Home for a year. It split.";
        let band = Mention { span: (12..25).into(), kind: None };
        assert_eq!(texts(text, &[]).len(), 3);
        assert_eq!(texts(text, &[band]), ["Tom sang in Stop. Go Home for a year.", "It split."]);
    }
}
