//! Questions to one commit of a knowledge base.

mod article;
mod explain;
mod queue;
mod relation;
mod search;

use std::path::{Path, PathBuf};

use factloom_core::{Class, Classifier, Exemplar, ExemplarRecord, Schema};
use factloom_store::oxigraph::sparql::QueryResults;
use factloom_store::{
    Counts, EntityRecord, FactChange, FactFilter, FactRecord, GraphStore, Query, Since, Snapshot,
    Tables,
};
use serde::Serialize;

pub use self::article::{Article, Marked};
pub use self::explain::Explanation;
pub use self::queue::Doubt;
pub use self::relation::{Point, Portrait};
pub use self::search::Hit;
use crate::classes::{class_named, relation_named, relation_names};
use crate::engine::{Engine, ModelChoice};
use crate::error::Result;
use crate::extract::Extractor;

/// One commit. It stays as it is whatever is written meanwhile, and keeps that commit on disk, so
/// take a new one when it [is not current](View::is_current).
pub struct View {
    folder: PathBuf,
    snapshot: Snapshot,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub counts: Counts,
    pub relations: Vec<String>,
    /// The hash of the model whose vectors are stored.
    pub model: String,
    /// How many commands have changed the knowledge base.
    pub revision: u64,
}

impl View {
    pub(crate) fn open(folder: &Path) -> Result<View> {
        Ok(View { folder: folder.into(), snapshot: Snapshot::open(folder)? })
    }

    pub fn is_current(&self) -> bool {
        self.snapshot.is_current()
    }

    pub fn schema(&self) -> &Schema {
        &self.snapshot.state().schema
    }

    /// One that classifies as this commit does, with all its exemplars and thresholds.
    pub fn extractor(&self, model: &ModelChoice) -> Result<Extractor> {
        let state = self.snapshot.state();
        let engine = Engine::for_state(model, Some(state), &self.folder)?;
        Extractor::fitted(
            engine,
            state.schema.clone(),
            &self.tables()?.exemplars()?,
            &state.thresholds,
        )
    }

    pub fn status(&self) -> Summary {
        Summary {
            counts: self.snapshot.counts(),
            relations: relation_names(self.schema()),
            model: self.snapshot.state().model.clone(),
            revision: self.snapshot.revision(),
        }
    }

    /// Fails if either store is damaged, or if they disagree.
    pub fn check(&self) -> Result<()> {
        Ok(self.snapshot.check()?)
    }

    /// Keep the view for as long as the results are read.
    pub fn query(&self, query: Query) -> Result<QueryResults<'static>> {
        Ok(self.graph()?.query(query)?)
    }

    /// Facts of every status, with their evidence.
    pub fn facts(&self, filter: &FactFilter) -> Result<Vec<FactRecord>> {
        let relation =
            filter.relation.as_deref().map(|name| self.relation_named(name)).transpose()?;
        let relation = relation.map(|r| self.schema().relations[r].name.clone());
        Ok(self.graph()?.facts(&FactFilter { relation, ..filter.clone() }, self.schema())?)
    }

    /// The entities with this name or IRI, or else all; the one with the most facts first.
    pub fn entities(&self, name: Option<&str>) -> Result<Vec<EntityRecord>> {
        Ok(self.graph()?.entities(name)?)
    }

    /// The first `most` of the same, for a part of a name.
    pub fn entities_like(&self, words: &str, most: usize) -> Result<Vec<EntityRecord>> {
        Ok(self.graph()?.entities_like(words, most)?)
    }

    /// Up to `most` of the shortest chains of asserted or former facts between two names or IRIs.
    pub fn paths(&self, from: &str, to: &str, most: usize) -> Result<Vec<Vec<FactRecord>>> {
        Ok(self.graph()?.paths(from, to, most)?)
    }

    /// The facts that came, went or changed; by default, with the last revision that had any.
    pub fn changes(&self, since: Option<Since>) -> Result<Vec<FactChange>> {
        let Some(tables) = self.snapshot.tables()? else { return Ok(Vec::new()) };
        let log = tables.log()?;
        Ok(log.since(since.unwrap_or_else(|| log.before_last())))
    }

    /// What the classifier makes of each stored sentence with a subject and an object, for a
    /// relation, which stands between them. The best comes first.
    pub fn explain(&self, claim: [&str; 3], model: &ModelChoice) -> Result<Vec<Explanation>> {
        explain::explain(self, claim, model)
    }

    /// The exemplars of one class, or of all. A relation's reverse is listed as `R:reverse`.
    pub fn exemplars(&self, class: Option<&str>) -> Result<Vec<ExemplarRecord>> {
        let schema = self.schema();
        let mut records: Vec<ExemplarRecord> =
            self.tables()?.exemplars()?.into_iter().map(|exemplar| exemplar.record).collect();
        let reverse = |record: &ExemplarRecord| {
            let r = schema
                .position(&record.evidence.relation)
                .filter(|&r| !schema.relations[r].symmetric)?;
            let mut record = record.clone();
            record.evidence.relation = Class::Reverse(r).name(schema);
            std::mem::swap(&mut record.evidence.subject, &mut record.evidence.object);
            Some(record)
        };
        records.extend(records.iter().filter_map(reverse).collect::<Vec<_>>());
        if let Some(class) = class {
            let classes = (0..schema.relations.len())
                .flat_map(|r| [Class::Relation(r), Class::Reverse(r), Class::Rejected(r)])
                .chain([Class::NoRelation]);
            let class = class_named(class, classes, schema)?.name(schema);
            records.retain(|record| record.evidence.relation == class);
        }
        records
            .sort_by(|a, b| (&a.evidence.relation, a.round).cmp(&(&b.evidence.relation, b.round)));
        Ok(records)
    }

    pub(crate) fn graph(&self) -> Result<&GraphStore> {
        Ok(self.snapshot.graph()?)
    }

    fn tables(&self) -> Result<&Tables> {
        Ok(self
            .snapshot
            .tables()?
            .ok_or_else(|| factloom_store::Error::Missing(self.folder.clone()))?)
    }

    fn relation_named(&self, name: &str) -> Result<usize> {
        relation_named(name, self.schema())
    }

    fn classifier(&self, exemplars: &[Exemplar], model: &ModelChoice) -> Result<Classifier> {
        let state = self.snapshot.state();
        Engine::for_state(model, Some(state), &self.folder)?.classifier(
            &state.schema,
            exemplars,
            &state.thresholds,
        )
    }
}
