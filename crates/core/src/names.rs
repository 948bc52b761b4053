//! What the spelling of a name says: its key, its country, whether it only points back.

use std::collections::HashMap;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::MentionType;

/// A line is a country's names, the usual one first, then `;` and its adjectives.
const COUNTRIES: &str = include_str!("countries.txt");

/// The name without what does not tell two names apart: case, accents, punctuation and a leading
/// "the". Its words are joined by `-`.
pub fn key(name: &str) -> String {
    let (mut key, mut apart) = (String::with_capacity(name.len()), false);
    let add = |c: char| match c {
        '.' | '\'' | '’' => {}
        c if c.is_alphanumeric() => {
            key.extend((std::mem::take(&mut apart) && !key.is_empty()).then_some('-'));
            key.push(c);
        }
        _ => apart = true,
    };
    // Deriving the graph takes the key of every name and many sentences, and most are ASCII.
    if name.is_ascii() {
        name.chars().map(|c| c.to_ascii_lowercase()).for_each(add);
    } else {
        name.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).for_each(add);
    }
    key.strip_prefix("the-").map(String::from).unwrap_or(key)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Country {
    pub name: &'static str,
    /// Whether it was found by its adjective.
    pub adjective: bool,
}

/// The country that has this name or adjective.
pub fn country(name: &str) -> Option<Country> {
    static BY_KEY: LazyLock<HashMap<String, Country>> = LazyLock::new(|| {
        let mut table = HashMap::new();
        for (names, adjectives) in COUNTRIES.lines().filter_map(|line| line.split_once(';')) {
            let name = names.split(',').next().unwrap_or(names);
            table.extend(names.split(',').map(|n| (key(n), Country { name, adjective: false })));
            for adjective in adjectives.split(',').map(key).filter(|key| !key.is_empty()) {
                let found = Country { name, adjective: true };
                table.entry(format!("{adjective}s")).or_insert(found);
                table.insert(adjective, found);
            }
        }
        table
    });
    BY_KEY.get(&key(name)).copied()
}

/// The key of a name, or of the country that it is another name of.
pub fn usual_key(name: &str) -> String {
    key(country(name).map_or(name, |country| country.name))
}

/// From the key of a state, province or county of one of the larger countries, that country's.
pub(crate) fn country_of(region: &str) -> Option<&'static str> {
    static BY_KEY: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
        let lines = include_str!("regions.txt").lines().filter_map(|line| line.split_once(':'));
        lines
            .flat_map(|(country, all)| all.split(',').map(move |own| (key(own), key(country))))
            .collect()
    });
    BY_KEY.get(region).map(String::as_str)
}

pub(crate) fn is_acronym(name: &str) -> bool {
    !name.contains(|c: char| c.is_lowercase() || c == ' ') && name.contains(char::is_uppercase)
}

/// Whether the key of a firm's last word is one such as "Inc.".
pub(crate) fn is_legal_form(word: &str) -> bool {
    const FORMS: &str = "inc incorporated corp corporation co company ltd limited plc llc llp lp ag sa gmbh nv bv ab asa oy oyj spa srl se kk pty";
    FORMS.split(' ').any(|form| form == word)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gender {
    Female,
    Male,
}

impl Gender {
    /// What a person's name, or the word `before` it, says about the pronoun that will be used.
    pub fn of(before: &str, name: &str) -> Option<Gender> {
        static BY_NAME: LazyLock<HashMap<&str, Gender>> = LazyLock::new(|| {
            let lines = include_str!("given_names.txt").lines().zip([Gender::Female, Gender::Male]);
            lines
                .flat_map(|(line, gender)| line.split(' ').skip(1).map(move |name| (name, gender)))
                .collect()
        });
        match key(before).as_str() {
            "mrs" | "ms" | "miss" | "dame" | "lady" | "queen" | "princess" | "actress"
            | "spokeswoman" | "chairwoman" | "wife" | "widow" | "mother" | "daughter"
            | "sister" => Some(Gender::Female),
            "mr" | "sir" | "lord" | "king" | "prince" | "pope" | "spokesman" | "husband"
            | "father" | "son" | "brother" => Some(Gender::Male),
            _ => BY_NAME.get(key(name).split_once('-')?.0).copied(),
        }
    }
}

/// Pronouns that are never resolved.
pub const POINTERS: [&str; 9] = ["it", "its", "they", "their", "we", "i", "my", "who", "which"];

/// Whether `text` only points at a name. "WHO" and "IT" are names.
pub fn is_pronoun(text: &str) -> bool {
    let acronym = text.len() > 1 && !text.contains(char::is_lowercase);
    Anaphor::of(text).is_some() || (!acronym && POINTERS.contains(&text.to_lowercase().as_str()))
}

/// A mention that stands for something named earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anaphor {
    Pronoun(Gender),
    /// "The company", "the country".
    Description(MentionType),
    /// "The bank", which stands only for what the text has called a bank.
    Apposed(MentionType),
}

const BODIES: &str = "group|bank|airline|agency|party|club|team|university|charity|union|council|band|newspaper\
    |carmaker|retailer|manufacturer|maker|operator|insurer|publisher|broadcaster|organisation|organization";
const TOWNS: &str = "city|town|village|island";

impl Anaphor {
    pub fn of(text: &str) -> Option<Anaphor> {
        // "HE" and "HIS" are more often acronyms than pronouns.
        let mut letters = text.chars();
        let text = format!("{}{}", letters.next()?.to_lowercase(), letters.as_str());
        match text.as_str() {
            "he" | "him" | "his" => Some(Anaphor::Pronoun(Gender::Male)),
            "she" | "her" => Some(Anaphor::Pronoun(Gender::Female)),
            "the company" | "the firm" | "the Company" | "company" => {
                Some(Anaphor::Description(MentionType::Organisation))
            }
            "the country" => Some(Anaphor::Description(MentionType::Place)),
            other => {
                let noun = other.strip_prefix("the ")?;
                let nouns = [(BODIES, MentionType::Organisation), (TOWNS, MentionType::Place)];
                let found =
                    nouns.into_iter().find(|(all, _)| all.split('|').any(|own| own == noun));
                found.map(|(_, kind)| Anaphor::Apposed(kind))
            }
        }
    }

    pub fn kind(self) -> MentionType {
        match self {
            Anaphor::Pronoun(_) => MentionType::Person,
            Anaphor::Description(kind) | Anaphor::Apposed(kind) => kind,
        }
    }
}

/// The anaphors in `text`. They are a closed class, so no model is needed to find them.
pub fn anaphors(text: &str) -> impl Iterator<Item = crate::Mention> {
    static PATTERN: LazyLock<regex::Regex> = LazyLock::new(|| {
        let nouns = format!("company|firm|country|{BODIES}|{TOWNS}");
        regex::Regex::new(&format!(
            r"(?-u:\b)(?:[Hh](?:e|im|is|er)|[Ss]he|[Tt]he (?:{nouns}))(?-u:\b)"
        ))
        .expect("a valid pattern")
    });
    PATTERN.find_iter(text).filter_map(|found| {
        let neighbours =
            [text[..found.start()].chars().next_back(), text[found.end()..].chars().next()];
        let alone = !neighbours.into_iter().flatten().any(char::is_alphabetic);
        let anaphor = Anaphor::of(found.as_str()).filter(|_| alone)?;
        // "The city of Leeds" and "the bank Dexia" bring their name along.
        let rest = text[found.end()..].trim_start_matches([' ', ',']);
        let named = rest.starts_with("of ") || rest.starts_with(char::is_uppercase);
        let kind = (!(named && matches!(anaphor, Anaphor::Apposed(_)))).then(|| anaphor.kind())?;
        Some(crate::Mention { span: found.range().into(), kind: Some(kind) })
    })
}

/// False for a sentence whose only capital is that of a common first word, and that has no
/// anaphor. About an eighth of news is such sentences, and no fact can come of them.
pub fn may_have_name(sentence: &str) -> bool {
    const OPENERS: &str = "A About According After All Also Although An And Another As At Because Before Both But By \
        Despite During Each Even For From However I If In It Its Many Meanwhile More Most My No Not Now On Once One Only \
        Other Others Our Over Several Since So Some Such That The Their Then There These They This Those Three To Two \
        Under We What When Where While With You";
    let mut words = sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let common_start =
        words.next().is_some_and(|first| OPENERS.split(' ').any(|opener| opener == first));
    !common_start
        || words.any(|word| word != "I" && word.contains(char::is_uppercase))
        || anaphors(sentence).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_share_a_key() {
        assert_eq!(key("The U.S.  Navy"), "us-navy");
        assert_eq!(key("Côte d’Ivoire"), key("COTE D'IVOIRE"));
    }

    #[test]
    fn a_country_is_found_by_any_of_its_names() {
        assert_eq!(country("U.K."), Some(Country { name: "United Kingdom", adjective: false }));
        assert_eq!(country("Britons"), Some(Country { name: "United Kingdom", adjective: true }));
        assert_eq!(country("Leeds"), None);
    }

    #[test]
    fn only_a_sentence_that_plainly_has_no_name_is_passed_over() {
        assert!(!may_have_name("\"We're glad, and I think prices fell by 3% in 2019.\""));
        for sentence in [
            "Roe died yesterday.",
            "The mayor praised al-Din.",
            "But she is a nurse.",
            "tarn is based in bergen",
        ] {
            assert!(may_have_name(sentence), "{sentence}");
        }
    }

    #[test]
    fn anaphors_are_whole_words() {
        let text = "She said the company's Heß hired him here.";
        let found: Vec<_> = anaphors(text).map(|mention| &text[mention.span]).collect();
        assert_eq!(found, ["She", "the company", "him"]);
    }
}
