//! Joins evidence into entities and facts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::document::hash;
use crate::names::{self, Anaphor};
use crate::{ALIAS_OF, Date, DocumentNumber, Evidence, MentionType, Participant, Schema, Status};

/// One end of a fact.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Node {
    /// An entity's IRI.
    Entity(String),
    Date(Date),
    /// An alias, or a date that its document does not settle.
    Text(String),
}

#[derive(Debug, PartialEq)]
pub struct Entity {
    pub kind: MentionType,
    pub label: String,
    pub aliases: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Triple {
    pub subject: Node,
    pub relation: String,
    pub object: Node,
}

impl Triple {
    /// The same in every knowledge base.
    pub fn id(&self) -> String {
        hash(self)
    }
}

#[derive(Debug, PartialEq)]
pub struct Fact {
    pub status: Status,
    /// Both asserted and negated.
    pub disputed: bool,
    pub confidence: f32,
    /// Positions in [`Graph::statements`].
    pub statements: Vec<usize>,
}

/// An evidence record, with its place in the graph.
#[derive(Debug)]
pub struct Statement {
    pub document: DocumentNumber,
    pub evidence: Evidence,
    pub triple: Triple,
}

#[derive(Debug, Default)]
pub struct Graph {
    /// By IRI.
    pub entities: BTreeMap<String, Entity>,
    pub facts: BTreeMap<Triple, Fact>,
    pub statements: Vec<Statement>,
}

impl Graph {
    /// The entities and facts do not depend on the order of the documents.
    pub fn new(records: Vec<(DocumentNumber, Evidence)>, schema: &Schema) -> Graph {
        let mut spellings = Spellings::default();
        let mut stated: BTreeMap<Triple, Vec<usize>> = BTreeMap::new();
        let mut statements = Vec::new();
        for (document, evidence) in records {
            let Some(relation) = schema.position(&evidence.relation).map(|r| &schema.relations[r])
            else {
                continue;
            };
            let object = spellings.node(&evidence.object, document, &evidence, schema);
            let subject = if relation.name == ALIAS_OF {
                Node::Text(evidence.subject.name.clone())
            } else {
                spellings.node(&evidence.subject, document, &evidence, schema)
            };
            let triple = Triple { subject, relation: relation.name.clone(), object };
            let implied =
                relation.implies.iter().filter(|implied| implied.applies_to(evidence.object.kind));
            for name in implied.map(|implied| &implied.relation).chain([&relation.name]) {
                let mut fact = Triple { relation: name.clone(), ..triple.clone() };
                if schema.position(name).is_some_and(|r| schema.relations[r].symmetric)
                    && fact.subject > fact.object
                {
                    std::mem::swap(&mut fact.subject, &mut fact.object);
                }
                stated.entry(fact).or_default().push(statements.len());
            }
            statements.push(Statement { document, evidence, triple });
        }
        let facts =
            stated.into_iter().map(|(triple, own)| (triple, settle(own, &statements))).collect();
        Graph { entities: spellings.entities(), facts, statements }
    }
}

/// An entity's type, how often it is called by each name, and its mentions' texts.
type Called = (MentionType, BTreeMap<String, usize>, BTreeSet<String>);

#[derive(Default)]
struct Spellings {
    by_iri: BTreeMap<String, Called>,
    /// What sets apart a name that belongs to its document: the id, and its first sentence there.
    scopes: BTreeMap<(DocumentNumber, String), String>,
}

impl Spellings {
    fn node(
        &mut self,
        end: &Participant,
        document: DocumentNumber,
        evidence: &Evidence,
        schema: &Schema,
    ) -> Node {
        let kind = match end.kind {
            MentionType::Date => {
                return Date::from_mention(&end.name, None)
                    .map_or_else(|| Node::Text(end.name.clone()), Node::Date);
            }
            MentionType::Nationality if names::country(&end.name).is_some() => MentionType::Place,
            kind => kind,
        };
        let mut key = names::key(&end.name);
        // Two articles that each speak of a "Smith" need not mean the same one.
        if key.is_empty() {
            key = hash(&end.name);
        } else if kind == MentionType::Person && !end.name.contains(' ') {
            let scope = self
                .scopes
                .entry((document, key.clone()))
                .or_insert_with(|| hash(&(&evidence.doc, &evidence.sentence)));
            key = format!("{key}~{}", &scope[..10]);
        }
        let iri = format!("{}{kind}/{key}", schema.base);
        let (_, names, mentions) = self
            .by_iri
            .entry(iri.clone())
            .or_insert_with(|| (kind, BTreeMap::new(), BTreeSet::new()));
        *names.entry(end.name.clone()).or_default() += 1;
        if Anaphor::of(&end.text).is_none() && !end.text.contains('\n') {
            mentions.insert(end.text.clone());
        }
        Node::Entity(iri)
    }

    /// An entity's label is its commonest name.
    fn entities(self) -> BTreeMap<String, Entity> {
        let entities = self.by_iri.into_iter().filter_map(|(iri, (kind, names, mut aliases))| {
            let label = names.iter().min_by_key(|&(_, &count)| Reverse(count))?.0.clone();
            aliases.extend(names.into_keys());
            aliases.remove(&label);
            Some((iri, Entity { kind, label, aliases }))
        });
        entities.collect()
    }
}

fn settle(own: Vec<usize>, statements: &[Statement]) -> Fact {
    let evidence = || own.iter().map(|&at| &statements[at].evidence);
    let said: Vec<(Status, Option<Date>)> =
        evidence().map(|record| (record.status, record.date)).collect();
    let status = settled_status(&said);
    let confidence = evidence()
        .filter(|record| record.status == status)
        .map(|record| record.confidence)
        .fold(0.0, f32::max);
    let disputed =
        status == Status::Asserted && said.iter().any(|&(status, _)| status == Status::Negated);
    Fact { status, disputed, confidence, statements: own }
}

/// A fact that was called former holds again only if a later document says so.
fn settled_status(said: &[(Status, Option<Date>)]) -> Status {
    let dates = |wanted: Status| {
        said.iter().filter(move |&&(status, _)| status == wanted).map(|&(_, date)| date)
    };
    let ended = |asserted: Option<Date>| {
        dates(Status::Former)
            .any(|former| !asserted.zip(former).is_some_and(|(a, f)| a.is_after(f)))
    };
    if dates(Status::Asserted).any(|date| !ended(date)) {
        Status::Asserted
    } else if dates(Status::Former).next().is_some() {
        Status::Former
    } else {
        said.iter()
            .max_by_key(|&&(status, date)| (date, status))
            .map_or(Status::Alleged, |&(status, _)| status)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_word_decides_between_asserted_and_former() {
        use Status::*;
        for (said, expected) in [
            (&[(Asserted, "2019"), (Former, "2020")][..], Former),
            (&[(Former, "2019"), (Asserted, "2020")], Asserted),
            (&[(Former, "2020"), (Asserted, "2020-05-01")], Former),
            (&[(Former, ""), (Asserted, "2020")], Former),
            (&[(Asserted, ""), (Negated, "2020")], Asserted),
            (&[(Planned, "2019"), (Negated, "2020")], Negated),
        ] {
            let said: Vec<_> =
                said.iter().map(|&(status, date)| (status, date.parse().ok())).collect();
            assert_eq!(settled_status(&said), expected, "{said:?}");
        }
    }

    fn record(
        doc: &str,
        person: &str,
        relation: &str,
        other: &str,
        kind: MentionType,
    ) -> (DocumentNumber, Evidence) {
        let end = |name: &str, kind| Participant {
            name: name.into(),
            text: name.into(),
            start: 0,
            end: 1,
            kind,
        };
        let evidence = Evidence {
            doc: doc.into(),
            relation: relation.into(),
            subject: end(person, MentionType::Person),
            object: end(other, kind),
            confidence: 0.9,
            status: Status::Asserted,
            sentence: String::new(),
            title: None,
            date: None,
            url: None,
        };
        (DocumentNumber(doc.parse().unwrap()), evidence)
    }

    #[test]
    fn records_join_into_facts() {
        use MentionType::*;
        let graph = Graph::new(
            vec![
                record("1", "Ada Roe", "leads", "Tarn", Organisation),
                record("1", "Ada Roe", "leads", "Peru", Nationality),
                record("1", "Ada Roe", "spouse", "Bo Lund", Person),
                record("2", "Bo Lund", "spouse", "ADA ROE", Person),
                record("3", "Roe", "born_in", "Peru", Place),
                record("4", "Roe", "born_in", "Peru", Place),
            ],
            &Schema::news(),
        );
        let facts: Vec<_> = graph
            .facts
            .iter()
            .map(|(triple, fact)| (triple.relation.as_str(), fact.statements.len()))
            .collect();
        assert_eq!(
            facts,
            [
                ("leads", 1),
                ("leads", 1),
                ("spouse", 2),
                ("works_for", 1),
                ("born_in", 1),
                ("born_in", 1)
            ]
        );
        assert_eq!(graph.entities["urn:factloom:entity:person/ada-roe"].label, "Ada Roe");
        assert_eq!(graph.entities.len(), 6);
    }
}
