//! The IRIs of the graph. docs/graph.md says what each one means.

use oxigraph::model::{NamedNode, NamedNodeRef, Quad};

pub(super) const REL: &str = "urn:factloom:rel:";
pub(super) const FL: &str = "urn:factloom:core:";
pub(super) const META: &str = "urn:factloom:meta:";
pub(super) const DOCUMENTS: &str = "urn:factloom:document:";
pub(super) const FACTS: &str = "urn:factloom:fact:";
pub(super) const SCHEMA: &str = "https://schema.org/";

/// The prefixes that every query has without declaring them.
pub const PREFIXES: [(&str, &str); 11] = [
    ("rel", REL),
    ("fl", FL),
    ("meta", META),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
    ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ("skos", "http://www.w3.org/2004/02/skos/core#"),
    ("owl", "http://www.w3.org/2002/07/owl#"),
    ("prov", "http://www.w3.org/ns/prov#"),
    ("schema", SCHEMA),
    ("dct", "http://purl.org/dc/terms/"),
];

macro_rules! terms {
    ($base:literal: $($name:ident = $local:literal),*) => {
        $(pub(super) const $name: NamedNodeRef<'static> = NamedNodeRef::new_unchecked(concat!($base, $local));)*
    };
}

terms!("urn:factloom:core:": STATUS = "status", CONFIDENCE = "confidence", DISPUTED = "disputed",
    EVIDENCE = "evidence", SENTENCE = "sentence", RELATION = "relation", DOCUMENT = "Document", FILE = "file",
    SOURCES = "sources", START = "start", END = "end", AT = "at",
    HELD_AT = "heldAt", HELD_AT_TEXT = "heldAtText", HELD_AT_START = "heldAtStart", HELD_AT_END = "heldAtEnd",
    SUBJECT = "subject", SUBJECT_TEXT = "subjectText", SUBJECT_START = "subjectStart", SUBJECT_END = "subjectEnd",
    OBJECT = "object", OBJECT_TEXT = "objectText", OBJECT_START = "objectStart", OBJECT_END = "objectEnd");
terms!("http://www.w3.org/2004/02/skos/core#": ALT_LABEL = "altLabel");
terms!("http://www.w3.org/2002/07/owl#": EQUIVALENT_PROPERTY = "equivalentProperty", SAME_AS = "sameAs");
terms!("http://www.w3.org/ns/prov#": DERIVED_FROM = "wasDerivedFrom");
terms!("http://purl.org/dc/terms/": IDENTIFIER = "identifier", TITLE = "title", DATE = "date");
terms!("https://schema.org/": URL = "url");

/// The terms that describe one end of a piece of evidence.
pub(super) struct End {
    pub node: NamedNodeRef<'static>,
    pub text: NamedNodeRef<'static>,
    pub start: NamedNodeRef<'static>,
    pub end: NamedNodeRef<'static>,
}

/// The subject, the object, and where a title is held.
pub(super) const ENDS: [End; 3] = [
    End { node: SUBJECT, text: SUBJECT_TEXT, start: SUBJECT_START, end: SUBJECT_END },
    End { node: OBJECT, text: OBJECT_TEXT, start: OBJECT_START, end: OBJECT_END },
    End { node: HELD_AT, text: HELD_AT_TEXT, start: HELD_AT_START, end: HELD_AT_END },
];

/// Whether a quad quotes an article: a sentence, or a key that the user gave, such as a summary.
pub fn has_text(quad: &Quad) -> bool {
    quad.predicate == SENTENCE || quad.predicate.as_str().starts_with(META)
}

pub(super) fn iri(base: &str, local: impl std::fmt::Display) -> NamedNode {
    NamedNode::new_unchecked(format!("{base}{local}"))
}

/// `fl:Person` for `person`.
pub(super) fn class(kind: factloom_core::MentionType) -> NamedNode {
    let (first, rest) = kind.name().split_at(1);
    iri(FL, first.to_uppercase() + rest)
}
