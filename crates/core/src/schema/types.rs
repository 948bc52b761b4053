//! A schema's own entity types, which are found by lists of names.

use std::collections::{BTreeMap, HashMap};

use crate::{Mention, MentionType, Span};

/// Finds listed names as whole words. Letter case is ignored, unless a name is all in capitals.
#[derive(Debug, Default)]
pub struct Gazetteer {
    /// By their words, joined with spaces.
    names: HashMap<String, MentionType>,
    most_words: usize,
}

impl Gazetteer {
    pub fn new(types: &BTreeMap<MentionType, Vec<String>>) -> Gazetteer {
        let mut gazetteer = Gazetteer::default();
        for (&kind, name) in types
            .iter()
            .flat_map(|(kind, names)| names.iter().map(move |name| (kind, name.as_str())))
        {
            let words = words(name, (0..name.len()).into());
            let key = join(name, &words);
            gazetteer.names.insert(
                if key.contains(char::is_lowercase) { key.to_lowercase() } else { key },
                kind,
            );
            gazetteer.most_words = gazetteer.most_words.max(words.len());
        }
        gazetteer
    }

    /// Adds the names in `span` to its `mentions`, in place of those that they overlap. A name
    /// inside a longer mention is left alone: the Aspirin Foundation is no drug.
    pub fn mark(&self, text: &str, span: Span, mentions: &mut Vec<Mention>) {
        if self.names.is_empty() {
            return;
        }
        let mut rest = &words(text, span)[..];
        while !rest.is_empty() {
            let listed = |count: usize| {
                let key = join(text, &rest[..count]);
                Some((
                    count,
                    *self.names.get(&key).or_else(|| self.names.get(&key.to_lowercase()))?,
                ))
            };
            let found = (1..=self.most_words.min(rest.len())).rev().find_map(listed);
            if let Some((count, kind)) = found {
                let span = Span { start: rest[0].start, end: rest[count - 1].end };
                if !mentions.iter().any(|other| other.span.contains(span) && other.span != span) {
                    mentions.retain(|other| !other.span.overlaps(span));
                    mentions.push(Mention { span, kind: Some(kind) });
                }
            }
            rest = &rest[found.map_or(1, |(count, _)| count)..];
        }
        mentions.sort();
    }
}

fn words(text: &str, span: Span) -> Vec<Span> {
    let mut words: Vec<Span> = Vec::new();
    for (at, c) in text[span].char_indices().filter(|(_, c)| c.is_alphanumeric()) {
        let letter = Span::from(span.start as usize + at..span.start as usize + at + c.len_utf8());
        match words.last_mut() {
            Some(word) if word.end == letter.start => word.end = letter.end,
            _ => words.push(letter),
        }
    }
    words
}

fn join(text: &str, words: &[Span]) -> String {
    words.iter().map(|&word| &text[word]).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_listed_name_wins_unless_it_is_inside_a_mention() {
        let names = ["aspirin", "vitamin B", "Vitamin B-12", "ACE"].map(String::from).into();
        let gazetteer = Gazetteer::new(&[(MentionType::named("drug").unwrap(), names)].into());
        let text = "The Aspirin Fund, an ace, gave Aspirin, ACE and vitamin b 12.";
        let mut mentions = [4..16, 31..38]
            .map(|range| Mention { span: range.into(), kind: Some(MentionType::Organisation) })
            .to_vec();
        gazetteer.mark(text, (0..text.len()).into(), &mut mentions);
        let found: Vec<_> = mentions
            .iter()
            .map(|mention| format!("{} {}", mention.kind.unwrap(), &text[mention.span]))
            .collect();
        assert_eq!(
            found,
            ["organisation Aspirin Fund", "drug Aspirin", "drug ACE", "drug vitamin b 12"]
        );
    }
}
