//! Finds what each mention of one document stands for.

mod anaphora;

use std::collections::HashMap;

use crate::names::{self, Anaphor};
use crate::{Annotations, Date, Document, MentionType};

/// The name of each mention's entity; `None` for a pronoun whose person cannot be found.
pub(crate) fn resolve(document: &Document, annotations: &Annotations) -> Vec<Option<String>> {
    let text = document.text.as_str();
    let written: Vec<String> =
        annotations.mentions.iter().map(|mention| one_line(&text[mention.span])).collect();
    let long_forms = LongForms::new(annotations, &written);
    let name = |(at, name): (usize, &String)| {
        let kind = annotations.mentions[at].kind;
        let known = match kind {
            _ if Anaphor::of(name).is_some() => return None,
            Some(MentionType::Date) => {
                Date::from_mention(name, document.date).map(|date| date.to_string())
            }
            Some(MentionType::Place | MentionType::Nationality) => {
                names::country(name).map(|country| country.name.into())
            }
            Some(kind) => long_forms.of(kind, name).map(|full| written[full].clone()),
            None => None,
        };
        Some(known.unwrap_or_else(|| name.clone()))
    };
    let mut names: Vec<Option<String>> = written.iter().enumerate().map(name).collect();
    anaphora::resolve(text, annotations, &mut names);
    names
}

/// Line breaks and doubled spaces are no part of a name.
fn one_line(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// For each short form of a name, the mention that has the whole name.
struct LongForms(HashMap<(MentionType, String), usize>);

impl LongForms {
    /// Where two names share a short form, the first has it: news calls its main subject by
    /// surname, and the relatives whom it brings in later by their given names.
    fn new(annotations: &Annotations, written: &[String]) -> LongForms {
        let mut forms = HashMap::new();
        for (at, (mention, name)) in annotations.mentions.iter().zip(written).enumerate() {
            let Some(kind) = mention.kind.filter(|_| Anaphor::of(name).is_none()) else { continue };
            if !forms.contains_key(&(kind, names::key(name))) {
                for form in short_forms(kind, name) {
                    forms.entry((kind, names::key(&form))).or_insert(at);
                }
            }
        }
        LongForms(forms)
    }

    fn of(&self, kind: MentionType, name: &str) -> Option<usize> {
        self.0.get(&(kind, names::key(name))).copied()
    }
}

fn short_forms(kind: MentionType, name: &str) -> Vec<String> {
    const GENERATIONS: [&str; 5] = ["jr", "sr", "ii", "iii", "iv"];
    const LEGAL: [&str; 12] = [
        "inc",
        "corp",
        "corporation",
        "co",
        "ltd",
        "limited",
        "plc",
        "llc",
        "ag",
        "sa",
        "gmbh",
        "group",
    ];
    let all: Vec<&str> = name.split(' ').collect();
    let without = |endings: &[&str]| match all.split_last() {
        Some((last, rest)) if !rest.is_empty() && endings.contains(&names::key(last).as_str()) => {
            rest
        }
        _ => &all[..],
    };
    match kind {
        MentionType::Person if (2..=8).contains(&all.len()) => {
            let words = without(&GENERATIONS);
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
            let words = without(&LEGAL);
            let capitals = words
                .iter()
                .filter(|&&word| word != "The")
                .filter_map(|word| word.chars().next().filter(|c| c.is_uppercase()));
            let acronym = Some(capitals.collect::<String>())
                .filter(|acronym| acronym.chars().count() > 1 && names::country(acronym).is_none());
            acronym.into_iter().chain((words.len() < all.len()).then(|| words.join(" "))).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Mention, sentences};

    /// Mentions are written `[type:text]`.
    fn names(marked: &str) -> Vec<String> {
        let (mut text, mut mentions) = (String::new(), Vec::new());
        for (at, part) in marked.split(['[', ']']).enumerate() {
            let (kind, part) = if at % 2 == 1 { part.split_once(':').unwrap() } else { ("", part) };
            if at % 2 == 1 {
                mentions.push(Mention {
                    span: (text.len()..text.len() + part.len()).into(),
                    kind: kind.parse().ok(),
                });
            }
            text.push_str(part);
        }
        let annotations = Annotations { sentences: sentences::split(&text, &mentions), mentions };
        let document = Document { text, date: "2021-03-04".parse().ok(), ..Document::default() };
        resolve(&document, &annotations)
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
    }
}
