//! Ties pronouns and descriptions such as "the company" to what was named before them.

use std::collections::HashMap;

use crate::names::{self, Anaphor, Gender};
use crate::{Annotations, MentionType};

/// How far back an antecedent may be.
const SENTENCES: usize = 4;
const MENTIONS: usize = 64;

/// Fills in the names of the anaphors, which come as `None`.
pub(super) fn resolve(text: &str, annotations: &Annotations, names: &mut [Option<String>]) {
    let mentions = &annotations.mentions;
    let word_before = |at: usize| super::word_before(text, mentions[at].span);
    let mut genders: HashMap<String, Gender> = HashMap::new();
    for (at, name) in
        names.iter().enumerate().filter(|&(at, _)| mentions[at].kind == Some(MentionType::Person))
    {
        if let Some((name, gender)) =
            name.as_ref().and_then(|name| Some((name, Gender::of(word_before(at), name)?)))
        {
            genders.entry(name.clone()).or_insert(gender);
        }
    }
    for at in 0..mentions.len() {
        let Some(anaphor) = Anaphor::of(&text[mentions[at].span]) else { continue };
        let here = annotations.sentence_of(mentions[at].span);
        let mut salience: Vec<(&String, f32)> = Vec::new();
        let mut previous_sentence = None;
        for earlier in at.saturating_sub(MENTIONS)..at {
            let (mention, sentence) =
                (mentions[earlier], annotations.sentence_of(mentions[earlier].span));
            let Some(name) = names[earlier].as_ref().filter(|_| here - sentence <= SENTENCES)
            else {
                continue;
            };
            let agrees = match anaphor {
                Anaphor::Description(MentionType::Place) => names::country(name).is_some(),
                _ if mention.kind != Some(anaphor.kind()) => false,
                Anaphor::Pronoun(gender) => genders.get(name).is_none_or(|&known| known == gender),
                Anaphor::Description(_) => true,
            };
            if agrees {
                let first = previous_sentence.replace(sentence) != Some(sentence);
                let weight = weight(here - sentence, first, word_before(earlier));
                match salience.iter_mut().find(|(known, _)| *known == name) {
                    Some((_, total)) => *total += weight,
                    None => salience.push((name, weight)),
                }
            }
        }
        names[at] =
            salience.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, _)| name.clone());
        if let (Anaphor::Pronoun(gender), Some(name)) = (anaphor, &names[at]) {
            genders.insert(name.clone(), gender);
        }
    }
}

/// What one mention adds to its entity's salience, after Lappin and Leass (1994). The first in
/// a sentence is mostly its subject, and one after a preposition is not.
fn weight(sentences_back: usize, first: bool, word_before: &str) -> f32 {
    const PREPOSITIONS: [&str; 10] =
        ["of", "by", "with", "to", "for", "from", "against", "under", "at", "in"];
    let role = match (PREPOSITIONS.contains(&word_before), first) {
        (true, _) => 0.4,
        (false, true) => 1.0,
        (false, false) => 0.6,
    };
    role * 0.4f32.powi(sentences_back as i32)
}
