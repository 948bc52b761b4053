//! The facade over a knowledge base's folder.

use std::path::{Path, PathBuf};

use factloom_core::{Class, ExemplarRecord, Progress, Schema};
use factloom_store::oxigraph::sparql::QueryResults;
use factloom_store::{Counts, EntityRecord, FactFilter, FactRecord, Snapshot};
use serde::Serialize;

use crate::build::{self, BuildOptions, BuildReport};
use crate::engine::ModelChoice;
use crate::entities::{self, EntityChange};
use crate::error::{Error, Result};
use crate::expand::{self, ExpandOptions};
use crate::explain::{self, Explanation};
use crate::removal::{self, RemoveOptions};
use crate::review::{self, Addition};
use crate::update::Changes;
use crate::upkeep;

/// A folder with documents, pair vectors, exemplars and a graph.
///
/// Each call sees the last commit. One process at a time may change it, while any number read.
#[derive(Clone, Debug)]
pub struct KnowledgeBase {
    folder: PathBuf,
}

/// The results of a query, which are worked out as they are read.
pub struct Answer {
    pub results: QueryResults<'static>,
    _snapshot: Snapshot,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub counts: Counts,
    pub relations: Vec<String>,
    /// The hash of the model whose vectors are stored.
    pub model: String,
}

impl KnowledgeBase {
    /// Touches nothing yet; [`Self::build`] makes the folder.
    pub fn at(folder: impl Into<PathBuf>) -> KnowledgeBase {
        KnowledgeBase { folder: folder.into() }
    }

    /// Reads what is new or changed in files, folders and `-`, expands the exemplar sets, and
    /// updates the graph. With no paths, it applies a changed schema to what is stored.
    pub fn build(
        &self,
        paths: &[impl AsRef<Path>],
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<BuildReport> {
        build::build(&self.folder, paths, options, progress)
    }

    /// Forgets documents, with all that rests on them alone. Later builds leave them out.
    pub fn remove(
        &self,
        ids: &[impl AsRef<str>],
        options: &RemoveOptions,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        removal::remove(&self.folder, ids, options, progress)
    }

    /// Frees the space of all that was removed or replaced, whose text is then nowhere in the folder.
    pub fn compact(&self, model: &ModelChoice, progress: &dyn Progress) -> Result<()> {
        upkeep::compact(&self.folder, model, progress)
    }

    /// Fails if either store is damaged, or if they disagree.
    pub fn check(&self) -> Result<()> {
        Ok(Snapshot::open(&self.folder)?.check()?)
    }

    /// Derives the graph from the tables again.
    pub fn rebuild(&self, model: &ModelChoice, progress: &dyn Progress) -> Result<Counts> {
        upkeep::rebuild(&self.folder, model, progress)
    }

    /// Runs more rounds of co-set expansion, and updates the graph.
    pub fn expand(&self, options: &ExpandOptions, progress: &dyn Progress) -> Result<Changes> {
        expand::expand(&self.folder, options, progress)
    }

    /// Runs a SPARQL 1.1 query, with [`crate::PREFIXES`] declared.
    pub fn query(&self, sparql: &str) -> Result<Answer> {
        let snapshot = Snapshot::open(&self.folder)?;
        Ok(Answer { results: snapshot.graph()?.query(sparql)?, _snapshot: snapshot })
    }

    /// Facts of every status, with their evidence.
    pub fn facts(&self, filter: &FactFilter) -> Result<Vec<FactRecord>> {
        let snapshot = Snapshot::open(&self.folder)?;
        let schema = &snapshot.state().schema;
        let named =
            |name| class_named(name, (0..schema.relations.len()).map(Class::Relation), schema);
        let relation =
            filter.relation.as_deref().map(named).transpose()?.map(|class| class.name(schema));
        Ok(snapshot.graph()?.facts(&FactFilter { relation, ..filter.clone() }, schema)?)
    }

    /// The entities with this name or IRI, or else all; the one with the most facts first.
    pub fn entities(&self, name: Option<&str>) -> Result<Vec<EntityRecord>> {
        let snapshot = Snapshot::open(&self.folder)?;
        Ok(snapshot.graph()?.entities(name)?)
    }

    /// Merges, splits or names entities, for good, and updates the graph.
    pub fn change_entities(
        &self,
        change: &EntityChange,
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        entities::change(&self.folder, change, model, progress)
    }

    /// The exemplars of one class, or of all. A relation's reverse is listed as `R:reverse`.
    pub fn exemplars(&self, class: Option<&str>) -> Result<Vec<ExemplarRecord>> {
        let snapshot = Snapshot::open(&self.folder)?;
        let schema = &snapshot.state().schema;
        let mut records: Vec<ExemplarRecord> =
            snapshot.tables()?.exemplars()?.into_iter().map(|exemplar| exemplar.record).collect();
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

    /// Adds an exemplar to a relation or to `no_relation`, for good, and updates the graph.
    pub fn add_exemplar(
        &self,
        class: &str,
        addition: &Addition,
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        review::add(&self.folder, class, addition, model, progress)
    }

    /// Rejects exemplars for good, withdraws those that rested on them, and updates the graph.
    pub fn reject_exemplars(
        &self,
        ids: &[impl AsRef<str>],
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        review::reject(&self.folder, ids, model, progress)
    }

    /// What the classifier makes of each stored sentence with both names, the best first.
    pub fn explain(
        &self,
        subject: &str,
        relation: &str,
        object: &str,
        model: &ModelChoice,
    ) -> Result<Vec<Explanation>> {
        explain::explain(&self.folder, [subject, relation, object], model)
    }

    pub fn status(&self) -> Result<Summary> {
        let snapshot = Snapshot::open(&self.folder)?;
        let state = snapshot.state();
        Ok(Summary {
            counts: snapshot.counts(),
            relations: relation_names(&state.schema),
            model: state.model.clone(),
        })
    }
}

fn relation_names(schema: &Schema) -> Vec<String> {
    schema.relations.iter().map(|relation| relation.name.clone()).collect()
}

/// The class that a user means, whatever the letter case, and with or without `rel:`.
pub(crate) fn class_named(
    name: &str,
    classes: impl Iterator<Item = Class>,
    schema: &Schema,
) -> Result<Class> {
    let wanted = name.trim().trim_start_matches("rel:").replace(' ', "_");
    let matching = classes.filter(|class| class.name(schema).eq_ignore_ascii_case(&wanted));
    let found = matching.min_by_key(|class| class.name(schema) != wanted);
    found.ok_or_else(|| Error::UnknownRelation { name: name.into(), known: relation_names(schema) })
}
