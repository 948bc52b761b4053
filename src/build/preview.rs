//! What a build would do. Nothing is encoded or written.

use std::path::Path;

use factloom_core::{Progress, Schema};
use factloom_ingest::Item;
use factloom_store::{SHARD_EXTENSION, Snapshot, State, is_knowledge_base};

use super::catalogue::Catalogue;
use super::{BuildOptions, BuildReport};
use crate::error::Result;
use crate::intake;

#[derive(Clone, Debug, PartialEq)]
pub struct Preview {
    /// For each file, its format and which column would be read as what.
    pub layouts: Vec<String>,
    /// It has no facts, and the counts are those from before.
    pub report: BuildReport,
}

pub(crate) fn preview(
    folder: &Path,
    paths: &[impl AsRef<Path>],
    options: &BuildOptions,
    progress: &dyn Progress,
) -> Result<Preview> {
    let mut inputs = intake::find(paths, &options.read)?;
    let snapshot = is_knowledge_base(folder).then(|| Snapshot::open(folder)).transpose()?;
    let state =
        snapshot.as_ref().map_or_else(|| State::new(Schema::news()), |own| own.state().clone());
    let mut catalogue =
        Catalogue::new(snapshot.as_ref().map(Snapshot::tables).transpose()?.flatten(), &state)?;
    let shards = inputs.take(SHARD_EXTENSION);
    let mut layouts: Vec<String> =
        shards.iter().map(|path| format!("{}: shard", path.display())).collect();
    let other = |item| {
        if let Item::Layout(layout) = item {
            layouts.push(layout);
        }
    };
    let schema = options.schema.as_ref().unwrap_or(&state.schema);
    let intake = intake::stream(inputs, schema, progress, other, |documents| {
        catalogue.admit(documents, progress).map(drop)
    })?;
    if options.prune {
        catalogue.prune(paths, intake.unreadable == 0);
    }
    catalogue.finish(progress)?;
    let counts = snapshot.as_ref().map(Snapshot::counts).unwrap_or_default();
    Ok(Preview {
        layouts,
        report: BuildReport::new(intake.checked()?, catalogue.tally, Vec::new(), counts),
    })
}
