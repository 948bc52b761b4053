//! Ties pronouns and descriptions such as "the company" to what was named before them.

use std::collections::HashMap;

use crate::matrix::{argmax, log_sum_exp};
use crate::names::{self, Anaphor, Gender};
use crate::{Annotations, Mention, MentionType, Span};

/// How far back an antecedent may be.
const SENTENCES: usize = 8;
const MENTIONS: usize = 96;
/// Below this probability an anaphor stays unresolved: a wrong name makes a false fact.
const SURE: f32 = 0.55;

const PREPOSITIONS: &str = "of by with to for from against under at in on about";
const SPEECH: &str =
    "said says told added stated tweeted wrote commented announced explained according";
const FIRMS: &str = "supplier contractor rival competitor customer firm startup";
const PEOPLE: &str =
    "man woman boy girl teenager attacker assailant gunman suspect victim driver worker";

/// What the text says about one mention.
struct Place {
    sentence: usize,
    /// No earlier mention of its sentence has its type, so it is mostly the subject.
    first: bool,
    after_preposition: bool,
    speaks: bool,
    quoted: bool,
    possessive: bool,
}

fn has_any(words: &str, list: &str) -> bool {
    let mut words = words.split(|c: char| !c.is_alphabetic());
    words.any(|word| list.split(' ').any(|own| own.eq_ignore_ascii_case(word)))
}

/// Whether a mention has `noun` in it or beside it: "Tarn Bank", "the bank Tarn", "Tarn, a Dutch bank".
fn is_called(text: &str, span: Span, noun: &str) -> bool {
    let (before, after) = (&text[..span.start as usize], &text[span.end as usize..]);
    let before = before.trim_end().trim_end_matches(" of");
    let apposed = [", a ", ", an ", ", the ", " is a ", " is an "]
        .iter()
        .find_map(|start| after.strip_prefix(start));
    let phrase =
        apposed.and_then(|rest| rest[..rest.floor_char_boundary(48)].split([',', '.']).next());
    has_any(&text[span], noun)
        || before.ends_with(noun)
        || phrase.is_some_and(|own| has_any(own, noun))
}

fn places(text: &str, annotations: &Annotations) -> Vec<Place> {
    let (mut kinds, mut quotes, mut read, mut previous) = (Vec::new(), 0, 0, None);
    let place = |mention: &Mention| {
        let (Span { start, end }, sentence) = (mention.span, annotations.sentence_of(mention.span));
        if previous.replace(sentence) != Some(sentence) {
            kinds.clear();
        }
        // A quotation that is left open ends with its paragraph.
        for c in text[read..start as usize].chars() {
            quotes = if c == '\n' { 0 } else { quotes + usize::from("\"“”".contains(c)) };
        }
        read = start as usize;
        let (before, after) = (super::word_before(text, mention.span), &text[end as usize..]);
        let next = after[..after.floor_char_boundary(24)].split_whitespace().take(2);
        let first = !kinds.contains(&mention.kind);
        kinds.extend(first.then_some(mention.kind));
        Place {
            sentence,
            first,
            after_preposition: has_any(before, PREPOSITIONS),
            speaks: next.chain([before]).any(|word| has_any(word, SPEECH)),
            quoted: quotes % 2 == 1,
            possessive: after.starts_with(['\'', '’']) || has_any(&text[mention.span], "his her"),
        }
    };
    annotations.mentions.iter().map(place).collect()
}

/// Fills in the names of the anaphors, which come as `None`. Returns how sure each name is.
pub(super) fn resolve(
    text: &str,
    annotations: &Annotations,
    names: &mut [Option<String>],
) -> Vec<f32> {
    let (mentions, places) = (&annotations.mentions, places(text, annotations));
    let mut genders: HashMap<String, Gender> = HashMap::new();
    // How often each entity is named, and whether it is the first of its type, as topics are.
    let (mut standing, mut kinds): (HashMap<String, (f32, bool)>, _) = (HashMap::new(), Vec::new());
    for (mention, name) in
        mentions.iter().zip(&*names).filter_map(|(own, name)| Some((own, name.as_ref()?)))
    {
        let first = !kinds.contains(&mention.kind);
        kinds.extend(first.then_some(mention.kind));
        standing.entry(name.clone()).or_insert((0.0, first)).0 += 1.0;
        let gender = Gender::of(super::word_before(text, mention.span), name);
        if let Some(gender) = gender.filter(|_| mention.kind == Some(MentionType::Person)) {
            genders.entry(name.clone()).or_insert(gender);
        }
    }
    let mut sureness = vec![1.0; mentions.len()];
    for (at, here) in places.iter().enumerate() {
        let Some(anaphor) = Anaphor::of(&text[mentions[at].span]) else { continue };
        // Each candidate with its last mention and its salience, after Lappin and Leass (1994).
        let mut candidates: Vec<(&String, usize, f32)> = Vec::new();
        for earlier in at.saturating_sub(MENTIONS)..at {
            let (own, back) = (&places[earlier], here.sentence - places[earlier].sentence);
            let Some(name) = names[earlier].as_ref().filter(|_| back <= SENTENCES) else {
                continue;
            };
            let agrees = match anaphor {
                Anaphor::Description(MentionType::Place) => names::country(name).is_some(),
                _ if mentions[earlier].kind != Some(anaphor.kind()) => false,
                Anaphor::Pronoun(gender) => genders.get(name).is_none_or(|&known| known == gender),
                Anaphor::Description(_) => true,
                Anaphor::Apposed(_) => {
                    candidates.iter().any(|other| other.0 == name)
                        || is_called(
                            text,
                            mentions[earlier].span,
                            &text[mentions[at].span]["the ".len()..],
                        )
                }
            };
            if agrees {
                let role = if own.after_preposition {
                    0.4
                } else if own.first {
                    1.0
                } else {
                    0.6
                };
                let before: f32 =
                    candidates.extract_if(.., |other| other.0 == name).map(|other| other.2).sum();
                candidates.push((name, earlier, before + role * 0.4f32.powi(back as i32)));
            }
        }
        let score = |&(name, last, salience): &(&String, usize, f32)| -> f32 {
            let (there, (count, topic)) = (&places[last], standing[name]);
            let (same, flag) = (there.sentence == here.sentence, |holds: bool| f32::from(holds));
            // The weights are a logistic regression on the pronouns of the news model's training labels.
            let terms = [
                (1.0, salience.ln()),
                (1.7, count.ln()),
                (0.7, flag(topic)),
                (-1.6, flag(same)),
                (-0.3, flag(same && here.possessive)),
                (0.3, flag(there.first)),
                (0.5, flag(there.possessive)),
                (0.5, flag(genders.contains_key(name))),
                (-0.8, flag(there.speaks && !here.speaks)),
                (-0.6, flag(there.quoted && !here.quoted)),
            ];
            terms.iter().map(|(weight, value)| weight * value).sum()
        };
        let scores: Vec<f32> = candidates.iter().map(score).collect();
        let best = argmax(&scores);
        let Some(&(name, last, _)) = candidates.get(best) else { continue };
        // In "Roe said that a man was held. He lives in Leeds", it is not Roe who lives there.
        let passed = text.get(mentions[last].span.end as usize..mentions[at].span.start as usize);
        let passed =
            passed.map_or("", |own| &own[own.floor_char_boundary(own.len().saturating_sub(600))..]);
        let nameless = match anaphor {
            Anaphor::Apposed(_) => false,
            Anaphor::Pronoun(_) => !here.speaks && has_any(passed, PEOPLE),
            Anaphor::Description(_) => {
                here.sentence > places[last].sentence
                    && has_any(passed, "a an")
                    && has_any(passed, FIRMS)
            }
        };
        sureness[at] = (scores[best] - log_sum_exp(&scores)).exp();
        if sureness[at] >= SURE && !(places[last].speaks && nameless) {
            let name = name.clone();
            if let Anaphor::Pronoun(gender) = anaphor {
                genders.insert(name.clone(), gender);
            }
            names[at] = Some(name);
        }
    }
    sureness
}
