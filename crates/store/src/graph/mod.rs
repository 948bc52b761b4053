//! The Oxigraph store: how it is written, and how it is read.

mod entities;
mod facts;
pub(crate) mod generation;
mod paths;
pub(crate) mod quads;
mod reader;
mod vocabulary;

use std::path::Path;
use std::sync::LazyLock;

use oxigraph::model::Quad;
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::sparql::{PreparedSparqlQuery, QueryResults, SparqlEvaluator};
use oxigraph::store::Store;
use regex::Regex;

pub use self::entities::EntityRecord;
pub use self::facts::{FactFilter, FactRecord};
pub use self::vocabulary::{PREFIXES, has_text};
use crate::error::{Error, Result};

/// Oxigraph's parser and planner recurse, so a query without limits could overflow the stack.
const QUERY_BYTES: usize = 100_000;
const QUERY_NESTING: usize = 40;

/// The parser lists every character that could have come next. The query's line says more.
fn pointed(message: &str, sparql: &str) -> String {
    let placed = || {
        let (place, expected) = message.strip_prefix("error at ")?.split_once(": ")?;
        let (line, column) = place.split_once(':')?;
        let text = sparql.split('\n').nth(line.parse::<usize>().ok()?.checked_sub(1)?)?;
        let cause = match expected {
            _ if expected.contains("Prefix not found") => "an undeclared prefix",
            short if short.len() < 120 && !short.contains('[') => short,
            _ => "this cannot come here",
        };
        Some(format!(
            "line {line}, column {column}: {cause}\n{text}\n{:>1$}",
            '^',
            column.parse::<u16>().ok()?.into()
        ))
    };
    placed().unwrap_or_else(|| message.into())
}

/// A graph that can only be read.
pub struct GraphStore(Store);

impl GraphStore {
    /// An empty one, if there is no `folder`.
    pub(crate) fn open(folder: Option<&Path>) -> Result<GraphStore> {
        Ok(GraphStore(folder.map_or_else(|| Ok(Store::new()?), generation::open)?))
    }

    pub fn quads(&self) -> impl Iterator<Item = Result<Quad>> + use<> {
        self.0.iter().map(|quad| Ok(quad?))
    }

    /// Compares Oxigraph's indexes with each other, and counts the entities and the facts.
    pub(crate) fn verify(&self) -> Result<(usize, usize)> {
        self.0.validate()?;
        let count =
            |property| Ok::<_, Error>(reader::Reader::new(&self.0).having(property, None)?.len());
        Ok((count(rdfs::LABEL)?, count(rdf::PREDICATE)?))
    }

    pub fn query(&self, query: Query) -> Result<QueryResults<'static>> {
        query.0.on_store(&self.0).execute().map_err(Error::Query)
    }
}

/// A SPARQL 1.1 query. It cannot change the graph or reach the network.
pub struct Query(pub PreparedSparqlQuery);

impl Query {
    /// [`PREFIXES`] are declared.
    pub fn parse(sparql: &str) -> Result<Query> {
        if sparql.len() > QUERY_BYTES {
            return Err(Error::QueryLimit(format!("long; the limit is {QUERY_BYTES} bytes")));
        }
        if nesting(sparql) > QUERY_NESTING {
            return Err(Error::QueryLimit(format!(
                "deep; brackets may nest {QUERY_NESTING} times"
            )));
        }
        let evaluator = PREFIXES
            .iter()
            .try_fold(SparqlEvaluator::new(), |own, &(name, iri)| own.with_prefix(name, iri));
        let query = evaluator.expect("the prefixes are valid").parse_query(sparql);
        query.map(Query).map_err(|error| Error::Syntax(pointed(&error.to_string(), sparql)))
    }
}

/// Brackets in strings, IRIs and comments do not count, as closing ones there could hide a depth.
fn nesting(sparql: &str) -> usize {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let long = r#""""(?:[^\\]|\\.)*?"""|'''(?:[^\\]|\\.)*?'''"#;
        let short = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;
        Regex::new(&format!(
            r#"(?s){long}|{short}|<[^<>"{{}}|^`\\\s]*>|#[^\r\n]*|\\.|[(){{}}\[\]]"#
        ))
        .expect("a valid pattern")
    });
    let depths = TOKEN.find_iter(sparql).scan(0usize, |depth, token| {
        match token.as_str() {
            "(" | "{" | "[" => *depth += 1,
            ")" | "}" | "]" => *depth = depth.saturating_sub(1),
            // It may be two comparisons, with an expression between them.
            iri if iri.starts_with('<') => {
                *depth += iri.matches('(').count().saturating_sub(iri.matches(')').count())
            }
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
