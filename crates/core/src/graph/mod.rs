//! Joins evidence into entities and facts.

mod curation;
mod entities;
mod identity;
mod namesakes;
mod record;
mod register;
mod settling;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use arcstr::ArcStr;
use rayon::prelude::*;
use serde::Serialize;

pub use self::curation::{Decision, Known};
use self::entities::Census;
pub use self::entities::Entity;
use self::identity::Clues;
pub use self::identity::Handle;
pub use self::record::{End, Interner, Record};
pub use self::register::Register;
pub use self::settling::{DIED_ON, held_on, outlasts_death};
use crate::document::hash;
use crate::{ALIAS_OF, Date, MentionType, Schema, Status};

/// One end of a fact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Node {
    /// An entity's IRI.
    Entity(ArcStr),
    Date(Date),
    /// An alias, or a date that its document does not settle.
    Text(ArcStr),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Triple {
    pub subject: Node,
    pub relation: ArcStr,
    pub object: Node,
    /// Where a title is held. One title at two places is two facts, each with its own status.
    pub at: Option<Node>,
}

impl Triple {
    pub fn id(&self) -> String {
        hash(self)
    }
}

#[derive(Debug, PartialEq)]
pub struct Fact {
    pub status: Status,
    /// Both asserted and negated, or one of two values of a relation that has one.
    pub disputed: bool,
    pub confidence: f32,
    /// How many independent documents give it its status.
    pub sources: usize,
    /// Positions in [`Graph::statements`].
    pub statements: Vec<usize>,
}

/// An evidence record, with its place in the graph.
#[derive(Debug)]
pub struct Statement {
    pub record: Record,
    pub triple: Triple,
}

#[derive(Debug, Default)]
pub struct Graph {
    /// By IRI.
    pub entities: BTreeMap<ArcStr, Entity>,
    pub facts: BTreeMap<Triple, Fact>,
    pub statements: Vec<Statement>,
    /// Those that some mention has.
    pub handles: BTreeSet<Handle>,
}

impl Graph {
    /// The entities and facts do not depend on the order of the documents. Their IRIs come from
    /// `register`, which gains the new ones.
    pub fn new(records: Vec<Record>, register: &mut Register, schema: &Schema) -> Graph {
        let clues = Clues::new(&records);
        let mut census = Census::new(&clues, register);
        // An end is a handle, or else a value.
        let mut ends = |record: &Record| {
            let mut end = |own: &End, alias: bool| match own.kind {
                MentionType::Date => Err(Date::from_mention(&own.name, None)
                    .map_or_else(|| Node::Text(own.name.clone()), Node::Date)),
                _ if alias => Err(Node::Text(own.name.clone())),
                _ => Ok(census.count(own, record)),
            };
            let subject = end(&record.subject, record.relation == ALIAS_OF);
            (subject, end(&record.object, false), record.at.as_ref().map(|own| end(own, false)))
        };
        let ends: Vec<_> = records.iter().map(&mut ends).collect();
        let (entities, iris) = census.finish(schema);
        let node = |end: Result<Handle, Node>| {
            end.map_or_else(|value| value, |own| Node::Entity(iris[&own].clone()))
        };
        let statement = |(record, (subject, object, at)): (Record, (_, _, Option<_>))| {
            let relation = record.relation.clone();
            let triple =
                Triple { subject: node(subject), relation, object: node(object), at: at.map(node) };
            (triple.subject != triple.object).then_some(Statement { record, triple })
        };
        let mut statements = Vec::with_capacity(records.len());
        statements.extend(records.into_iter().zip(ends).filter_map(statement));
        let stated = stated(&statements, schema).into_par_iter();
        let mut facts =
            stated.map(|(triple, own)| (triple, settling::settle(own, &statements))).collect();
        settling::dispute(&mut facts, &statements, &clues.geography, schema);
        Graph { entities, facts, statements, handles: iris.into_keys().collect() }
    }
}

/// The statements of each fact, with those that imply it.
fn stated(statements: &[Statement], schema: &Schema) -> BTreeMap<Triple, Vec<usize>> {
    let mut posts: BTreeMap<(&Node, &Node), BTreeSet<&Node>> = BTreeMap::new();
    for Triple { subject, object, at, .. } in statements.iter().map(|own| &own.triple) {
        if let Some(at) = at {
            posts.entry((subject, object)).or_default().insert(at);
        }
    }
    let mut stated: BTreeMap<Triple, Vec<usize>> = BTreeMap::new();
    for (nth, Statement { record, triple }) in statements.iter().enumerate() {
        let Some(relation) = schema.position(&triple.relation).map(|r| &schema.relations[r]) else {
            continue;
        };
        // "The former minister" is about the one ministry that the person is known to have held.
        let only = posts.get(&(&triple.subject, &triple.object)).filter(|all| all.len() == 1);
        let at = triple.at.clone().or_else(|| only?.first().copied().cloned());
        let implied =
            relation.implies.iter().filter(|implied| implied.applies_to(record.object.kind));
        for name in implied.map(|implied| &implied.relation).chain([&relation.name]) {
            let relation =
                if triple.relation == *name { triple.relation.clone() } else { name.into() };
            let mut fact = Triple { relation, at: at.clone(), ..triple.clone() };
            if schema.position(name).is_some_and(|r| schema.relations[r].symmetric)
                && fact.subject > fact.object
            {
                std::mem::swap(&mut fact.subject, &mut fact.object);
            }
            stated.entry(fact).or_default().push(nth);
        }
    }
    stated
}
