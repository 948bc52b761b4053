//! Folders and files that must outlast a crash.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{At, Result};

pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    fs::read_dir(folder).at(folder)?.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

pub(crate) fn sync(path: &Path) -> Result<()> {
    if path.is_dir() {
        entries(path)?.iter().try_for_each(|inner| sync(inner))?;
    }
    File::open(path).and_then(|file| file.sync_all()).at(path)
}

/// The folder that `path` is in, which is made if it is missing.
pub(crate) fn parent(path: &Path) -> Result<&Path> {
    let parent = path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(parent).at(parent).map(|()| parent)
}

/// A hidden file beside `path`, with the permissions that a new file has.
pub(crate) fn draft(path: &Path) -> Result<NamedTempFile> {
    tempfile::Builder::new().make_in(parent(path)?, |draft| File::create_new(draft)).at(path)
}

/// Nobody sees `path` half written.
pub(crate) fn publish(draft: NamedTempFile, path: &Path) -> Result<()> {
    draft.as_file().sync_all().at(path)?;
    draft.persist(path).map(drop).map_err(|failed| failed.error).at(path)
}
