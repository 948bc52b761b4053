//! The paper's baselines. Each takes a pass of the encoder for each pair, and they differ in what
//! they make of the sentence and in where their classes' weights start.

mod frame;
mod head;
#[cfg(test)]
mod tests;

use std::str::FromStr;

use factloom_core::{MentionType, Relation};
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

pub(crate) use self::frame::{Frame, Framer, batch};
pub(crate) use self::head::{ClassHead, LabelWords};
use crate::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// factloom's own: one pass for all the pairs of a sentence.
    #[default]
    OnePass,
    Spanbert,
    Luke,
    Ptr,
    Knowprompt,
}

impl FromStr for Method {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Method, Self::Err> {
        Method::deserialize(name.to_lowercase().into_deserializer())
    }
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Method::OnePass => "one pass",
            Method::Spanbert => "SpanBERT",
            Method::Luke => "LUKE",
            Method::Ptr => "PTR",
            Method::Knowprompt => "KnowPrompt",
        }
    }

    pub(crate) fn baseline(self) -> Option<&'static dyn Baseline> {
        match self {
            Method::OnePass => None,
            Method::Spanbert => Some(&SpanBert),
            Method::Luke => Some(&Luke),
            Method::Ptr => Some(&Ptr),
            Method::Knowprompt => Some(&KnowPrompt),
        }
    }
}

/// A relation, and whether it is read backwards. `None` is `no_relation`.
pub(crate) type Meaning<'a> = Option<(&'a Relation, bool)>;

pub(crate) trait Baseline: Sync {
    /// Writes the encoder's input for one pair, and marks the rows that are classified.
    fn frame(&self, framer: &mut Framer) -> Result<()>;

    /// For each of those rows, the words that a class's weights start from. Classes with the same
    /// words in a row share them. Without any, the weights start at random.
    fn label_words(&self, _meaning: Meaning) -> Option<Vec<LabelWords>> {
        None
    }

    /// How many of the sequence's last rows are entities, which have queries of their own.
    fn entities(&self) -> usize {
        0
    }

    /// The weight of the loss that asks for subject + relation ≈ object.
    fn structure(&self) -> f64 {
        0.0
    }
}

const ROLES: [&str; 2] = ["subject", "object"];

/// Joshi et al. 2020: typed placeholders stand for the mentions, and the first token is classified.
struct SpanBert;

impl Baseline for SpanBert {
    fn frame(&self, framer: &mut Framer) -> Result<()> {
        framer.read_last();
        framer.sentence(|framer, end| {
            let role = ROLES[end];
            match framer.kind(end).map(MentionType::name) {
                Some(kind) => {
                    framer.virtual_word(&format!("{role}.{kind}"), &kind.replace('_', " "))
                }
                // With no type, its words are all that is known of it.
                None => {
                    framer.virtual_word(role, role)?;
                    framer.mention(end);
                    framer.virtual_word(role, role)
                }
            }
        })?;
        framer.close();
        Ok(())
    }
}

/// Yamada et al. 2020: two entity tokens are tied to the mentions' positions, and are classified.
struct Luke;

impl Baseline for Luke {
    fn frame(&self, framer: &mut Framer) -> Result<()> {
        framer.sentence(|framer, end| {
            let (marker, stand_in) = [("<ent>", "@"), ("<ent2>", "#")][end];
            framer.marker(marker, stand_in)?;
            framer.mention(end);
            framer.marker(marker, stand_in)
        })?;
        framer.close();
        for end in 0..2 {
            framer.entity(end);
            framer.read_last();
        }
        Ok(())
    }

    fn entities(&self) -> usize {
        2
    }
}

/// Han et al. 2022: a class is a conjunction of five label words.
struct Ptr;

impl Baseline for Ptr {
    fn frame(&self, framer: &mut Framer) -> Result<()> {
        framer.sentence(|framer, end| {
            framer.mention(end);
            Ok(())
        })?;
        for end in 0..2 {
            framer.text("the")?;
            framer.mask();
            framer.mention(end);
            (0..3 * (1 - end)).for_each(|_| framer.mask());
        }
        framer.close();
        Ok(())
    }

    fn label_words(&self, meaning: Meaning) -> Option<Vec<LabelWords>> {
        let (wording, mut roles, reversed) = match meaning {
            Some((relation, reversed)) => (relation.wording(), roles(relation), reversed),
            None => ("is irrelevant to".into(), ["entity"; 2].map(String::from), false),
        };
        roles.rotate_left(reversed.into());
        let words: Vec<&str> = wording.split_whitespace().collect();
        let link = |third: usize| {
            let start = third * words.len() / 3;
            let own =
                &words[start..((third + 1) * words.len() / 3).max(start + 1).min(words.len())];
            LabelWords { words: own.join(" "), reversed }
        };
        let [subject, object] = roles.map(|words| LabelWords { words, reversed: false });
        Some(vec![subject, link(0), link(1), link(2), object])
    }
}

fn roles(relation: &Relation) -> [String; 2] {
    let of = |kinds: &[MentionType]| {
        kinds.first().map_or("entity", |kind| kind.name()).replace('_', " ")
    };
    relation.roles.clone().unwrap_or_else(|| [of(&relation.subject), of(&relation.object)])
}

/// Chen et al. 2022: one mask, whose answer words start from the relation's name, between
/// mentions that virtual type words enclose.
struct KnowPrompt;

impl Baseline for KnowPrompt {
    fn frame(&self, framer: &mut Framer) -> Result<()> {
        const TYPES: &str = "person organization location date country";
        framer.sentence(|framer, end| {
            framer.mention(end);
            Ok(())
        })?;
        framer.close();
        for (end, role) in ROLES.into_iter().enumerate() {
            framer.virtual_word(role, TYPES)?;
            framer.mention(end);
            framer.virtual_word(role, TYPES)?;
            if end == 0 {
                framer.mask();
            }
        }
        framer.close();
        Ok(())
    }

    fn label_words(&self, meaning: Meaning) -> Option<Vec<LabelWords>> {
        let (words, reversed) = meaning.map_or(("none".into(), false), |(relation, reversed)| {
            (relation.name.replace(['_', '-'], " "), reversed)
        });
        Some(vec![LabelWords { words, reversed }])
    }

    fn structure(&self) -> f64 {
        0.001
    }
}

/// The paper's pair vector, as printed: both mentions are masked.
pub(crate) struct Masked;

impl Baseline for Masked {
    fn frame(&self, framer: &mut Framer) -> Result<()> {
        framer.sentence(|framer, _| {
            framer.mask();
            Ok(())
        })?;
        framer.close();
        Ok(())
    }
}
