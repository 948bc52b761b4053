//! Entities, facts, evidence and documents as RDF.

use std::path::Path;

use factloom_core::graph::{Entity, Fact, Graph, Node, Statement, Triple};
use factloom_core::{ALIAS_OF, Date, Document, DocumentNumber, Relation, Schema, Status};
use oxigraph::model::vocab::{rdf, rdfs, xsd};
use oxigraph::model::{GraphName, Literal, NamedNode, Quad, Term};
use rayon::prelude::*;
use serde_json::Value;

use super::vocabulary::{self as v, iri};

/// How many parts are made at once, which bounds the memory for their quads.
const PARTS_AT_ONCE: usize = 2048;

/// A graph's quads, which are made as they are needed.
pub(crate) struct Quads<'a> {
    parts: Vec<Part<'a>>,
    graph: &'a Graph,
    schema: &'a Schema,
}

enum Part<'a> {
    Relation(&'a Relation),
    Document(DocumentNumber, &'a Document),
    Entity(&'a str, &'a Entity),
    Fact(&'a Triple, &'a Fact),
    Evidence(&'a Statement),
}

impl<'a> Quads<'a> {
    pub fn new(
        graph: &'a Graph,
        documents: &'a [(DocumentNumber, Document)],
        schema: &'a Schema,
    ) -> Quads<'a> {
        let mut parts: Vec<Part> = schema.relations.iter().map(Part::Relation).collect();
        parts.extend(documents.iter().map(|(number, own)| Part::Document(*number, own)));
        parts.extend(graph.entities.iter().map(|(name, own)| Part::Entity(name, own)));
        parts.extend(graph.facts.iter().map(|(triple, own)| Part::Fact(triple, own)));
        parts.extend(graph.statements.iter().map(Part::Evidence));
        Quads { parts, graph, schema }
    }

    /// What `each` makes of every part's quads, on all cores.
    pub fn map<R: Send>(
        &self,
        each: impl Fn(Vec<Quad>) -> Vec<R> + Sync,
    ) -> impl Iterator<Item = R> {
        self.parts.chunks(PARTS_AT_ONCE).flat_map(move |parts| {
            parts.par_iter().flat_map_iter(|part| each(self.of(part))).collect::<Vec<_>>()
        })
    }

    fn of(&self, part: &Part) -> Vec<Quad> {
        match *part {
            Part::Relation(own) => relation(own),
            Part::Document(number, own) => document(number, own),
            Part::Entity(name, own) => entity(name, own),
            Part::Fact(triple, own) => fact(triple, own, self.graph, self.schema),
            Part::Evidence(own) => evidence(own),
        }
    }
}

/// The quads about one node.
struct About {
    node: NamedNode,
    quads: Vec<Quad>,
}

impl About {
    fn new(node: NamedNode) -> About {
        About { node, quads: Vec::new() }
    }

    fn add(&mut self, property: impl Into<NamedNode>, value: impl Into<Term>) -> &mut About {
        self.add_each(property, [value])
    }

    fn add_each(
        &mut self,
        property: impl Into<NamedNode>,
        values: impl IntoIterator<Item = impl Into<Term>>,
    ) -> &mut About {
        let property = property.into();
        let quad =
            |value| Quad::new(self.node.clone(), property.clone(), value, GraphName::DefaultGraph);
        self.quads.extend(values.into_iter().map(Into::<Term>::into).map(quad));
        self
    }
}

fn relation(relation: &Relation) -> Vec<Quad> {
    let mut about = About::new(iri(v::REL, &relation.name));
    about
        .add(rdf::TYPE, rdf::PROPERTY)
        .add_each(rdfs::COMMENT, relation.description.iter().map(text));
    about.add_each(
        v::EQUIVALENT_PROPERTY,
        relation.schema_org.iter().map(|name| iri(v::SCHEMA, name)),
    );
    about.add_each(
        v::EQUIVALENT_PROPERTY,
        relation.wikidata.iter().map(|name| iri("http://www.wikidata.org/prop/direct/", name)),
    );
    about.quads
}

fn document(number: DocumentNumber, document: &Document) -> Vec<Quad> {
    let mut about = About::new(document_iri(number));
    about.add(rdf::TYPE, v::DOCUMENT).add(v::IDENTIFIER, text(&document.id));
    // The folders above it say more about the user's machine than about the document.
    about.add_each(
        v::FILE,
        Path::new(&document.source).file_name().map(|name| text(name.to_string_lossy())),
    );
    about
        .add_each(v::TITLE, document.title.iter().map(text))
        .add_each(v::DATE, document.date.map(date));
    about.add_each(v::URL, document.url.iter().map(text));
    for (key, value) in &document.metadata {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        let key: String = key
            .bytes()
            .map(|byte| if plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") })
            .collect();
        let value = match value {
            Value::String(words) => text(words),
            Value::Bool(truth) => Literal::from(*truth),
            Value::Number(number) if number.is_f64() => {
                Literal::new_typed_literal(number.to_string(), xsd::DOUBLE)
            }
            whole => Literal::new_typed_literal(whole.to_string(), xsd::INTEGER),
        };
        about.add(iri(v::META, key), value);
    }
    about.quads
}

fn entity(name: &str, entity: &Entity) -> Vec<Quad> {
    let mut about = About::new(iri(name, ""));
    about.add(rdf::TYPE, v::class(entity.kind)).add(rdfs::LABEL, text(&entity.label));
    about.add_each(v::ALT_LABEL, entity.aliases.iter().map(text));
    for other in entity.same_as.iter().map(|other| iri(other, "")) {
        about.add(v::SAME_AS, other.clone());
        about.quads.push(Quad::new(other, v::SAME_AS, iri(name, ""), GraphName::DefaultGraph));
    }
    about.quads
}

fn fact(triple: &Triple, fact: &Fact, graph: &Graph, schema: &Schema) -> Vec<Quad> {
    let (subject, predicate, object) = match triple.relation.as_str() {
        ALIAS_OF => (&triple.object, v::ALT_LABEL.into(), &triple.subject),
        relation => (&triple.subject, iri(v::REL, relation), &triple.object),
    };
    let mut about = About::new(iri(v::FACTS, triple.id()));
    about.add(rdf::TYPE, rdf::STATEMENT).add(rdf::SUBJECT, term(subject));
    about.add(rdf::PREDICATE, predicate.clone()).add(rdf::OBJECT, term(object));
    about.add(v::STATUS, text(fact.status.name())).add(v::CONFIDENCE, decimal(fact.confidence));
    about
        .add(v::SOURCES, Literal::from(fact.sources as u32))
        .add_each(v::AT, triple.at.iter().map(term));
    about.add_each(v::DISPUTED, fact.disputed.then(|| Literal::from(true)));
    about.add_each(
        v::EVIDENCE,
        fact.statements.iter().map(|&at| evidence_iri(&graph.statements[at])),
    );
    // "Monday" in an undated article names no day, so it is no value for a query to compare.
    let settled = triple.relation == ALIAS_OF || !matches!(object, Node::Text(_));
    let symmetric =
        schema.position(&triple.relation).is_some_and(|r| schema.relations[r].symmetric);
    for (from, to) in [(subject, object)].into_iter().chain(symmetric.then_some((object, subject)))
    {
        if let Node::Entity(from) = from
            && fact.status == Status::Asserted
            && settled
        {
            about.quads.push(Quad::new(
                iri(from, ""),
                predicate.clone(),
                term(to),
                GraphName::DefaultGraph,
            ));
        }
    }
    about.quads
}

fn evidence(statement: &Statement) -> Vec<Quad> {
    let (record, triple) = (&statement.record, &statement.triple);
    let mut about = About::new(evidence_iri(statement));
    about.add(v::RELATION, iri(v::REL, &record.relation)).add(v::SENTENCE, text(&*record.sentence));
    about.add(v::STATUS, text(record.status.name())).add(v::CONFIDENCE, decimal(record.confidence));
    about.add(v::DERIVED_FROM, document_iri(record.document));
    about.add_each(v::START, record.start.map(date)).add_each(v::END, record.end.map(date));
    let ends = [(&record.subject, &triple.subject), (&record.object, &triple.object)];
    for (terms, (end, node)) in
        v::ENDS.iter().zip(ends.into_iter().chain(record.at.as_deref().zip(triple.at.as_ref())))
    {
        about.add(terms.node, term(node)).add(terms.text, text(&*end.text));
        about.add(terms.start, Literal::from(end.start)).add(terms.end, Literal::from(end.end));
    }
    about.quads
}

fn document_iri(number: DocumentNumber) -> NamedNode {
    iri(v::DOCUMENTS, number.0)
}

fn evidence_iri(Statement { record, .. }: &Statement) -> NamedNode {
    let [subject, object] =
        [&record.subject, &record.object].map(|end| format!("{}-{}", end.start, end.end));
    iri(
        "urn:factloom:evidence:",
        format_args!("{}:{subject}:{}:{object}", record.document.0, record.relation),
    )
}

fn term(node: &Node) -> Term {
    match node {
        Node::Entity(name) => iri(name, "").into(),
        Node::Date(day) => date(*day).into(),
        Node::Text(words) => text(words.as_str()).into(),
    }
}

fn text(words: impl Into<String>) -> Literal {
    Literal::new_simple_literal(words)
}

fn decimal(value: f32) -> Literal {
    Literal::new_typed_literal(format!("{value:.3}"), xsd::DECIMAL)
}

fn date(date: Date) -> Literal {
    let datatype = match (date.month, date.day) {
        (None, _) => xsd::G_YEAR,
        (_, None) => xsd::G_YEAR_MONTH,
        _ => xsd::DATE,
    };
    Literal::new_typed_literal(date.to_string(), datatype)
}
