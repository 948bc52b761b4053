//! Reads facts and their evidence back from the graph.

use std::collections::HashSet;

use factloom_core::graph::{DIED_ON, held_on, outlasts_death};
use factloom_core::{
    ALIAS_OF, Date, DocumentNumber, Evidence, MentionType, Participant, Schema, Status, names,
};
use oxigraph::model::Term;
use oxigraph::model::vocab::rdf;
use serde::Serialize;

use super::GraphStore;
use super::reader::{Properties, Reader, lexical};
use super::vocabulary as v;
use crate::error::{Result, damaged};

#[derive(Clone, Debug, Default)]
pub struct FactFilter {
    /// Any name of an entity, in any letter case, or its IRI.
    pub about: Option<String>,
    pub relation: Option<String>,
    /// Only the facts that held on this day, or at some time in this month or year.
    pub as_of: Option<Date>,
    /// Only so many, which are the most confident.
    pub most: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FactRecord {
    pub iri: String,
    pub subject: String,
    pub relation: String,
    pub object: String,
    /// `None` for a date or an alias.
    pub subject_iri: Option<String>,
    pub object_iri: Option<String>,
    /// Where a title is held.
    pub at: Option<String>,
    pub at_iri: Option<String>,
    pub status: Status,
    pub disputed: bool,
    pub confidence: f32,
    /// The most confident first. That of an implied fact has the relation that implies it.
    pub evidence: Vec<Evidence>,
    /// The document of each piece of evidence.
    pub documents: Vec<DocumentNumber>,
}

impl FactRecord {
    /// The most confident evidence that has the fact's own status.
    pub fn best(&self) -> Option<&Evidence> {
        self.evidence.iter().find(|record| record.status == self.status)
    }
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
        let mut found: Vec<(f32, Term, Properties)> = Vec::new();
        for node in nodes {
            let properties = reader.read(&node)?;
            if predicate.is_none() || properties.get(rdf::PREDICATE) == predicate.as_ref() {
                found.push((properties.value(v::CONFIDENCE)?, node, properties));
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| lexical(&a.1).cmp(lexical(&b.1))));
        let dead = filter.as_of.map(|day| reader.dead_before(day)).transpose()?.unwrap_or_default();
        let held = |fact: &FactRecord, day: Date| {
            let ends = [&fact.subject_iri, &fact.object_iri];
            let outlived = ends.into_iter().flatten().any(|iri| dead.contains(iri));
            schema.position(&fact.relation).map(|r| &schema.relations[r]).is_some_and(|relation| {
                (!outlived || outlasts_death(relation)) && held_on(day, &fact.evidence, relation)
            })
        };
        // Reading a fact's evidence is most of the work.
        let mut facts: Vec<FactRecord> = found
            .into_iter()
            .map(|(_, node, properties)| reader.fact(&node, &properties))
            .filter(|fact| {
                fact.as_ref().ok().zip(filter.as_of).is_none_or(|(fact, day)| held(fact, day))
            })
            .take(filter.most.unwrap_or(usize::MAX))
            .collect::<Result<_>>()?;
        facts.sort_by(|a, b| {
            (&a.subject, &a.relation, &a.object, &a.iri).cmp(&(
                &b.subject,
                &b.relation,
                &b.object,
                &b.iri,
            ))
        });
        Ok(facts)
    }
}

fn relation_name(predicate: &Term) -> String {
    lexical(predicate).strip_prefix(v::REL).unwrap_or(ALIAS_OF).into()
}

impl Reader<'_> {
    /// The IRIs of the people whose every reported death is before `day`.
    fn dead_before(&self, day: Date) -> Result<HashSet<String>> {
        let deaths = self.having(v::iri(v::REL, DIED_ON).as_ref(), None)?;
        let people = |before: bool| -> HashSet<String> {
            let fits =
                |date: &Term| lexical(date).parse().is_ok_and(|date| day.is_after(date)) == before;
            let own = deaths.iter().filter(|quad| fits(&quad.object));
            own.map(|quad| lexical(&quad.subject.clone().into()).into()).collect()
        };
        Ok(&people(true) - &people(false))
    }

    pub fn fact(&mut self, node: &Term, fact: &Properties) -> Result<FactRecord> {
        let relation = relation_name(fact.term(rdf::PREDICATE)?);
        let mut ends = [fact.term(rdf::SUBJECT)?, fact.term(rdf::OBJECT)?];
        ends.rotate_left(usize::from(relation == ALIAS_OF));
        let iri = |end: &Term| end.is_named_node().then(|| lexical(end).into());
        let mut cited: Vec<_> =
            fact.all(v::EVIDENCE).map(|node| self.evidence(node)).collect::<Result<_>>()?;
        cited.sort_by(|(a, _), (b, _)| {
            b.confidence
                .total_cmp(&a.confidence)
                .then_with(|| (&a.doc, a.subject.start).cmp(&(&b.doc, b.subject.start)))
        });
        let (evidence, documents) = cited.into_iter().unzip();
        Ok(FactRecord {
            iri: lexical(node).into(),
            subject: self.name(ends[0])?,
            relation,
            object: self.name(ends[1])?,
            subject_iri: iri(ends[0]),
            object_iri: iri(ends[1]),
            at: fact.get(v::AT).map(|node| self.name(node)).transpose()?,
            at_iri: fact.get(v::AT).and_then(iri),
            status: fact.status()?,
            disputed: fact.get(v::DISPUTED).is_some(),
            confidence: fact.value(v::CONFIDENCE)?,
            evidence,
            documents,
        })
    }

    fn evidence(&mut self, node: &Term) -> Result<(Evidence, DocumentNumber)> {
        let evidence = self.read(node)?;
        let number =
            lexical(evidence.term(v::DERIVED_FROM)?).trim_start_matches(v::DOCUMENTS).parse();
        let document = self.read_shared(evidence.term(v::DERIVED_FROM)?)?;
        let relation = relation_name(evidence.term(v::RELATION)?);
        let (mut subject, object) =
            (self.participant(&evidence, &v::ENDS[0])?, self.participant(&evidence, &v::ENDS[1])?);
        if relation == ALIAS_OF {
            subject.kind = object.kind;
        }
        let record = Evidence {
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
        };
        Ok((record, DocumentNumber(number.map_err(damaged)?)))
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
