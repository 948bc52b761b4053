//! A knowledge base on disk: LanceDB tables and an Oxigraph graph behind one commit.
//!
//! The tables are the truth, and the graph is derived from them. A manifest names the version of
//! each table and the generation of the graph; replacing it is the commit.

mod check;
mod error;
mod graph;
mod manifest;
mod snapshot;
mod tables;
mod writer;

pub use error::Error;
pub use graph::{EntityRecord, FactFilter, FactRecord, GraphStore, PREFIXES};
pub use manifest::{Counts, Removed, State, is_knowledge_base};
pub use oxigraph;
pub use snapshot::Snapshot;
pub use tables::{Listing, StoredDocument, StoredPair, Tables};
pub use writer::Writer;
