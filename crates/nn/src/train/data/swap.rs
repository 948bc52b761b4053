//! Swaps names between sentences, so that the model reads the sentence and not the name.

use std::collections::HashMap;

use factloom_core::names::{self, Anaphor};
use factloom_core::{Mention, MentionType};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::Sentence;

/// Names stand in for each other when they have one type, one form and one part in a fact, so
/// that a party is not swapped for a firm.
#[derive(PartialEq, Eq, Hash)]
struct Role {
    kind: MentionType,
    one_word: bool,
    capitals: bool,
    /// An output, and whether the name is its subject.
    part: Option<(usize, bool)>,
}

pub struct Names<'a>(HashMap<Role, Vec<&'a str>>);

impl<'a> Names<'a> {
    pub(in crate::train) fn new(sentences: &'a [Sentence]) -> Names<'a> {
        let mut pools: HashMap<Role, Vec<&str>> = HashMap::new();
        for sentence in sentences {
            for (at, mention) in sentence.mentions.iter().enumerate() {
                if let Some(role) = role(sentence, at) {
                    pools.entry(role).or_default().push(&sentence.text.as_str()[mention.span]);
                }
            }
        }
        for pool in pools.values_mut() {
            pool.sort_unstable();
            pool.dedup();
        }
        Names(pools)
    }

    pub(in crate::train) fn swap(&self, sentence: &Sentence, rng: &mut impl Rng) -> Sentence {
        let (old, mut text, mut from) = (sentence.text.as_str(), String::new(), 0);
        let mut mentions = Vec::new();
        for (at, mention) in sentence.mentions.iter().enumerate() {
            let other = role(sentence, at).and_then(|role| self.0.get(&role)?.choose(rng).copied());
            text.push_str(&old[from..mention.span.start as usize]);
            let start = text.len();
            text.push_str(other.unwrap_or(&old[mention.span]));
            mentions.push(Mention { span: (start..text.len()).into(), ..*mention });
            from = mention.span.end as usize;
        }
        text.push_str(&old[from..]);
        Sentence { text, mentions, ..sentence.clone() }
    }
}

/// `None` for a mention that must stay as it is.
fn role(sentence: &Sentence, at: usize) -> Option<Role> {
    use MentionType::{Organisation, Person, Place};
    let Mention { span, kind } = sentence.mentions[at];
    let name = &sentence.text.as_str()[span];
    let kind = kind.filter(|kind| matches!(kind, Person | Organisation | Place))?;
    let label = sentence.labels.iter().find(|label| label.subject == at || label.object == at);
    let part = label.map(|label| (label.output, label.subject == at));
    let role = Role {
        kind,
        one_word: !name.contains(' '),
        capitals: !name.contains(char::is_lowercase),
        part,
    };
    (Anaphor::of(name).is_none() && names::country(name).is_none()).then_some(role)
}
