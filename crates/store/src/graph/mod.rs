//! The Oxigraph store. Each commit writes a new generation, which never changes afterwards:
//! Oxigraph cannot be read beside a writer, and never forgets a string.

mod entities;
mod facts;
mod quads;
mod reader;
mod vocabulary;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use factloom_core::graph::Graph;
use factloom_core::{Document, DocumentNumber, Schema};
use oxigraph::model::vocab::{rdf, rdfs};
use oxigraph::sparql::{QueryResults, SparqlEvaluator};
use oxigraph::store::Store;

pub use self::entities::EntityRecord;
pub use self::facts::{FactFilter, FactRecord};
pub use self::vocabulary::PREFIXES;
use crate::error::{At, Error, REBUILD, Result, damaged};

/// The file in a generation on which its readers hold a shared lock.
pub(crate) const READERS: &str = "readers.lock";

/// RocksDB can crash on a file that a bad copy has cut short, so the sizes are checked first.
const INVENTORY: &str = "inventory.txt";

/// Oxigraph's parser and planner recurse, so a query without limits could overflow the stack.
const QUERY_BYTES: usize = 100_000;
const QUERY_NESTING: usize = 40;

pub(crate) fn folder(knowledge_base: &Path, generation: u64) -> PathBuf {
    knowledge_base.join(format!("graph-{generation}"))
}

pub(crate) fn write(
    folder: &Path,
    graph: &Graph,
    documents: &[(DocumentNumber, Document)],
    schema: &Schema,
) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).at(folder)?;
    }
    fs::create_dir(folder).and_then(|()| File::create(folder.join(READERS))).at(folder)?;
    let store = Store::open(folder)?;
    let mut loader = store.bulk_loader().with_max_memory_size_in_megabytes(400);
    loader.load_quads(quads::all(graph, documents, schema))?;
    loader.commit()?;
    store.flush()?;
    drop(store);
    fs::write(folder.join(INVENTORY), inventory(folder).at(folder)?).at(folder)
}

/// The names and sizes of the files that hold the data.
fn inventory(folder: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if name.ends_with(".sst") || name.starts_with("MANIFEST") {
            lines.push(format!("{name} {}\n", entry.path().metadata()?.len()));
        }
    }
    lines.sort();
    Ok(lines.concat())
}

/// Deletes `path` if it is a generation with no reader. What stays is tried again at the next commit.
pub(crate) fn delete_if_unread(path: &Path) {
    let generation = path
        .file_name()
        .and_then(|name| name.to_str()?.strip_prefix("graph-")?.parse::<u64>().ok());
    if let Ok(readers) = File::open(path.join(READERS))
        && generation.is_some()
        && readers.try_lock().is_ok()
    {
        fs::remove_dir_all(path).ok();
    }
}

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
    pub(crate) fn open(folder: &Path) -> Result<GraphStore> {
        if fs::read_to_string(folder.join(INVENTORY)).ok() != inventory(folder).ok() {
            return Err(damaged(format!(
                "files of {} are missing or cut short; {REBUILD}",
                folder.display()
            )));
        }
        Ok(GraphStore(Store::open_read_only(folder)?))
    }

    /// Compares Oxigraph's indexes with each other, and counts the entities and the facts.
    pub(crate) fn verify(&self) -> Result<(usize, usize)> {
        self.0.validate()?;
        let count =
            |property| Ok::<_, Error>(reader::Reader::new(&self.0).having(property, None)?.len());
        Ok((count(rdfs::LABEL)?, count(rdf::PREDICATE)?))
    }

    /// Runs a SPARQL 1.1 query, with [`PREFIXES`] declared.
    pub fn query(&self, sparql: &str) -> Result<QueryResults<'static>> {
        if sparql.len() > QUERY_BYTES {
            return Err(Error::QueryLimit(format!("long; the limit is {QUERY_BYTES} bytes")));
        }
        let depths = sparql.bytes().scan(0usize, |depth, byte| {
            *depth = (*depth + usize::from(b"({[".contains(&byte)))
                .saturating_sub(usize::from(b")}]".contains(&byte)));
            Some(*depth)
        });
        if depths.max() > Some(QUERY_NESTING) {
            return Err(Error::QueryLimit(format!(
                "deep; brackets may nest {QUERY_NESTING} times"
            )));
        }
        let evaluator =
            PREFIXES.iter().try_fold(SparqlEvaluator::new(), |evaluator, &(name, iri)| {
                evaluator.with_prefix(name, iri)
            });
        let query = evaluator
            .expect("the prefixes are valid")
            .parse_query(sparql)
            .map_err(|error| Error::Syntax(pointed(&error.to_string(), sparql)))?;
        query.on_store(&self.0).execute().map_err(Error::Query)
    }
}
