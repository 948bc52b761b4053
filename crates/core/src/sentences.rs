//! Splits a text into sentences.

use std::ops::{Range, RangeInclusive};

use crate::{Mention, Span};

/// Editors and mail programs wrap lines at widths in this range.
const WRAP_WIDTHS: RangeInclusive<usize> = 40..=120;

/// Each fact carries a copy of its sentence, so an endless one would take quadratic space.
const MOST_BYTES: usize = 2000;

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
        let whole = sentencex::get_sentence_boundaries("en", &unwrapped).into_iter();
        for span in whole.flat_map(|own| pieces(text, base + own.start_byte..base + own.end_byte)) {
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

/// The sentence itself, unless it is too long. Then it is cut after commas, or else spaces.
fn pieces(text: &str, mut rest: Range<usize>) -> impl Iterator<Item = Span> {
    std::iter::from_fn(move || {
        let (start, all) = (rest.start, text.get(rest.clone()).filter(|all| !all.is_empty())?);
        let most = &all[..all.floor_char_boundary(MOST_BYTES)];
        let comma = most.rfind(", ").filter(|&at| at > MOST_BYTES / 2);
        let gap = comma.or_else(|| most.rfind(' ')).filter(|_| most.len() < all.len());
        rest.start += gap.map_or(most.len(), |at| at + 1);
        Some(Span::from(start..rest.start))
    })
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
    fn an_endless_sentence_is_cut_and_loses_nothing() {
        for (unit, last) in [("Ada Røe, ", ","), ("øre ", "øre"), ("€", "€")] {
            let text = unit.repeat(3000);
            let found = texts(&text, &[]);
            assert!(found.iter().all(|own| own.len() <= MOST_BYTES && own.ends_with(last)));
            assert_eq!(found.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }

    #[test]
    fn no_sentence_ends_inside_a_given_mention() {
        let text = "Tom sang in Stop. Go Home for a year. It split.";
        let band = Mention { span: (12..25).into(), kind: None };
        assert_eq!(texts(text, &[]).len(), 3);
        assert_eq!(texts(text, &[band]), ["Tom sang in Stop. Go Home for a year.", "It split."]);
    }
}
