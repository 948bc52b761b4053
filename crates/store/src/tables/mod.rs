//! The LanceDB tables, behind calls that block.

mod columns;
mod documents;
mod exemplars;
mod pairs;
mod register;

use std::path::Path;
use std::sync::Arc;
use std::{fs, path};

use arrow::array::RecordBatch;
use factloom_core::graph::Register;
use factloom_core::{DocumentNumber, MentionType};
use futures::TryStreamExt;
use lancedb::expr::{DfExpr, col, is_in, lit};
use lancedb::query::ExecutableQuery;
use lancedb::table::{CompactionOptions, OptimizeAction};
use lancedb::{Connection, Session, Table};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

pub use self::documents::{Listing, StoredDocument};
pub use self::pairs::StoredPair;
use crate::error::{At, Result};

pub(crate) const FOLDER: &str = "tables";
/// LanceDB's own default is 7 GiB.
const CACHE_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Versions {
    documents: u64,
    pairs: u64,
    exemplars: u64,
    register: u64,
}

pub struct Tables {
    documents: Table,
    pairs: Table,
    exemplars: Table,
    register: Table,
    runtime: Runtime,
}

impl Tables {
    /// The tables as they were at `versions`.
    pub(crate) fn read(folder: &Path, versions: Versions) -> Result<Tables> {
        Tables::connect(folder, Some(versions), async |database, name, _, version| {
            let table = database.open_table(name).execute().await?;
            table.checkout(version).await?;
            Ok(table)
        })
    }

    /// Undoes whatever was written after the `committed` versions.
    pub(crate) fn write(folder: &Path, committed: Option<Versions>) -> Result<Tables> {
        let tables = folder.join(FOLDER);
        if committed.is_none() && tables.exists() {
            fs::remove_dir_all(&tables).at(&tables)?;
        }
        Tables::connect(folder, committed, async |database, name, empty, version| {
            if committed.is_none() {
                return database.create_empty_table(name, empty.schema()).execute().await;
            }
            let table = database.open_table(name).execute().await?;
            if table.version().await? != version {
                table.checkout(version).await?;
                table.restore().await?;
            }
            Ok(table)
        })
    }

    fn connect(
        folder: &Path,
        versions: Option<Versions>,
        open: impl AsyncFn(&Connection, &str, RecordBatch, u64) -> lancedb::Result<Table>,
    ) -> Result<Tables> {
        let versions = versions.unwrap_or_default();
        // LanceDB's nested futures need more stack than tokio gives by default.
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_stack_size(16 << 20)
            .enable_all()
            .build()
            .at(folder)?;
        let place = path::absolute(folder.join(FOLDER)).at(folder)?;
        let (documents, pairs, exemplars, register) = runtime.block_on(async {
            let session = Arc::new(Session::new(CACHE_BYTES, CACHE_BYTES, Arc::default()));
            let database =
                lancedb::connect(&place.to_string_lossy()).session(session).execute().await?;
            lancedb::Result::Ok((
                open(&database, "documents", documents::batch(&[]), versions.documents).await?,
                open(&database, "pairs", pairs::batch(&[]), versions.pairs).await?,
                open(&database, "exemplars", exemplars::batch(&[]), versions.exemplars).await?,
                open(
                    &database,
                    "register",
                    register::batch(&Register::default()),
                    versions.register,
                )
                .await?,
            ))
        })?;
        Ok(Tables { documents, pairs, exemplars, register, runtime })
    }

    pub(crate) fn versions(&self) -> Result<Versions> {
        let version = |table: &Table| self.runtime.block_on(table.version());
        Ok(Versions {
            documents: version(&self.documents)?,
            pairs: version(&self.pairs)?,
            exemplars: version(&self.exemplars)?,
            register: version(&self.register)?,
        })
    }

    pub(crate) fn count_pairs_and_exemplars(&self) -> Result<(usize, usize)> {
        let count = |table: &Table| self.runtime.block_on(table.count_rows(None));
        Ok((count(&self.pairs)?, count(&self.exemplars)?))
    }

    /// Each call makes a file in both tables, so give it many documents at once.
    pub fn add(&self, documents: &[StoredDocument], pairs: &[StoredPair]) -> Result<()> {
        for (table, batch) in
            [(&self.documents, documents::batch(documents)), (&self.pairs, pairs::batch(pairs))]
        {
            if batch.num_rows() > 0 {
                self.runtime.block_on(table.add(batch).execute())?;
            }
        }
        Ok(())
    }

    /// Deletes documents with their pairs.
    pub fn delete(&self, numbers: &[DocumentNumber]) -> Result<()> {
        for (table, column) in [(&self.documents, "number"), (&self.pairs, "document")] {
            if let Some(filter) = among(column, numbers) {
                self.runtime.block_on(table.delete(&filter))?;
            }
        }
        Ok(())
    }

    /// Rewrites the files of documents and pairs as few, without the rows that were deleted.
    pub fn compact(&self) -> Result<()> {
        for table in [&self.documents, &self.pairs] {
            let options = CompactionOptions {
                materialize_deletions_threshold: 0.0,
                ..CompactionOptions::default()
            };
            self.runtime.block_on(
                table.optimize(OptimizeAction::Compact { options, remap_options: None }),
            )?;
        }
        Ok(())
    }

    /// Deletes every version but the last. Only the one writer may, as it takes any file that no
    /// version names for a crash's leftover.
    pub(crate) fn erase_history(&self) -> Result<()> {
        for table in [&self.documents, &self.pairs, &self.exemplars, &self.register] {
            let prune = OptimizeAction::Prune {
                older_than: Some(Default::default()),
                delete_unverified: Some(true),
                error_if_tagged_old_versions: None,
            };
            self.runtime.block_on(table.optimize(prune))?;
        }
        Ok(())
    }

    /// `each` runs outside the runtime, so it may call the tables again.
    fn scan(
        &self,
        query: impl ExecutableQuery,
        mut each: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Result<()> {
        let mut batches = self.runtime.block_on(query.execute())?;
        while let Some(batch) = self.runtime.block_on(batches.try_next())? {
            each(&batch)?;
        }
        Ok(())
    }
}

fn mention_type(name: &str) -> Option<MentionType> {
    MentionType::ALL
        .into_iter()
        .find(|kind| kind.name() == name)
        .or_else(|| MentionType::named(name).ok())
}

/// `None` if there are no numbers, as nothing can match then.
fn among(column: &str, numbers: &[DocumentNumber]) -> Option<DfExpr> {
    (!numbers.is_empty())
        .then(|| is_in(col(column), numbers.iter().map(|number| lit(number.0)).collect()))
}
