//! Mentions, their types, and which of them are worth pairing.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Span;

/// A mention is paired with at most this many of those that follow it in its sentence, so that
/// a long list of names takes linear time.
pub const PAIR_REACH: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MentionType {
    Person,
    Organisation,
    Place,
    Nationality,
    Title,
    Date,
    #[default]
    Other,
    /// One that a schema declares. Make it with [`MentionType::named`].
    Own(&'static str),
}

impl MentionType {
    /// The built-in types.
    pub const ALL: [MentionType; 7] = [
        Self::Person,
        Self::Organisation,
        Self::Place,
        Self::Nationality,
        Self::Title,
        Self::Date,
        Self::Other,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Organisation => "organisation",
            Self::Place => "place",
            Self::Nationality => "nationality",
            Self::Title => "title",
            Self::Date => "date",
            Self::Other => "other",
            Self::Own(name) => name,
        }
    }

    /// The built-in type of this name, or else a schema's own.
    pub fn named(name: &str) -> Result<MentionType, String> {
        // Each name is kept once for the life of the process, so that a type stays `Copy`.
        static OWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        name.parse().or_else(|unknown| {
            let name = name.to_lowercase();
            let is_word = name.starts_with(|c: char| c.is_ascii_lowercase())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            if !is_word || name.len() > 64 {
                return Err(unknown);
            }
            let mut own = OWN.lock().unwrap_or_else(PoisonError::into_inner);
            let name = own.get(name.as_str()).copied().unwrap_or_else(|| name.leak());
            own.insert(name);
            Ok(MentionType::Own(name))
        })
    }
}

impl fmt::Display for MentionType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for MentionType {
    type Err = String;

    /// Also takes the names that the usual taggers print.
    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.to_lowercase().as_str() {
            "person" | "per" => Self::Person,
            "organisation" | "organization" | "org" => Self::Organisation,
            "place" | "location" | "loc" | "gpe" | "fac" => Self::Place,
            "nationality" | "norp" => Self::Nationality,
            "title" => Self::Title,
            "date" | "time" => Self::Date,
            "other" | "misc" => Self::Other,
            _ => {
                let known = Self::ALL.map(Self::name).join(", ");
                return Err(format!("unknown mention type {name:?}; the types are {known}"));
            }
        })
    }
}

impl<'de> Deserialize<'de> for MentionType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        MentionType::named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl Serialize for MentionType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A span that names something. One given by the user may have no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    pub span: Span,
    pub kind: Option<MentionType>,
}

impl Mention {
    /// Whether any relation, also one that a later schema brings, could join the two.
    fn pairs_with(self, other: Mention) -> bool {
        use MentionType::{Date, Nationality, Other, Title};
        let is_attribute = |m: Mention| matches!(m.kind, Some(Date | Title | Nationality));
        let idle = (is_attribute(self) && is_attribute(other))
            || matches!(
                (self.kind, other.kind),
                (Some(Title), Some(Other)) | (Some(Other), Some(Title))
            );
        !idle && !self.span.overlaps(other.span)
    }
}

/// The unordered pairs among one sentence's mentions, which are in text order.
pub fn candidate_pairs(mentions: &[Mention]) -> impl Iterator<Item = (usize, usize)> {
    (0..mentions.len())
        .flat_map(|a| (a + 1..mentions.len()).take(PAIR_REACH).map(move |b| (a, b)))
        .filter(|&(a, b)| mentions[a].pairs_with(mentions[b]))
}

/// A text whose mentions are written `[type:text]`.
#[cfg(test)]
pub(crate) fn marked(marked: &str) -> (String, Vec<Mention>) {
    let (mut text, mut mentions) = (String::new(), Vec::new());
    for (at, part) in marked.split(['[', ']']).enumerate() {
        let (kind, part) = if at % 2 == 1 { part.split_once(':').unwrap() } else { ("", part) };
        let span = (text.len()..text.len() + part.len()).into();
        mentions.extend((at % 2 == 1).then(|| Mention { span, kind: kind.parse().ok() }));
        text.push_str(part);
    }
    (text, mentions)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions(kinds: &[MentionType]) -> Vec<Mention> {
        let at = |(i, &kind)| Mention { span: (i..i + 1).into(), kind: Some(kind) };
        kinds.iter().enumerate().map(at).collect()
    }

    #[test]
    fn attributes_pair_with_things_but_not_with_each_other() {
        let found = mentions(&[MentionType::Title, MentionType::Person, MentionType::Date]);
        assert_eq!(candidate_pairs(&found).collect::<Vec<_>>(), [(0, 1), (1, 2)]);
    }

    #[test]
    fn a_long_list_gives_a_linear_number_of_pairs() {
        let found = mentions(&[MentionType::Person; 2000]);
        assert!(candidate_pairs(&found).count() <= 2000 * PAIR_REACH);
    }
}
