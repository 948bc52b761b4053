//! Looks up nodes of the graph, without the cost of planning a query.

use std::collections::HashMap;
use std::rc::Rc;
use std::str::FromStr;

use factloom_core::{MentionType, Status};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{GraphNameRef, NamedNodeRef, Quad, Term, TermRef};
use oxigraph::store::Store;

use super::vocabulary as v;
use crate::error::{Result, damaged};

/// All that the graph says about one node.
pub(super) struct Properties(Vec<Quad>);

impl Properties {
    pub fn all(&self, property: NamedNodeRef) -> impl Iterator<Item = &Term> {
        self.0.iter().filter(move |quad| quad.predicate == property).map(|quad| &quad.object)
    }

    pub fn get(&self, property: NamedNodeRef) -> Option<&Term> {
        self.0.iter().find(|quad| quad.predicate == property).map(|quad| &quad.object)
    }

    pub fn term(&self, property: NamedNodeRef) -> Result<&Term> {
        self.get(property)
            .ok_or_else(|| damaged(format!("a node of the graph lacks its {property}")))
    }

    pub fn value<T: FromStr>(&self, property: NamedNodeRef) -> Result<T> {
        lexical(self.term(property)?)
            .parse()
            .map_err(|_| damaged(format!("the graph has a wrong {property}")))
    }

    pub fn kind(&self) -> Option<MentionType> {
        MentionType::named(lexical(self.get(rdf::TYPE)?).strip_prefix(v::FL)?).ok()
    }

    pub fn status(&self) -> Result<Status> {
        Status::from_name(lexical(self.term(v::STATUS)?))
            .ok_or_else(|| damaged("the graph has an unknown status"))
    }
}

pub(super) fn lexical(term: &Term) -> &str {
    match term.as_ref() {
        TermRef::Literal(literal) => literal.value(),
        TermRef::NamedNode(node) => node.as_str(),
        _ => "",
    }
}

pub(super) struct Reader<'a> {
    store: &'a Store,
    /// Entities and documents, which many facts have in common.
    shared: HashMap<Term, Rc<Properties>>,
}

impl<'a> Reader<'a> {
    pub fn new(store: &'a Store) -> Reader<'a> {
        Reader { store, shared: HashMap::new() }
    }

    pub fn having(&self, property: NamedNodeRef, value: Option<&Term>) -> Result<Vec<Quad>> {
        let quads = self.store.quads_for_pattern(
            None,
            Some(property),
            value.map(Term::as_ref),
            Some(GraphNameRef::DefaultGraph),
        );
        Ok(quads.collect::<Result<_, _>>()?)
    }

    pub fn holders(&self, property: NamedNodeRef, value: Option<&Term>) -> Result<Vec<Term>> {
        Ok(self.having(property, value)?.into_iter().map(|quad| quad.subject.into()).collect())
    }

    pub fn read(&self, node: &Term) -> Result<Properties> {
        let Term::NamedNode(node) = node else { return Ok(Properties(Vec::new())) };
        let quads = self.store.quads_for_pattern(
            Some(node.into()),
            None,
            None,
            Some(GraphNameRef::DefaultGraph),
        );
        Ok(Properties(quads.collect::<Result<_, _>>()?))
    }

    pub fn read_shared(&mut self, node: &Term) -> Result<Rc<Properties>> {
        if !self.shared.contains_key(node) {
            self.shared.insert(node.clone(), Rc::new(self.read(node)?));
        }
        Ok(self.shared[node].clone())
    }

    pub fn name(&mut self, node: &Term) -> Result<String> {
        Ok(lexical(self.read_shared(node)?.get(rdfs::LABEL).unwrap_or(node)).into())
    }
}
