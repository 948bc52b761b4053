//! Reads facts and their evidence back from the graph.

use std::collections::HashSet;

use factloom_core::graph::held_on;
use factloom_core::{ALIAS_OF, Date, Evidence, MentionType, Participant, Schema, Status, names};
use oxigraph::model::Term;
use oxigraph::model::vocab::rdf;

use super::GraphStore;
use super::reader::{Properties, Reader, lexical};
use super::vocabulary as v;
use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub struct FactFilter {
    /// Any name of an entity, in any letter case, or its IRI.
    pub about: Option<String>,
    pub relation: Option<String>,
    /// Only the facts that held on this day, or at some time in this month or year.
    pub as_of: Option<Date>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FactRecord {
    pub subject: String,
    pub relation: String,
    pub object: String,
    /// Where a title is held.
    pub at: Option<String>,
    pub status: Status,
    pub disputed: bool,
    pub confidence: f32,
    /// The most confident first. That of an implied fact has the relation that implies it.
    pub evidence: Vec<Evidence>,
}

impl GraphStore {
    /// In order of subject, relation and object.
    pub fn facts(&self, filter: &FactFilter, schema: &Schema) -> Result<Vec<FactRecord>> {
        let mut reader = Reader::new(&self.0);
        let predicate = filter.relation.as_ref().map(|name| {
            if name == ALIAS_OF { v::ALT_LABEL.into() } else { Term::from(v::iri(v::REL, name)) }
        });
        let mut nodes = HashSet::new();
        match &filter.about {
            Some(name) => {
                for entity in reader.entities_called(name)? {
                    nodes.extend(reader.facts_about(&entity)?);
                }
            }
            None => nodes.extend(reader.holders(rdf::PREDICATE, predicate.as_ref())?),
        }
        let mut facts = Vec::new();
        for node in nodes {
            let properties = reader.read(&node)?;
            if predicate.is_none() || properties.get(rdf::PREDICATE) == predicate.as_ref() {
                facts.push((reader.fact(&properties)?, node.to_string()));
            }
        }
        if let Some(day) = filter.as_of {
            facts.retain(|(fact, _)| {
                schema
                    .position(&fact.relation)
                    .is_some_and(|r| held_on(day, &fact.evidence, &schema.relations[r]))
            });
        }
        facts.sort_by(|(a, one), (b, other)| {
            (&a.subject, &a.relation, &a.object, one).cmp(&(
                &b.subject,
                &b.relation,
                &b.object,
                other,
            ))
        });
        Ok(facts.into_iter().map(|(fact, _)| fact).collect())
    }
}

fn relation_name(predicate: &Term) -> String {
    lexical(predicate).strip_prefix(v::REL).unwrap_or(ALIAS_OF).into()
}

impl Reader<'_> {
    fn fact(&mut self, fact: &Properties) -> Result<FactRecord> {
        let relation = relation_name(fact.term(rdf::PREDICATE)?);
        let mut ends = [self.name(fact.term(rdf::SUBJECT)?)?, self.name(fact.term(rdf::OBJECT)?)?];
        ends.rotate_left(usize::from(relation == ALIAS_OF));
        let [subject, object] = ends;
        let mut evidence: Vec<Evidence> =
            fact.all(v::EVIDENCE).map(|node| self.evidence(node)).collect::<Result<_>>()?;
        evidence.sort_by(|a, b| {
            b.confidence
                .total_cmp(&a.confidence)
                .then_with(|| (&a.doc, a.subject.start).cmp(&(&b.doc, b.subject.start)))
        });
        Ok(FactRecord {
            subject,
            relation,
            object,
            at: fact.get(v::AT).map(|node| self.name(node)).transpose()?,
            status: fact.status()?,
            disputed: fact.get(v::DISPUTED).is_some(),
            confidence: fact.value(v::CONFIDENCE)?,
            evidence,
        })
    }

    fn evidence(&mut self, node: &Term) -> Result<Evidence> {
        let evidence = self.read(node)?;
        let document = self.read_shared(evidence.term(v::DERIVED_FROM)?)?;
        let relation = relation_name(evidence.term(v::RELATION)?);
        let (mut subject, object) =
            (self.participant(&evidence, &v::ENDS[0])?, self.participant(&evidence, &v::ENDS[1])?);
        if relation == ALIAS_OF {
            subject.kind = object.kind;
        }
        Ok(Evidence {
            doc: document.value(v::IDENTIFIER)?,
            relation,
            subject,
            object,
            confidence: evidence.value(v::CONFIDENCE)?,
            status: evidence.status()?,
            sentence: evidence.value(v::SENTENCE)?,
            at: evidence
                .get(v::HELD_AT)
                .map(|_| self.participant(&evidence, &v::ENDS[2]))
                .transpose()?,
            start: evidence.value(v::START).ok(),
            end: evidence.value(v::END).ok(),
            title: document.value(v::TITLE).ok(),
            date: document.value(v::DATE).ok(),
            url: document.value(v::URL).ok(),
        })
    }

    fn participant(&mut self, evidence: &Properties, terms: &v::End) -> Result<Participant> {
        let (node, text) = (evidence.term(terms.node)?, evidence.value::<String>(terms.text)?);
        let kind = match self.read_shared(node)?.kind() {
            Some(MentionType::Place)
                if names::country(&text).is_some_and(|country| country.adjective) =>
            {
                MentionType::Nationality
            }
            class => class.unwrap_or(MentionType::Date),
        };
        Ok(Participant {
            name: self.name(node)?,
            text,
            start: evidence.value(terms.start)?,
            end: evidence.value(terms.end)?,
            kind,
        })
    }
}
