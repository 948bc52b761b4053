//! Reads files, folders and standard input as a stream of documents.

mod record;
mod source;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use factloom_core::Document;
use walkdir::WalkDir;

use crate::source::Source;
pub use crate::source::read_text;

/// The most that one document may take up in its file. A long novel is under a third of this.
pub const DOCUMENT_BYTES: u64 = 10_000_000;

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// A file, a line or a field that could not be read. The rest of the input goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Unreadable {
    pub place: String,
    pub problem: String,
}

impl Unreadable {
    fn new(place: impl Display, problem: impl Display) -> Unreadable {
        Unreadable { place: place.to_string(), problem: problem.to_string() }
    }
}

pub type Item = Result<Document, Unreadable>;

/// The files under some paths, in a fixed order.
pub struct Inputs(Vec<Result<Source, Unreadable>>);

impl Inputs {
    /// Hidden files are left out of folders, and so is each folder that `skip` names.
    pub fn find(paths: &[impl AsRef<Path>], skip: impl Fn(&Path) -> bool) -> Inputs {
        let mut sources = Vec::new();
        for root in paths.iter().map(AsRef::as_ref) {
            if root == STANDARD_INPUT {
                sources.push(Ok(Source::standard_input()));
                continue;
            }
            let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
            let unwanted = |entry: &walkdir::DirEntry| {
                entry.is_hidden() || (entry.file_type().is_dir() && skip(entry.path()))
            };
            for entry in walk.filter_entry(|entry| entry.depth() == 0 || !unwanted(entry)) {
                sources.extend(match entry {
                    // A pipe is read only when it is asked for by name: it might never end.
                    Ok(entry)
                        if entry.file_type().is_dir()
                            || (entry.depth() > 0 && !entry.file_type().is_file()) =>
                    {
                        None
                    }
                    Ok(entry) => {
                        Some(Ok(Source::file(entry.path(), &name_under(root, entry.path()))))
                    }
                    Err(error) => {
                        let problem =
                            error.io_error().map_or(error.to_string(), ToString::to_string);
                        Some(Err(Unreadable::new(error.path().unwrap_or(root).display(), problem)))
                    }
                });
            }
        }
        Inputs(sources)
    }

    /// Why there is nothing to read, if every path failed.
    pub fn failure(&self) -> Option<&Unreadable> {
        self.0.first()?.as_ref().err().filter(|_| self.0.iter().all(Result::is_err))
    }

    /// The size of all the files; `None` if one of them is a stream.
    pub fn bytes(&self) -> Option<u64> {
        self.0.iter().flatten().map(Source::bytes).sum()
    }

    /// Gives `each` every item, with the bytes that were read for it, until it returns false.
    pub fn read(self, mut each: impl FnMut(Item, u64) -> bool) {
        self.0.into_iter().all(|source| match source.and_then(|source| source.read(&mut each)) {
            Ok(go_on) => go_on,
            Err(unreadable) => each(Err(unreadable), 0),
        });
    }
}

/// A text file's id: its path within the folder that was given, or else its name.
fn name_under(root: &Path, file: &Path) -> PathBuf {
    let inner = file.strip_prefix(root).ok().filter(|inner| !inner.is_empty());
    inner.or(file.file_name().map(Path::new)).unwrap_or(file).into()
}
