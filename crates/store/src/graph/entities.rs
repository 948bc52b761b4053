//! Reads entities back from the graph.

use std::collections::{HashMap, HashSet};

use factloom_core::{MentionType, names};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::model::{NamedNode, NamedNodeRef, Term};
use serde::Serialize;

use super::GraphStore;
use super::reader::{Reader, lexical};
use super::vocabulary as v;
use crate::error::Result;

/// What an entity can be in a fact.
const ROLES: [NamedNodeRef; 3] = [rdf::SUBJECT, rdf::OBJECT, v::AT];
/// For so many entities, one pass over all facts is quicker than looking up each one's.
const SCANNED: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EntityRecord {
    pub iri: String,
    #[serde(rename = "type")]
    pub kind: MentionType,
    pub label: String,
    pub aliases: Vec<String>,
    /// Its other IRIs.
    pub same_as: Vec<String>,
    /// How many facts it is in.
    pub facts: usize,
}

impl GraphStore {
    /// Those with this name or IRI, or else all; the one with the most facts first.
    pub fn entities(&self, name: Option<&str>) -> Result<Vec<EntityRecord>> {
        let reader = Reader::new(&self.0);
        let nodes = match name {
            Some(name) => reader.entities_called(name)?,
            None => reader.holders(rdfs::LABEL, None)?.into_iter().collect(),
        };
        reader.entities(nodes, usize::MAX)
    }

    /// Of those with a name in which a word starts with `words`, the `most` with the most facts.
    pub fn entities_like(&self, words: &str, most: usize) -> Result<Vec<EntityRecord>> {
        let (reader, wanted) = (Reader::new(&self.0), format!("-{}", names::key(words)));
        reader.entities(reader.labelled(|key| format!("-{key}").contains(&wanted))?, most)
    }
}

impl Reader<'_> {
    fn entities(&self, nodes: HashSet<Term>, most: usize) -> Result<Vec<EntityRecord>> {
        let mut counted = Vec::from_iter(self.count_facts(nodes)?);
        counted.sort_by(|a, b| (b.1, lexical(&a.0)).cmp(&(a.1, lexical(&b.0))));
        let mut records = Vec::new();
        for (node, facts) in counted.into_iter().take(most) {
            let own = self.read(&node)?;
            let all = |property| {
                let mut texts: Vec<String> =
                    own.all(property).map(|term| lexical(term).into()).collect();
                texts.sort();
                texts
            };
            records.push(EntityRecord {
                iri: lexical(&node).into(),
                kind: own.kind().unwrap_or_default(),
                label: own.value(rdfs::LABEL)?,
                aliases: all(v::ALT_LABEL),
                same_as: all(v::SAME_AS),
                facts,
            });
        }
        Ok(records)
    }

    fn count_facts(&self, nodes: HashSet<Term>) -> Result<HashMap<Term, usize>> {
        if nodes.len() < SCANNED {
            return nodes
                .into_iter()
                .map(|node| self.facts_about(&node).map(|all| (node, all.len())))
                .collect();
        }
        let mut counts: HashMap<Term, usize> = nodes.into_iter().map(|node| (node, 0)).collect();
        for property in ROLES {
            for quad in self.having(property, None)? {
                counts.entry(quad.object).and_modify(|count| *count += 1);
            }
        }
        Ok(counts)
    }

    /// The entities with this name, in any letter case, or with this IRI, now or earlier.
    pub fn entities_called(&self, name: &str) -> Result<HashSet<Term>> {
        if let Ok(iri) = NamedNode::new(name.trim().trim_matches(['<', '>'])).map(Term::from) {
            let own = self.read(&iri)?;
            if let Some(found) = own.get(rdfs::LABEL).map(|_| &iri).or(own.get(v::SAME_AS)) {
                return Ok([found.clone()].into());
            }
        }
        let keys = [names::key(name), names::usual_key(name)];
        self.labelled(|key| keys.iter().any(|wanted| wanted == key))
    }

    /// The entities that have a name whose key `fits`.
    fn labelled(&self, fits: impl Fn(&str) -> bool) -> Result<HashSet<Term>> {
        let labels = [self.having(rdfs::LABEL, None)?, self.having(v::ALT_LABEL, None)?];
        let fitting =
            labels.into_iter().flatten().filter(|quad| fits(&names::key(lexical(&quad.object))));
        Ok(fitting.map(|quad| quad.subject.into()).collect())
    }

    /// The facts that have an entity as their subject or object, or as the place of their title.
    pub fn facts_about(&self, entity: &Term) -> Result<Vec<Term>> {
        let found = ROLES.map(|property| self.holders(property, Some(entity)));
        Ok(found.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
