//! Turns news into a knowledge graph, with the evidence for every fact.
//!
//! [`KnowledgeBase`] builds and reads a graph in a folder. [`Extractor`] gives the facts of some
//! text and stores nothing.
//!
//! ```
//! use factloom::{BuildOptions, FactFilter, KnowledgeBase};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (article, kb) = (folder.path().join("article.txt"), folder.path().join("kb"));
//! std::fs::write(&article, "Ingrid Solheim, the chief executive of Tarn Shipping, spoke today.")?;
//! let kb = KnowledgeBase::at(kb);
//! kb.build(&[article], &BuildOptions::default(), &())?;
//!
//! let filter = FactFilter { relation: Some("leads".into()), ..FactFilter::default() };
//! let facts = kb.facts(&filter)?;
//! assert_eq!((&*facts[0].subject, &*facts[0].object), ("Ingrid Solheim", "Tarn Shipping"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aliases;
mod build;
mod classes;
mod derive;
mod engine;
mod entities;
mod error;
mod eval;
mod exemplars;
mod expand;
mod export;
mod extract;
mod intake;
mod knowledge_base;
mod lookup;
mod queries;
mod removal;
mod review;
mod seeds;
mod update;
mod upkeep;
mod view;

pub use build::{BuildOptions, BuildReport, Preview, encode};
pub use engine::ModelChoice;
pub use entities::EntityChange;
pub use error::Error;
pub use eval::{EvalOptions, Evaluation, Run, evaluate};
pub use exemplars::Addition;
pub use expand::ExpandOptions;
pub use export::{ExportFormat, ExportOptions, inert, write_rows, write_triples};
pub use extract::Extractor;
pub use factloom_core::metrics::{Metrics, Scores};
pub use factloom_core::{
    CharSpan, Date, Document, DocumentNumber, Evidence, ExemplarRecord, Mention, MentionType,
    Origin, Participant, Progress, Relation, Schema, Score, Span, Status, Unit,
};
pub use factloom_ingest::{
    Columns, DateOrder, Encoding, ReadOptions, document_from_json, read_text,
};
pub use factloom_nn::{Device, Method, Precision, train};
pub use factloom_store::{
    Change, Counts, EntityRecord, Error as StoreError, FactChange, FactFilter, FactRecord,
    PREFIXES, Query, SHARD_EXTENSION, Since, Standing, oxigraph,
};
pub use intake::{Intake, READER_THREAD};
pub use knowledge_base::{Answer, KnowledgeBase};
pub use queries::QUERIES;
pub use removal::RemoveOptions;
pub use review::Verdict;
pub use update::Changes;
pub use view::{Article, Doubt, Explanation, Hit, Marked, Point, Portrait, Summary, View};

/// Reads and checks a schema file. The name `news` stands for the built-in schema, unless there
/// is a file of that name.
pub fn read_schema(path: &std::path::Path) -> Result<Schema, Error> {
    if path == "news" && !path.is_file() {
        return Ok(Schema::news());
    }
    let failed = |problem: String| Error::Schema { path: path.into(), problem };
    let toml = read_text(path)?;
    Schema::parse(&toml).map_err(|error| failed(error.to_string()))
}
