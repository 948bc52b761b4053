//! Builds again whenever the files change. The lock is held only during each build.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, path};

use factloom_core::Progress;
use notify::{Event, RecursiveMode, Watcher};

use super::{BuildOptions, BuildReport};
use crate::error::{Error, Result};

/// A file is read once nothing has changed for this long, so that it is whole.
const QUIET: Duration = Duration::from_secs(1);
/// A folder that is never quiet is read this often.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) fn watch(
    folder: &Path,
    paths: &[impl AsRef<Path>],
    options: &BuildOptions,
    progress: &dyn Progress,
    mut each: impl FnMut(Result<BuildReport>) -> ControlFlow<()>,
) -> Result<()> {
    crate::intake::find(paths, &options.read)?;
    let whole = |path: &Path| {
        fs::canonicalize(path).or_else(|_| path::absolute(path)).unwrap_or(path.into())
    };
    let roots: Vec<PathBuf> = paths.iter().map(|path| whole(path.as_ref())).collect();
    let (sender, events) = mpsc::channel::<notify::Result<Event>>();
    let mut watcher = notify::recommended_watcher(sender)?;
    for root in &roots {
        // An editor saves a file by replacing it, which ends a watch on the file itself.
        match root.parent().filter(|_| !root.is_dir()) {
            Some(parent) => watcher.watch(parent, RecursiveMode::NonRecursive)?,
            None => watcher.watch(root, RecursiveMode::Recursive)?,
        }
    }
    let mut outcome = super::build(folder, paths, options, progress);
    if outcome.as_ref().is_err_and(|error| !matches!(error, Error::NothingRead)) {
        return outcome.map(drop);
    }
    // The first build has applied these, and the user may change the schema meanwhile.
    let options = &BuildOptions { schema: None, labels: None, ..options.clone() };
    let own = whole(folder);
    let is_input =
        |path: &PathBuf| !path.starts_with(&own) && roots.iter().any(|root| path.starts_with(root));
    let matters = |event: notify::Result<Event>| {
        event.map_or(true, |event| {
            event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(is_input))
        })
    };
    loop {
        let locked = matches!(outcome, Err(Error::Store(factloom_store::Error::Locked { .. })));
        if !locked && (each(outcome).is_break() || !events.iter().any(matters)) {
            return Ok(());
        }
        let (first, mut last) = (Instant::now(), Instant::now());
        while let Some(wait) =
            QUIET.checked_sub(last.elapsed()).filter(|_| first.elapsed() < PATIENCE)
        {
            if events.recv_timeout(wait).is_ok_and(matters) {
                last = Instant::now();
            }
        }
        outcome = super::build(folder, paths, options, progress);
    }
}
