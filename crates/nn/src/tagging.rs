//! Reads mentions from the tagger's scores.
//!
//! Tag 0 is outside any mention. Type `t` has tag `2t + 1` for a mention's first token and
//! `2t + 2` for the others.

use std::ops::Range;

use factloom_core::matrix::argmax;
use factloom_core::names::anaphors;
use factloom_core::{Matrix, Mention, MentionType, Span};

use crate::tokens::Window;

pub(crate) const TAGS: usize = 1 + 2 * MentionType::ALL.len();

pub(crate) fn tag(kind: MentionType, first: bool) -> usize {
    let known = if matches!(kind, MentionType::Own(_)) { MentionType::Other } else { kind };
    2 * MentionType::ALL.iter().take_while(|&&other| other != known).count() + 2
        - usize::from(first)
}

/// The mentions on the best path of tags that keeps words whole. The window has these `rows`
/// of `scores`, and `kinds` names the types in the order of their tags.
pub(crate) fn decode(
    text: &str,
    window: &Window,
    scores: &Matrix,
    rows: Range<usize>,
    kinds: &[MentionType],
) -> Vec<Mention> {
    let between_marks = (rows.start + 1) * scores.cols..(rows.end - 1) * scores.cols;
    let tags = best_path(window, &scores.data[between_marks], scores.cols);
    let mut mentions = Vec::new();
    let mut start = 0;
    for run in tags.chunk_by(|_, &next| next > 0 && next % 2 == 0) {
        let span =
            (run[0] > 0).then(|| tidy(text, window.span(start..start + run.len()))).flatten();
        mentions.extend(span.map(|span| Mention { span, kind: Some(kinds[(run[0] - 1) / 2]) }));
        start += run.len();
    }
    // Where names have capitals, a stray "the" or "pro" is none.
    let capitals = |span: Span| text[span].chars().filter(|c| c.is_uppercase()).count();
    if capitals(window.span(0..window.tokens.len())) > 1 {
        let common = |kind| {
            matches!(kind, Some(MentionType::Title | MentionType::Date | MentionType::Other))
        };
        mentions.retain(|own| common(own.kind) || capitals(own.span) > 0);
    }
    mentions
}

/// Viterbi's algorithm.
fn best_path(window: &Window, scores: &[f32], tags: usize) -> Vec<usize> {
    let mut totals = vec![f32::NEG_INFINITY; tags];
    totals[0] = 0.0;
    let mut sources = Vec::with_capacity(scores.len());
    for (token, scores) in window.tokens.iter().zip(scores.chunks_exact(tags)) {
        let (before, best) = (totals.clone(), argmax(&totals));
        for tag in 0..tags {
            let source = match tag {
                2.. if tag % 2 == 0 => Some(tag - 1 + argmax(&before[tag - 1..=tag])),
                _ if !token.continues => Some(best),
                0 => Some(0),
                _ => None,
            };
            totals[tag] = source.map_or(f32::NEG_INFINITY, |source| before[source] + scores[tag]);
            sources.push(source.unwrap_or(0));
        }
    }
    let mut tag = argmax(&totals);
    let mut path: Vec<usize> = sources
        .chunks_exact(tags)
        .rev()
        .map(|from| {
            let next = from[tag];
            std::mem::replace(&mut tag, next)
        })
        .collect();
    path.reverse();
    path
}

/// One token can hold both a name's last full stop and the comma after it, so punctuation that
/// cannot be part of a name is cut from its ends. So is a last word such as "of".
fn tidy(text: &str, span: Span) -> Option<Span> {
    let whole = &text[span];
    let paired = |c: char| match c {
        ')' => whole.contains('('),
        '"' | '”' => {
            whole.trim_matches(|c: char| !c.is_alphanumeric()).matches(['"', '“', '”']).count() % 2
                == 1
        }
        _ => false,
    };
    let rest = whole.trim_start_matches(|c: char| !c.is_alphanumeric());
    let mut name =
        rest.trim_end_matches(|c: char| !c.is_alphanumeric() && !".!+".contains(c) && !paired(c));
    if name.ends_with(['.', '!']) && !name[..name.len() - 1].ends_with(char::is_alphanumeric) {
        name = name.trim_end_matches(|c: char| !c.is_alphanumeric());
    }
    while let Some((start, "of" | "for" | "and" | "the" | "in" | "at")) = name.rsplit_once(' ') {
        name = start.trim_end();
    }
    let start = span.end as usize - rest.len();
    (!name.is_empty()).then(|| (start..start + name.len()).into())
}

/// Adds those of `more` that overlap none of `mentions`, which stay in text order.
pub(crate) fn add_free(mentions: &mut Vec<Mention>, more: impl IntoIterator<Item = Mention>) {
    for mention in more {
        if !mentions.iter().any(|known| known.span.overlaps(mention.span)) {
            mentions.push(mention);
        }
    }
    mentions.sort();
}

/// Adds the pronouns and the like that stand in `span`.
pub(crate) fn add_anaphors(mentions: &mut Vec<Mention>, text: &str, span: Span) {
    let shift = |found: Span| Span { start: span.start + found.start, end: span.start + found.end };
    add_free(
        mentions,
        anaphors(&text[span]).map(|found| Mention { span: shift(found.span), ..found }),
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::Token;

    #[test]
    fn a_word_is_never_split_between_tags() {
        let text = "Solheim left";
        let token =
            |range: std::ops::Range<usize>, continues| Token { span: range.into(), continues };
        let window = Window {
            ids: Vec::new(),
            tokens: vec![token(0..3, false), token(3..7, true), token(8..12, false)],
        };
        let scores =
            [[0.0; 3], [0.0, 5.0, 0.0], [1.0, 2.0, 0.0], [5.0, 0.0, 0.0], [0.0; 3]].concat();
        let found = decode(text, &window, &Matrix::new(5, 3, scores), 0..5, &[MentionType::Person]);
        assert_eq!(found, [Mention { span: (0..7).into(), kind: Some(MentionType::Person) }]);
    }

    #[test]
    fn stray_punctuation_is_cut_from_a_name() {
        for (tagged, name) in [
            ("U.S.,", "U.S."),
            ("head of the", "head"),
            ("(\"Tarn\").", "Tarn"),
            ("Tarn (UK)", "Tarn (UK)"),
            ("Ho \"Bo\"", "Ho \"Bo\""),
        ] {
            assert_eq!(&tagged[tidy(tagged, (0..tagged.len()).into()).unwrap()], name);
        }
        assert_eq!(tidy("--", (0..2).into()), None);
    }
}
