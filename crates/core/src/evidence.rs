//! The record that ties a fact to the sentence that states it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Date, Document, Example, Mention, MentionType, Offsets};

/// What a sentence says about a fact.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Asserted,
    Former,
    Planned,
    Alleged,
    Negated,
}

impl Status {
    pub const ALL: [Status; 5] =
        [Self::Asserted, Self::Former, Self::Planned, Self::Alleged, Self::Negated];

    pub fn name(self) -> &'static str {
        match self {
            Self::Asserted => "asserted",
            Self::Former => "former",
            Self::Planned => "planned",
            Self::Alleged => "alleged",
            Self::Negated => "negated",
        }
    }

    /// Whether the fact holds, or once did.
    pub fn has_held(self) -> bool {
        matches!(self, Self::Asserted | Self::Former)
    }

    /// Whether a sentence has any word that goes with this status. The status heads have seen no
    /// new relation, so for one of those they are believed only then.
    pub(crate) fn is_signalled_in(self, sentence: &str) -> bool {
        let stems = match self {
            Status::Asserted => return true,
            Status::Former => {
                "former ex previous once until longer used had was were end left quit resign retire sold stop cancel drop lost"
            }
            Status::Planned => {
                "will would plan agree intend propos seek talks bid offer expect set due hope want aim going consider"
            }
            Status::Alleged => {
                "may might could reportedly alleg rumo claim believ suspect possibl thought said accus specul"
            }
            Status::Negated => "no not never neither den t cannot refus reject dismiss",
        };
        let sentence = sentence.to_lowercase();
        let has = |word: &str| {
            stems.split(' ').any(|stem| word == stem || (stem.len() > 2 && word.starts_with(stem)))
        };
        sentence.split(|c: char| !c.is_alphabetic()).any(has)
    }

    pub fn from_name(name: &str) -> Option<Status> {
        Self::ALL.into_iter().find(|status| status.name() == name)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The subject or the object of an evidence record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Participant {
    /// The entity's name.
    pub name: String,
    /// The mention, which is the document's text from `start` to `end`, in code points.
    pub text: String,
    pub start: u32,
    pub end: u32,
    #[serde(rename = "type")]
    pub kind: MentionType,
}

/// One statement of one fact, with what is needed to cite it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub doc: String,
    pub relation: String,
    pub subject: Participant,
    pub object: Participant,
    pub confidence: f32,
    pub status: Status,
    pub sentence: String,
    /// For a title, where it is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Participant>,
    /// When the fact began and ended, if the sentence says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Evidence {
    /// Its sentence with both mentions marked. The offsets count from the document's start, so
    /// the mentions are found by their words and their distance.
    pub fn example(&self) -> Option<Example> {
        let Evidence { subject, object, sentence, .. } = self;
        let starts: Vec<usize> = sentence.char_indices().map(|(at, _)| at).collect();
        let mention = |end: &Participant, nth: usize| {
            let start = *starts.get(nth).filter(|&&at| sentence[at..].starts_with(&end.text))?;
            Some(Mention { span: (start..start + end.text.len()).into(), kind: Some(end.kind) })
        };
        let distance = object.start as isize - subject.start as isize;
        let both = |nth: usize| {
            mention(subject, nth).zip(mention(object, nth.checked_add_signed(distance)?))
        };
        let (subject, object) = (0..starts.len()).find_map(both)?;
        Example::new(sentence, subject, object).ok()
    }

    /// The same statement in another version of its document, if that has its sentence.
    pub fn moved_to(&self, document: &Document) -> Option<Evidence> {
        let start = document.text.find(&self.sentence)? + self.example()?.subject.start as usize;
        let start = Offsets::new(&document.text).chars((start..start).into()).start;
        let Document { id, title, date, url, .. } = document;
        let mut moved = Evidence {
            doc: id.clone(),
            title: title.clone(),
            date: *date,
            url: url.clone(),
            ..self.clone()
        };
        for end in [&mut moved.subject, &mut moved.object].into_iter().chain(&mut moved.at) {
            [end.start, end.end] =
                [end.start, end.end].map(|at| (at + start).saturating_sub(self.subject.start));
        }
        Some(moved)
    }

    /// Whether both are about the same two mentions of one document, though perhaps cut otherwise.
    pub fn has_ends_of(&self, other: &Evidence, symmetric: bool) -> bool {
        let meet = |a: &Participant, b: &Participant| a.start < b.end && b.start < a.end;
        (meet(&self.subject, &other.subject) && meet(&self.object, &other.object))
            || (symmetric
                && meet(&self.subject, &other.object)
                && meet(&self.object, &other.subject))
    }
}
