//! Reads facts and their evidence back from the graph.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::str::FromStr;

use factloom_core::{ALIAS_OF, Evidence, MentionType, Participant, Status, names};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{GraphNameRef, NamedNodeRef, Quad, Term, TermRef};
use oxigraph::store::Store;

use super::GraphStore;
use super::vocabulary as v;
use crate::error::{Result, damaged};

#[derive(Clone, Debug, Default)]
pub struct FactFilter {
    /// Any name of the subject or the object, in any letter case.
    pub about: Option<String>,
    pub relation: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FactRecord {
    pub subject: String,
    pub relation: String,
    pub object: String,
    pub status: Status,
    pub confidence: f32,
    /// The most confident first. That of an implied fact has the relation that implies it.
    pub evidence: Vec<Evidence>,
}

impl GraphStore {
    /// In order of subject, relation and object.
    pub fn facts(&self, filter: &FactFilter) -> Result<Vec<FactRecord>> {
        let mut reader = Reader { store: &self.0, shared: HashMap::new() };
        let predicate = filter.relation.as_ref().map(|name| {
            if name == ALIAS_OF { v::ALT_LABEL.into() } else { Term::from(v::iri(v::REL, name)) }
        });
        let mut nodes = HashSet::new();
        match &filter.about {
            Some(name) => {
                for entity in reader.entities_called(name)? {
                    nodes.extend(reader.holders(rdf::SUBJECT, Some(&entity))?);
                    nodes.extend(reader.holders(rdf::OBJECT, Some(&entity))?);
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

/// All that the graph says about one node.
struct Properties(Vec<Quad>);

impl Properties {
    fn all(&self, property: NamedNodeRef) -> impl Iterator<Item = &Term> {
        self.0.iter().filter(move |quad| quad.predicate == property).map(|quad| &quad.object)
    }

    fn get(&self, property: NamedNodeRef) -> Option<&Term> {
        self.0.iter().find(|quad| quad.predicate == property).map(|quad| &quad.object)
    }

    fn term(&self, property: NamedNodeRef) -> Result<&Term> {
        self.get(property)
            .ok_or_else(|| damaged(format!("a node of the graph lacks its {property}")))
    }

    fn value<T: FromStr>(&self, property: NamedNodeRef) -> Result<T> {
        lexical(self.term(property)?)
            .parse()
            .map_err(|_| damaged(format!("the graph has a wrong {property}")))
    }

    fn status(&self) -> Result<Status> {
        Status::from_name(lexical(self.term(v::STATUS)?))
            .ok_or_else(|| damaged("the graph has an unknown status"))
    }
}

fn lexical(term: &Term) -> &str {
    match term.as_ref() {
        TermRef::Literal(literal) => literal.value(),
        TermRef::NamedNode(node) => node.as_str(),
        _ => "",
    }
}

fn relation_name(predicate: &Term) -> String {
    lexical(predicate).strip_prefix(v::REL).unwrap_or(ALIAS_OF).into()
}

struct Reader<'a> {
    store: &'a Store,
    /// Entities and documents, which many facts have in common.
    shared: HashMap<Term, Rc<Properties>>,
}

impl Reader<'_> {
    fn having(&self, property: NamedNodeRef, value: Option<&Term>) -> Result<Vec<Quad>> {
        let quads = self.store.quads_for_pattern(
            None,
            Some(property),
            value.map(Term::as_ref),
            Some(GraphNameRef::DefaultGraph),
        );
        Ok(quads.collect::<Result<_, _>>()?)
    }

    fn holders(&self, property: NamedNodeRef, value: Option<&Term>) -> Result<Vec<Term>> {
        Ok(self.having(property, value)?.into_iter().map(|quad| quad.subject.into()).collect())
    }

    fn entities_called(&self, name: &str) -> Result<HashSet<Term>> {
        let keys =
            [name, names::country(name).map_or(name, |country| country.name)].map(names::key);
        let labels = [self.having(rdfs::LABEL, None)?, self.having(v::ALT_LABEL, None)?]
            .into_iter()
            .flatten();
        Ok(labels
            .filter(|quad| keys.contains(&names::key(lexical(&quad.object))))
            .map(|quad| quad.subject.into())
            .collect())
    }

    fn read(&self, node: &Term) -> Result<Properties> {
        let Term::NamedNode(node) = node else { return Ok(Properties(Vec::new())) };
        let quads = self.store.quads_for_pattern(
            Some(node.into()),
            None,
            None,
            Some(GraphNameRef::DefaultGraph),
        );
        Ok(Properties(quads.collect::<Result<_, _>>()?))
    }

    fn read_shared(&mut self, node: &Term) -> Result<Rc<Properties>> {
        if !self.shared.contains_key(node) {
            self.shared.insert(node.clone(), Rc::new(self.read(node)?));
        }
        Ok(self.shared[node].clone())
    }

    fn name(&mut self, node: &Term) -> Result<String> {
        Ok(lexical(self.read_shared(node)?.get(rdfs::LABEL).unwrap_or(node)).into())
    }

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
            status: fact.status()?,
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
            title: document.value(v::TITLE).ok(),
            date: document.value(v::DATE).ok(),
            url: document.value(v::URL).ok(),
        })
    }

    fn participant(&mut self, evidence: &Properties, terms: &v::End) -> Result<Participant> {
        let (node, text) = (evidence.term(terms.node)?, evidence.value::<String>(terms.text)?);
        let class = self
            .read_shared(node)?
            .get(rdf::TYPE)
            .and_then(|class| MentionType::named(lexical(class).strip_prefix(v::FL)?).ok());
        let kind = match class {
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
