//! Forgets documents, and lets them back in.

use std::collections::HashSet;
use std::path::Path;

use factloom_core::{Exemplar, Progress};
use factloom_store::{Listing, Removed, Stage};

use crate::engine::ModelChoice;
use crate::error::{Error, Result};
use crate::update::{Changes, Update};
use crate::{exemplars, seeds};

#[derive(Clone, Debug, Default)]
pub struct RemoveOptions {
    /// The end of the path of the documents' file, where several files have one of the ids.
    pub source: Option<String>,
    /// Lets the next build read them again.
    pub undo: bool,
    pub model: ModelChoice,
}

pub(crate) fn remove(
    folder: &Path,
    ids: &[impl AsRef<str>],
    options: &RemoveOptions,
    progress: &dyn Progress,
) -> Result<Changes> {
    let mut update = Update::open(folder, &options.model)?;
    let wanted = |id: &str, own: &str, source: &str| {
        id == own
            && options
                .source
                .as_ref()
                .is_none_or(|end| Path::new(source).ends_with(end.trim_start_matches("./")))
    };
    let (listings, mut chosen) = (update.writer.tables().listings()?, Vec::<&Listing>::new());
    for id in ids.iter().map(AsRef::as_ref) {
        if options.undo {
            let undone =
                update.state.removed.extract_if(.., |own| wanted(id, &own.id, &own.source));
            if undone.count() == 0 {
                return Err(Error::Document(format!("no document {id:?} has been removed")));
            }
            continue;
        }
        match listings.iter().filter(|own| wanted(id, &own.id, &own.source)).collect::<Vec<_>>()[..]
        {
            [] => return Err(Error::Document(format!("there is no document {id:?}"))),
            // Standard input may have brought several.
            ref found if found.iter().all(|own| own.source == found[0].source) => {
                chosen.extend(found)
            }
            ref several => {
                let sources: String =
                    several.iter().map(|own| format!("\n  {}", own.source)).collect();
                return Err(Error::Document(format!(
                    "several files have a document {id:?}; name one with --source:{sources}"
                )));
            }
        }
    }
    chosen.sort_by_key(|own| own.number);
    chosen.dedup_by_key(|own| own.number);
    let numbers: Vec<_> = chosen.iter().map(|own| own.number).collect();
    update.writer.tables().delete(&numbers)?;
    let removed = |own: &&Listing| Removed {
        source: own.source.clone(),
        id: own.id.clone(),
        content_hash: own.content_hash.clone(),
        address: own.address(),
    };
    update.state.removed.extend(chosen.iter().map(removed));

    // A review may quote an earlier version of the document, which had another number.
    let others: HashSet<_> =
        listings.iter().map(|own| own.number).filter(|own| !numbers.contains(own)).collect();
    let quotes = |Exemplar { record, document, .. }: &&Exemplar| {
        document.is_some_and(|own| !others.contains(&own))
            && chosen.iter().any(|own| own.id == record.evidence.doc)
    };
    let gone: HashSet<String> =
        update.exemplars.iter().filter(quotes).map(|own| own.record.id.clone()).collect();
    exemplars::withdraw(&mut update.exemplars, gone);
    if let Stage::Expanded { since, .. } = &mut update.state.stage {
        *since += numbers.len();
    }
    if update.state.schema.relations.iter().any(|relation| !relation.seeds.is_empty()) {
        seeds::renew(&mut update, progress)?;
    }
    update.commit(progress)
}
