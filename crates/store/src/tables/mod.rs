//! The LanceDB tables, behind calls that block.

mod columns;
pub(crate) mod documents;
mod exemplars;
mod nearest;
pub(crate) mod pairs;
mod records;
mod register;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{fs, path};

use arrow::array::{BooleanArray, RecordBatch};
use arrow::compute::filter_record_batch;
use factloom_core::graph::Register;
use factloom_core::{DocumentNumber, MentionType};
use futures::TryStreamExt;
use futures::future::try_join_all;
use lancedb::expr::{DfExpr, col, is_in, lit};
use lancedb::query::{ExecutableQuery, QueryBase};
use lancedb::table::{AddDataMode, CompactionOptions, OptimizeAction};
use lancedb::{Connection, Session, Table};
use tokio::runtime::Runtime;

use self::columns::Columns;
pub use self::documents::{Listing, StoredDocument};
pub use self::pairs::StoredPair;
pub use self::records::{Findings, Stamp, Stamps};
use crate::error::{At, Result, damaged};

pub(crate) const FOLDER: &str = "tables";
/// LanceDB's own default is 7 GiB.
const CACHE_BYTES: usize = 32 << 20;
/// Planning a longer list of numbers costs more than reading every row.
const LISTED: usize = 500;
/// Each write makes a file, and small ones are joined once there are so many.
const SMALL_FILES: usize = 48;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    // LanceDB's nested futures need more stack than tokio gives by default.
    runtime.thread_stack_size(16 << 20);
    // Each thread that has read files keeps tens of megabytes of freed buffers until it ends.
    runtime.max_blocking_threads(4).thread_keep_alive(Duration::from_millis(200));
    runtime.enable_all().build().expect("threads can be started")
});

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Name {
    Documents,
    Pairs,
    Findings,
    Exemplars,
    Register,
    Files,
    Log,
}

impl Name {
    const ALL: [Name; 7] = [
        Self::Documents,
        Self::Pairs,
        Self::Findings,
        Self::Exemplars,
        Self::Register,
        Self::Files,
        Self::Log,
    ];

    fn text(self) -> &'static str {
        ["documents", "pairs", "findings", "exemplars", "register", "files", "log"][self as usize]
    }

    fn empty(self) -> RecordBatch {
        match self {
            Name::Documents => documents::batch(&[]),
            Name::Pairs => pairs::batch(&[]),
            Name::Exemplars => exemplars::batch(&[]),
            Name::Register => register::batch(&Register::default()),
            Name::Findings | Name::Files | Name::Log => records::batch::<()>(&[], |_| None),
        }
    }

    /// The column with each row's document.
    fn key(self) -> &'static str {
        if self == Name::Documents { "number" } else { "document" }
    }

    /// About 20 MB of rows. LanceDB reads far ahead, so a scan asks for this many at a time.
    fn page(self) -> usize {
        if matches!(self, Name::Documents | Name::Findings) { 4096 } else { 32_768 }
    }

    fn among(self, numbers: &[DocumentNumber]) -> DfExpr {
        is_in(col(self.key()), numbers.iter().map(|number| lit(number.0)).collect())
    }
}

/// Each table's version, by its name.
pub(crate) type Versions = BTreeMap<String, u64>;

/// In the order of [`Name::ALL`].
#[derive(Clone)]
pub struct Tables(Vec<Table>);

impl Tables {
    /// The tables as they were at `versions`.
    pub(crate) fn read(folder: &Path, versions: &Versions) -> Result<Tables> {
        Tables::connect(folder, async |database, name| {
            let table = database.open_table(name.text()).execute().await?;
            table.checkout(version(versions, name)?).await?;
            Ok(table)
        })
    }

    /// Undoes whatever was written after the `committed` versions.
    pub(crate) fn write(folder: &Path, committed: Option<&Versions>) -> Result<Tables> {
        let tables = folder.join(FOLDER);
        if committed.is_none() && tables.exists() {
            fs::remove_dir_all(&tables).at(&tables)?;
        }
        Tables::connect(folder, async |database, name| {
            let Some(versions) = committed else {
                return Ok(database
                    .create_empty_table(name.text(), name.empty().schema())
                    .execute()
                    .await?);
            };
            let (table, version) =
                (database.open_table(name.text()).execute().await?, version(versions, name)?);
            if table.version().await? != version {
                table.checkout(version).await?;
                table.restore().await?;
            }
            Ok(table)
        })
    }

    fn connect(
        folder: &Path,
        open: impl AsyncFn(&Connection, Name) -> Result<Table>,
    ) -> Result<Tables> {
        let place = path::absolute(folder.join(FOLDER)).at(folder)?;
        RUNTIME.block_on(async {
            let session = Arc::new(Session::new(CACHE_BYTES, CACHE_BYTES, Arc::default()));
            let database =
                lancedb::connect(&place.to_string_lossy()).session(session).execute().await?;
            try_join_all(Name::ALL.into_iter().map(|name| Box::pin(open(&database, name))))
                .await
                .map(Tables)
        })
    }

    fn table(&self, name: Name) -> &Table {
        &self.0[name as usize]
    }

    pub(crate) fn versions(&self) -> Result<Versions> {
        let version =
            |name: Name| Ok((name.text().into(), RUNTIME.block_on(self.table(name).version())?));
        Name::ALL.into_iter().map(version).collect()
    }

    pub(crate) fn count(&self, name: Name) -> Result<usize> {
        Ok(RUNTIME.block_on(self.table(name).count_rows(None))?)
    }

    /// Each call makes a file in both tables, so give it many documents at once.
    pub fn add(&self, documents: &[StoredDocument], pairs: &[StoredPair]) -> Result<()> {
        self.append(Name::Documents, documents::batch(documents))?;
        crate::crash_point("documents");
        self.append(Name::Pairs, pairs::batch(pairs))
    }

    /// Deletes documents with their pairs and findings.
    pub fn delete(&self, numbers: &[DocumentNumber]) -> Result<()> {
        [Name::Documents, Name::Pairs, Name::Findings]
            .into_iter()
            .try_for_each(|name| self.delete_of(name, numbers))
    }

    /// Rewrites the files that have deleted rows, and the log without the facts that are gone.
    pub fn compact(&self) -> Result<()> {
        self.forget_gone_facts()?;
        // The index would keep the vectors of a file whose rows were all deleted.
        self.drop_index()?;
        for name in [Name::Documents, Name::Pairs, Name::Findings] {
            self.join_files(name, 0.0)?;
        }
        self.index_pairs()
    }

    fn append(&self, name: Name, batch: RecordBatch) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        let table = self.table(name);
        RUNTIME.block_on(table.add(batch).execute())?;
        let small =
            table.as_native().map(|own| RUNTIME.block_on(own.num_small_files(name.page() / 8)));
        if small.transpose()? > Some(SMALL_FILES) { self.join_files(name, 0.2) } else { Ok(()) }
    }

    fn replace(&self, name: Name, batch: RecordBatch) -> Result<()> {
        RUNTIME.block_on(self.table(name).add(batch).mode(AddDataMode::Overwrite).execute())?;
        Ok(())
    }

    fn delete_of(&self, name: Name, numbers: &[DocumentNumber]) -> Result<()> {
        for numbers in numbers.chunks(10 * LISTED) {
            RUNTIME.block_on(self.table(name).delete(&name.among(numbers)))?;
        }
        Ok(())
    }

    /// Also rewrites each file of which more than the share `deleted` is.
    fn join_files(&self, name: Name, deleted: f32) -> Result<()> {
        let options = CompactionOptions {
            materialize_deletions_threshold: deleted,
            target_rows_per_fragment: name.page() / 2,
            ..CompactionOptions::default()
        };
        RUNTIME.block_on(
            self.table(name).optimize(OptimizeAction::Compact { options, remap_options: None }),
        )?;
        Ok(())
    }

    /// Deletes every version but the last. Only the one writer may, as it takes any file that no
    /// version names for a crash's leftover.
    pub(crate) fn erase_history(&self) -> Result<()> {
        let prune = || OptimizeAction::Prune {
            older_than: Some(Default::default()),
            delete_unverified: Some(true),
            error_if_tagged_old_versions: None,
        };
        RUNTIME.block_on(try_join_all(self.0.iter().map(|table| table.optimize(prune()))))?;
        Ok(())
    }

    /// The rows of these documents, or else all.
    fn scan_of(
        &self,
        name: Name,
        numbers: Option<&[DocumentNumber]>,
        mut each: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let query = || self.table(name).query();
        let wanted: Option<HashSet<u64>> = match numbers {
            Some([]) => return Ok(()),
            Some(few) if few.len() <= LISTED => {
                return self.scan(query().only_if_expr(name.among(few)), each);
            }
            many => many.map(|many| many.iter().map(|number| number.0).collect()),
        };
        let mut keep = |batch: &RecordBatch| {
            let Some(wanted) = &wanted else { return each(batch) };
            let number = Columns(batch).numbers(name.key())?;
            let kept: BooleanArray = (0..batch.num_rows())
                .map(|row| number(row).map(|own| wanted.contains(&own)))
                .collect();
            each(&filter_record_batch(batch, &kept).map_err(damaged)?)
        };
        (0..self.count(name)?)
            .step_by(name.page())
            .try_for_each(|start| self.scan(query().offset(start).limit(name.page()), &mut keep))
    }

    /// `each` runs outside the runtime, so it may call the tables again.
    fn scan(
        &self,
        query: impl ExecutableQuery,
        mut each: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let mut batches = RUNTIME.block_on(query.execute())?;
        while let Some(batch) = RUNTIME.block_on(batches.try_next())? {
            each(&batch)?;
        }
        Ok(())
    }
}

fn version(versions: &Versions, name: Name) -> Result<u64> {
    versions
        .get(name.text())
        .copied()
        .ok_or_else(|| damaged(format!("its manifest lacks the table {}", name.text())))
}

fn mention_type(name: &str) -> Option<MentionType> {
    MentionType::ALL
        .into_iter()
        .find(|kind| kind.name() == name)
        .or_else(|| MentionType::named(name).ok())
}
