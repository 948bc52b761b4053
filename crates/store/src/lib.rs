//! A knowledge base on disk: LanceDB tables and an Oxigraph graph behind one commit.
//!
//! The tables are the truth, and the graph is derived from them. A manifest names the version of
//! each table and the generation of the graph; replacing it is the commit.

mod backup;
mod check;
mod error;
mod files;
mod graph;
mod log;
mod manifest;
mod shard;
mod snapshot;
mod tables;
mod writer;

pub use backup::restore;
pub use error::Error;
pub use graph::{EntityRecord, FactFilter, FactRecord, GraphStore, PREFIXES, Query, has_text};
pub use log::{Change, FactChange, Log, Since, Standing};
pub use manifest::{Counts, Removed, Stage, State, is_knowledge_base};
pub use oxigraph;
pub use shard::{Encoder, SHARD_EXTENSION, ShardWriter, read_shard};
pub use snapshot::Snapshot;
pub use tables::{Findings, Listing, Stamp, Stamps, StoredDocument, StoredPair, Tables};
pub use writer::Writer;

/// Tests can make the process die here. In other builds this is nothing.
fn crash_point(_step: &str) {
    fail::fail_point!(_step, |_| std::process::exit(137));
}
