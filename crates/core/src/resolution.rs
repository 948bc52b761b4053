//! Finds what each mention of one document stands for.

mod anaphora;

use std::collections::HashMap;

use crate::names::{self, Anaphor, Gender};
use crate::{Annotations, Date, Document, MentionType, Span, visible};

/// The name of each mention's entity, and how sure that is. A pronoun whose person cannot be found
/// has none.
/// `aliases` has the positions of mentions that the text says are one thing, the short one first.
pub(crate) fn resolve(
    document: &Document,
    annotations: &Annotations,
    aliases: &[(usize, usize)],
) -> (Vec<Option<String>>, Vec<f32>) {
    let text = document.text.as_str();
    let written: Vec<String> =
        annotations.mentions.iter().map(|mention| visible::words(text, mention.span)).collect();
    let acronyms =
        aliases.iter().filter(|&&(short, _)| !written[short].contains(char::is_lowercase));
    let acronyms: HashMap<&String, &String> =
        acronyms.map(|&(short, full)| (&written[short], &written[full])).collect();
    let mut long_forms = LongForms::new(text, annotations, &written);
    let name = |(at, name): (usize, &String)| {
        let known = match annotations.mentions[at].kind {
            _ if Anaphor::of(name).is_some() => return None,
            Some(MentionType::Date) => {
                Date::from_mention(name, document.date).map(|date| date.to_string())
            }
            Some(MentionType::Place | MentionType::Nationality) => {
                names::country(name).map(|country| country.name.into())
            }
            Some(kind) => acronyms.get(name).copied().or_else(|| long_forms.of(at, kind)).cloned(),
            None => None,
        };
        Some(known.unwrap_or_else(|| name.clone()))
    };
    let mut names: Vec<Option<String>> = written.iter().enumerate().map(name).collect();
    let sureness = anaphora::resolve(text, annotations, &mut names);
    (names, sureness)
}

fn word_before(text: &str, span: Span) -> &str {
    let end = span.start as usize;
    text[text.floor_char_boundary(end.saturating_sub(24))..end]
        .split_whitespace()
        .next_back()
        .unwrap_or_default()
}

struct LongForms<'a> {
    text: &'a str,
    annotations: &'a Annotations,
    written: &'a [String],
    /// For each short form, the whole names that have it.
    wholes: HashMap<(MentionType, String), Vec<&'a String>>,
    /// The sentence in which each whole name was last meant.
    last_meant: HashMap<&'a String, usize>,
}

impl<'a> LongForms<'a> {
    /// A list of relatives could otherwise take quadratic time.
    const MOST_WHOLES: usize = 16;

    fn new(text: &'a str, annotations: &'a Annotations, written: &'a [String]) -> LongForms<'a> {
        let mut wholes: HashMap<_, Vec<&String>> = HashMap::new();
        for (mention, name) in annotations.mentions.iter().zip(written) {
            let Some(kind) = mention.kind.filter(|_| Anaphor::of(name).is_none()) else { continue };
            if !wholes.contains_key(&(kind, names::key(name))) {
                for form in short_forms(kind, name) {
                    let known = wholes.entry((kind, names::key(&form))).or_default();
                    if known.len() < Self::MOST_WHOLES
                        && known.iter().all(|other| names::key(other) != names::key(name))
                    {
                        known.push(name);
                    }
                }
            }
        }
        LongForms { text, annotations, written, wholes, last_meant: HashMap::new() }
    }

    /// The whole name of a mention, which are asked for in text order. Where several names could
    /// be meant and nothing tells them apart, there is none: a wrong one makes false facts.
    fn of(&mut self, at: usize, kind: MentionType) -> Option<&'a String> {
        const REGNAL: [&str; 7] = ["prince", "princess", "king", "queen", "pope", "saint", "st"];
        let (span, name) = (self.annotations.mentions[at].span, &self.written[at]);
        let (before, here) = (word_before(self.text, span), self.annotations.sentence_of(span));
        let mut wholes = self.wholes.get(&(kind, names::key(name))).cloned().unwrap_or_default();
        if REGNAL.contains(&names::key(before).as_str()) {
            wholes.retain(|whole| whole.ends_with(name));
        }
        if let Some(gender) = Gender::of(before, "") {
            wholes.retain(|whole| Gender::of("", whole).is_none_or(|known| known == gender));
        }
        if wholes.len() > 1 {
            let latest = wholes.iter().filter_map(|whole| self.last_meant.get(whole)).max();
            wholes.retain(|whole| self.last_meant.get(whole) == latest);
        }
        let whole = wholes.pop().filter(|_| wholes.is_empty());
        self.last_meant.insert(whole.unwrap_or(name), here);
        whole
    }
}

fn short_forms(kind: MentionType, name: &str) -> Vec<String> {
    const GENERATIONS: [&str; 5] = ["jr", "sr", "ii", "iii", "iv"];
    let all: Vec<&str> = name.split(' ').collect();
    let without = |is_ending: &dyn Fn(&str) -> bool| match all.split_last() {
        Some((last, rest)) if !rest.is_empty() && is_ending(&names::key(last)) => rest,
        _ => &all[..],
    };
    match kind {
        MentionType::Person if (2..=8).contains(&all.len()) => {
            let words = without(&|word| GENERATIONS.contains(&word));
            let (first, last) = (words[0], words[words.len() - 1]);
            let mut forms: Vec<String> =
                (1..words.len()).map(|from| words[from..].join(" ")).collect();
            forms.push(first.into());
            // "George Bush" may be the father of "George W. Bush", but in one article seldom is.
            forms.extend(
                (words.len() > 2 && words.len() == all.len()).then(|| format!("{first} {last}")),
            );
            forms
        }
        MentionType::Organisation if all.len() > 1 => {
            let words = without(&|word| names::is_legal_form(word) || word == "group");
            // Two initials fit too many names; they count only where the text gives them as an alias.
            let capitals = words
                .iter()
                .filter(|&&word| word != "The")
                .filter_map(|word| word.chars().next().filter(|c| c.is_uppercase()));
            let acronym = Some(capitals.collect::<String>())
                .filter(|acronym| acronym.chars().count() > 2 && names::country(acronym).is_none());
            acronym.into_iter().chain((words.len() < all.len()).then(|| words.join(" "))).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sentences;

    fn names(marked: &str) -> Vec<String> {
        let (text, mentions) = crate::mention::marked(marked);
        let annotations = Annotations { sentences: sentences::split(&text, &mentions), mentions };
        let document = Document { text, date: "2021-03-04".parse().ok(), ..Document::default() };
        resolve(&document, &annotations, &[])
            .0
            .into_iter()
            .map(|name| name.unwrap_or("?".into()))
            .collect()
    }

    #[test]
    fn short_forms_take_the_whole_name() {
        assert_eq!(
            names("[per:Dahl] wins\n[per:Ivar van Dahl] won. [per:Van Dahl] wept."),
            ["Ivar van Dahl"; 3]
        );
        assert_eq!(
            names("The [org:Bureau of Inland Water] ([org:BIW]) met."),
            ["Bureau of Inland Water"; 2]
        );
        assert_eq!(names("[per:Ivar Dahl] left [loc:Dahl]."), ["Ivar Dahl", "Dahl"]);
    }

    #[test]
    fn a_shared_surname_goes_by_honorific_then_by_recency_or_stays_open() {
        let couple = "[per:Anna Roe] spoke. [per:Paul Roe] came. ";
        assert_eq!(
            names(&format!("{couple}[per:Roe] sang. Mrs [per:Roe] left."))[2..],
            ["Paul Roe", "Anna Roe"]
        );
        assert_eq!(names("[per:Anna Roe] met [per:Paul Roe]. [per:Roe] sang.")[2], "Roe");
        assert_eq!(names("[per:Paul Roe] met Prince [per:Paul].")[1], "Paul");
    }

    #[test]
    fn countries_and_dates_take_their_usual_form() {
        assert_eq!(
            names("A [norp:Dutch] ship reached the [loc:U.K.] [date:yesterday]."),
            ["Netherlands", "United Kingdom", "2021-03-03"]
        );
    }

    #[test]
    fn pronouns_agree_with_their_person() {
        let found = names("[per:Paul Oster] met Ms [per:Kiri Vane]. [per:She] thanked [per:him].");
        assert_eq!(found[2..], ["Kiri Vane", "Paul Oster"]);
        assert_eq!(names("[per:Paul Oster] spoke. [per:She] left."), ["Paul Oster", "?"]);
    }

    #[test]
    fn a_description_takes_the_last_subject_of_its_type() {
        let found = names(
            "[org:Tarn] sued [org:Brill] in [loc:Leeds]. [org:The company] lost, and left [loc:the country].",
        );
        assert_eq!(found[3..], ["Tarn", "?"]);
        let found = names(
            "[org:Tarn] sued [org:Brill], a Dutch bank. [org:The bank] lost, as did [org:the club].",
        );
        assert_eq!(found[2..], ["Brill", "?"]);
    }
}
