//! The files under the paths that a user gives.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::part::{Part, Sink};
use crate::{Item, ReadOptions, STANDARD_INPUT, Unreadable};

/// The files under some paths, in a fixed order.
pub struct Inputs {
    files: Vec<Result<Input, Unreadable>>,
    options: ReadOptions,
}

struct Input {
    path: PathBuf,
    /// The whole path, so that it does not matter where the command is run from.
    source: String,
    /// Its path within the folder that was given, and its size. `None` for a stream.
    regular: Option<(String, u64)>,
}

impl Inputs {
    /// Hidden files are left out of folders, and so is each folder that `skip` names.
    pub fn find(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        skip: impl Fn(&Path) -> bool,
    ) -> Inputs {
        let unwanted = |entry: &DirEntry| {
            is_clutter(&entry.file_name().to_string_lossy())
                || if entry.file_type().is_dir() {
                    skip(entry.path())
                } else {
                    // A pipe is read only when it is asked for by name: it might never end.
                    !entry.file_type().is_file()
                }
        };
        let mut files = Vec::new();
        for root in paths.iter().map(AsRef::as_ref) {
            if root == STANDARD_INPUT {
                let (path, source) = (root.into(), STANDARD_INPUT.into());
                files.push(Ok(Input { path, source, regular: None }));
                continue;
            }
            let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| entry.depth() == 0 || !unwanted(entry)) {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => {}
                    Ok(entry) => {
                        let outer = options.within.iter().find(|outer| root.starts_with(outer));
                        if outer.is_none() || !is_clutter(&entry.file_name().to_string_lossy()) {
                            files.push(Ok(Input::new(
                                outer.map_or(root, |outer| outer),
                                entry.path(),
                            )));
                        }
                    }
                    Err(error) => {
                        let problem =
                            error.io_error().map_or(error.to_string(), ToString::to_string);
                        files.push(Err(Unreadable::new(
                            error.path().unwrap_or(root).display(),
                            problem,
                        )));
                    }
                }
            }
        }
        Inputs { files, options: options.clone() }
    }

    /// Why there is nothing to read, if every path failed.
    pub fn failure(&self) -> Option<&Unreadable> {
        self.files.first()?.as_ref().err().filter(|_| self.files.iter().all(Result::is_err))
    }

    /// The size of all the files; `None` if one of them is a stream.
    pub fn bytes(&self) -> Option<u64> {
        self.files.iter().flatten().map(|input| Some(input.regular.as_ref()?.1)).sum()
    }

    /// Takes out the files with this extension, which are not documents.
    pub fn take(&mut self, extension: &str) -> Vec<PathBuf> {
        let has = |input: &Input| input.path.extension().is_some_and(|own| own == extension);
        self.files
            .extract_if(.., |input| input.as_ref().is_ok_and(has))
            .flatten()
            .map(|input| input.path)
            .collect()
    }

    /// Drops each file that is `known`. That gets its whole path, and a hash of all that its
    /// documents depend on.
    pub fn skip(&mut self, mut known: impl FnMut(&str, u128) -> bool) {
        let reader = format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.options);
        self.files.retain(|input| {
            let Ok(Input { path, source, regular: Some((name, _)) }) = input else { return true };
            let mut hasher = blake3::Hasher::new();
            hasher.update(reader.as_bytes()).update(name.as_bytes());
            let hash = File::open(path).and_then(|file| Ok(hasher.update_reader(file)?.finalize()));
            !hash.is_ok_and(|hash| {
                known(source, u128::from_le_bytes(hash.as_bytes().as_chunks().0[0]))
            })
        });
    }

    /// Gives `each` every item, with the bytes of the files that were read for it, until it
    /// returns false.
    pub fn read(self, mut each: impl FnMut(Item, u64) -> bool) {
        for input in self.files {
            let mut sink = Sink::new(&mut each, &self.options);
            match input {
                Ok(input) => input.read(&mut sink),
                Err(unreadable) => sink.send(Item::Unreadable(unreadable)).unwrap_or(()),
            }
            if sink.stopped {
                return;
            }
        }
    }
}

impl Input {
    fn new(root: &Path, path: &Path) -> Input {
        let inner = path.strip_prefix(root).ok().filter(|inner| !inner.is_empty());
        let name = inner.or(path.file_name().map(Path::new)).unwrap_or(path);
        let size = fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len());
        Input {
            path: path.into(),
            // The name of a pipe, such as /dev/fd/63, says nothing of what comes down it.
            source: match size {
                Some(_) => fs::canonicalize(path).unwrap_or(path.into()).display().to_string(),
                None => STANDARD_INPUT.into(),
            },
            regular: size.map(|size| (name.display().to_string(), size)),
        }
    }

    fn read(self, sink: &mut Sink) {
        let Input { path, source, regular } = self;
        let piped = path == Path::new(STANDARD_INPUT);
        let place = if piped { "standard input".into() } else { path.display().to_string() };
        let file = regular.is_some().then_some(path.as_path());
        let mut part = Part::new(sink, place, source.clone(), regular.map(|(name, _)| name));
        part.attempt(|part| {
            let bytes: Box<dyn io::Read> =
                if piped { Box::new(io::stdin()) } else { Box::new(File::open(&path)?) };
            crate::formats::read(part, &mut part.counted(bytes), file)
        });
        if sink.flawless {
            sink.send(Item::Finished(source)).ok();
        }
    }
}

/// What systems and editors leave among a user's files.
pub(crate) fn is_clutter(name: &str) -> bool {
    name.starts_with('.')
        || name.starts_with("~$")
        || ["Thumbs.db", "desktop.ini", "__MACOSX"].contains(&name)
}

/// The file that has a document's source: that file itself, or the archive that it is in. One
/// that cannot be reached just now is taken to be there.
pub fn file_of(source: &str) -> Option<&Path> {
    let absent = |error: io::Error| {
        matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
    };
    Path::new(source)
        .ancestors()
        .find(|path| !path.metadata().is_err_and(absent))
        .filter(|path| !path.is_dir())
}
