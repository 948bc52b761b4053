//! The log of facts that came, went or changed.

use std::collections::HashMap;
use std::str::FromStr;

use factloom_core::graph::{Graph, Node};
use factloom_core::{Date, Status};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use serde::{Deserialize, Serialize};

/// A fact as the graph has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    /// The end of its IRI.
    pub fact: String,
    pub subject: String,
    pub relation: String,
    pub object: String,
    /// Where a title is held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    pub status: Status,
    pub disputed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Came,
    /// Its status has, or whether it is disputed.
    Changed,
    Went,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FactChange {
    pub change: Change,
    #[serde(flatten)]
    pub standing: Standing,
    /// The status that a changed fact had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<Status>,
    /// The last revision that touched it.
    pub revision: u64,
    pub time: Timestamp,
}

/// A moment in a knowledge base's life.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Since {
    /// The end of this revision.
    Revision(u64),
    Time(Timestamp),
}

impl FromStr for Since {
    type Err = String;

    /// A revision's number, a time, or the start of a day. Without an offset it is local time.
    fn from_str(text: &str) -> Result<Since, String> {
        if let Ok(number) = text.parse()
            && text.len() < "20190114".len()
        {
            return Ok(Since::Revision(number));
        }
        let day = || {
            let Date { year, month, day } = text.parse()?;
            Ok::<civil::DateTime, String>(
                civil::date(year, month.unwrap_or(1), day.unwrap_or(1)).into(),
            )
        };
        let local = || {
            let time = text.parse().or_else(|_| day())?;
            TimeZone::system().to_timestamp(time).map_err(|error| error.to_string())
        };
        text.parse().or_else(|_| local()).map(Since::Time)
    }
}

/// In the order that they happened.
pub struct Log(pub(crate) Vec<FactChange>);

impl Log {
    /// The last entry of each fact that `entries` leave standing.
    fn standing(entries: &[FactChange]) -> HashMap<&str, &FactChange> {
        let mut last: HashMap<_, _> =
            entries.iter().map(|own| (&*own.standing.fact, own)).collect();
        last.retain(|_, own| own.change != Change::Went);
        last
    }

    /// Adds and returns what makes the log end at `graph`.
    pub(crate) fn record(&mut self, graph: &Graph, revision: u64) -> &[FactChange] {
        let (mut known, time) = (Log::standing(&self.0), Timestamp::now());
        let name = |node: &Node| match node {
            Node::Entity(iri) => graph.entities[iri].label.clone(),
            Node::Date(date) => date.to_string(),
            Node::Text(words) => words.to_string(),
        };
        let entry = |change, standing| FactChange { change, standing, was: None, revision, time };
        let mut new = Vec::new();
        for (triple, fact) in &graph.facts {
            let id = triple.id();
            let old = known.remove(&*id).map(|old| (old.standing.status, old.standing.disputed));
            if old != Some((fact.status, fact.disputed)) {
                let standing = Standing {
                    fact: id,
                    subject: name(&triple.subject),
                    relation: triple.relation.to_string(),
                    object: name(&triple.object),
                    at: triple.at.as_ref().map(name),
                    status: fact.status,
                    disputed: fact.disputed,
                };
                new.push(entry(old.map_or(Change::Came, |_| Change::Changed), standing));
            }
        }
        new.extend(known.into_values().map(|old| entry(Change::Went, old.standing.clone())));
        let start = self.0.len();
        self.0.extend(new);
        &self.0[start..]
    }

    /// The moment before the last revision that changed a fact.
    pub fn before_last(&self) -> Since {
        Since::Revision(self.0.last().map_or(0, |last| last.revision - 1))
    }

    /// How the facts differ from what they were then. One that came and went again is not listed.
    pub fn since(&self, since: Since) -> Vec<FactChange> {
        let is_later = |own: &FactChange| match since {
            Since::Revision(revision) => own.revision > revision,
            Since::Time(time) => own.time >= time,
        };
        let (earlier, later) =
            self.0.split_at(self.0.iter().position(is_later).unwrap_or(self.0.len()));
        let (before, last) =
            (Log::standing(earlier), later.iter().map(|own| (&*own.standing.fact, own)));
        let net = |(fact, now): (&str, &FactChange)| {
            let old = before.get(fact).map(|old| (old.standing.status, old.standing.disputed));
            let (change, was) = match (old, now.change) {
                (None, Change::Went) => return None,
                (None, _) => (Change::Came, None),
                (Some(_), Change::Went) => (Change::Went, None),
                (Some(old), _) if old == (now.standing.status, now.standing.disputed) => {
                    return None;
                }
                (Some((status, _)), _) => (Change::Changed, Some(status)),
            };
            Some(FactChange { change, was, ..now.clone() })
        };
        let mut changes: Vec<_> =
            last.collect::<HashMap<_, _>>().into_iter().filter_map(net).collect();
        changes.sort_by(|a, b| a.order().cmp(&b.order()));
        changes
    }

    /// Without the facts that are gone, whose names may be those of a removed document.
    pub(crate) fn forgetting(&self) -> Vec<FactChange> {
        let standing = Log::standing(&self.0);
        self.0.iter().filter(|own| standing.contains_key(&*own.standing.fact)).cloned().collect()
    }
}

impl FactChange {
    fn order(&self) -> (Change, [&String; 4]) {
        let Standing { subject, relation, object, fact, .. } = &self.standing;
        (self.change, [subject, relation, object, fact])
    }
}
