//! The words between two places in a sentence, with each mention as one word.

use crate::{Mention, MentionType, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Word<'a> {
    Mention(Option<MentionType>),
    /// A word or a punctuation mark.
    Plain(&'a str),
}

/// Nothing ties together what lies further apart than this many bytes.
const REACH: u32 = 200;

impl Word<'_> {
    /// Whether it is one of the words in `list`, which spaces separate.
    pub fn is(self, list: &str) -> bool {
        matches!(self, Word::Plain(word) if list.split(' ').any(|own| own.eq_ignore_ascii_case(word)))
    }

    pub fn is_title(self) -> bool {
        self == Word::Mention(Some(MentionType::Title))
    }
}

/// `None` if `end` comes before `start`, or far after it.
pub(super) fn between<'a>(
    text: &'a str,
    mentions: &[Mention],
    start: u32,
    end: u32,
) -> Option<Vec<Word<'a>>> {
    end.checked_sub(start).filter(|&length| length <= REACH)?;
    let plain = |span: Span| {
        let words = text[span].split_whitespace();
        words.flat_map(|word| word.split_inclusive([',', ';', ':', '('])).flat_map(|word| {
            let bare = word.trim_end_matches([',', ';', ':', '(']);
            [bare, &word[bare.len()..]].into_iter().filter(|part| !part.is_empty()).map(Word::Plain)
        })
    };
    let (mut words, mut from) = (Vec::new(), start);
    let first = mentions.partition_point(|mention| mention.span.start < start);
    for mention in mentions[first..].iter().take_while(|mention| mention.span.end <= end) {
        if mention.span.start >= from {
            words.extend(plain(Span { start: from, end: mention.span.start }));
            words.push(Word::Mention(mention.kind));
            from = mention.span.end;
        }
    }
    words.extend(plain(Span { start: from, end }));
    Some(words)
}
