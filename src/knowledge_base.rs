//! The facade over a knowledge base's folder.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use factloom_core::{Document, ExemplarRecord, Progress};
use factloom_store::oxigraph::sparql::QueryResults;
use factloom_store::{Counts, EntityRecord, FactFilter, FactRecord, Query, Writer};

use crate::build::{self, BuildOptions, BuildReport, Preview};
use crate::engine::ModelChoice;
use crate::entities::{self, EntityChange};
use crate::error::Result;
use crate::exemplars::{self, Addition};
use crate::expand::{self, ExpandOptions};
use crate::removal::{self, RemoveOptions};
use crate::review::{self, Verdict};
use crate::update::Changes;
use crate::upkeep;
use crate::view::{Explanation, Summary, View};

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
    _view: View,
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

    /// The same for documents in memory. They are taken as those of standard input are.
    ///
    /// ```
    /// use factloom::{BuildOptions, Document, KnowledgeBase};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let kb = KnowledgeBase::at(folder.path());
    /// let text = "Tarn Shipping is based in Bergen.".into();
    /// let documents = vec![Document { id: "a1".into(), text, ..Document::default() }];
    /// let report = kb.add(documents, &BuildOptions::default(), &())?;
    /// assert_eq!(report.facts[0].standing.object, "Bergen");
    /// assert_eq!(kb.view()?.search("shipping", 10)?[0].id, "a1");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add(
        &self,
        mut documents: Vec<Document>,
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<BuildReport> {
        documents.iter_mut().for_each(|own| own.source = factloom_ingest::STANDARD_INPUT.into());
        build::add(&self.folder, documents, options, progress)
    }

    /// What [`Self::build`] would read, and how.
    pub fn preview(
        &self,
        paths: &[impl AsRef<Path>],
        options: &BuildOptions,
        progress: &dyn Progress,
    ) -> Result<Preview> {
        build::preview(&self.folder, paths, options, progress)
    }

    /// Builds now, and again whenever the files change, until `each` breaks off.
    pub fn watch(
        &self,
        paths: &[impl AsRef<Path>],
        options: &BuildOptions,
        progress: &dyn Progress,
        each: impl FnMut(Result<BuildReport>) -> ControlFlow<()>,
    ) -> Result<()> {
        build::watch(&self.folder, paths, options, progress, each)
    }

    /// The last commit, for any number of questions.
    pub fn view(&self) -> Result<View> {
        View::open(&self.folder)
    }

    /// Encodes the stored text with another model, by default the built-in one. Reviews, decisions
    /// about entities and IRIs stay.
    pub fn upgrade(&self, model: &ModelChoice, progress: &dyn Progress) -> Result<Changes> {
        upkeep::upgrade(&self.folder, model, progress)
    }

    /// Writes the last commit to one file.
    pub fn back_up(&self, file: &Path) -> Result<()> {
        Ok(Writer::open(&self.folder)?.back_up(file)?)
    }

    /// Makes this knowledge base, which must not be there yet, from a backup.
    pub fn restore(&self, file: &Path) -> Result<()> {
        Ok(factloom_store::restore(file, &self.folder)?)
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
        self.view()?.check()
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
        let view = self.view()?;
        Ok(Answer { results: view.query(Query::parse(sparql)?)?, _view: view })
    }

    /// [`View::facts`] of the last commit.
    pub fn facts(&self, filter: &FactFilter) -> Result<Vec<FactRecord>> {
        self.view()?.facts(filter)
    }

    /// [`View::entities`] of the last commit.
    pub fn entities(&self, name: Option<&str>) -> Result<Vec<EntityRecord>> {
        self.view()?.entities(name)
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

    /// [`View::exemplars`] of the last commit.
    pub fn exemplars(&self, class: Option<&str>) -> Result<Vec<ExemplarRecord>> {
        self.view()?.exemplars(class)
    }

    /// Accepts, rejects or adds facts, for good and in one commit. Each becomes an exemplar.
    pub fn review(
        &self,
        verdicts: &[Verdict],
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        review::review(&self.folder, verdicts, model, progress)
    }

    /// Adds a relation to the schema from its `first` example, and expands.
    pub fn teach(
        &self,
        first: &Verdict,
        symmetric: bool,
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        review::teach(&self.folder, first, symmetric, model, progress)
    }

    /// Adds an exemplar to a relation or to `no_relation`, for good, and updates the graph.
    pub fn add_exemplar(
        &self,
        class: &str,
        addition: &Addition,
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        exemplars::add(&self.folder, class, addition, model, progress)
    }

    /// Rejects exemplars for good, withdraws those that rested on them, and updates the graph.
    pub fn reject_exemplars(
        &self,
        ids: &[impl AsRef<str>],
        model: &ModelChoice,
        progress: &dyn Progress,
    ) -> Result<Changes> {
        exemplars::reject(&self.folder, ids, model, progress)
    }

    /// What the classifier makes of each stored sentence with both names, the best first.
    pub fn explain(
        &self,
        subject: &str,
        relation: &str,
        object: &str,
        model: &ModelChoice,
    ) -> Result<Vec<Explanation>> {
        self.view()?.explain([subject, relation, object], model)
    }

    pub fn status(&self) -> Result<Summary> {
        Ok(self.view()?.status())
    }
}
