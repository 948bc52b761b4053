//! A knowledge base as one ZIP file, and back.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::error::{At, Error, Result};
use crate::graph::generation;
use crate::{Snapshot, Writer, files, manifest, tables};

/// Vectors hardly shrink, and both stores compress their text.
pub(crate) fn uncompressed() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true)
}

fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    let archive = ZipArchive::new(BufReader::new(File::open(path).at(path)?)).ok();
    let own = archive.filter(|archive| archive.index_for_name(manifest::NAME).is_some());
    own.ok_or_else(|| Error::Archive {
        path: path.into(),
        problem: "this is not a whole factloom backup".into(),
    })
}

impl Writer {
    /// Writes the last commit to `path`, where there must be nothing but an earlier backup.
    pub fn back_up(&self, path: &Path) -> Result<()> {
        if path.exists() && open(path).is_err() {
            return Err(Error::Archive {
                path: path.into(),
                problem: "this is there already, and is no backup; name another file".into(),
            });
        }
        let commit =
            self.manifest.commit.as_ref().ok_or_else(|| Error::Missing(self.folder.clone()))?;
        let parts = [
            self.folder.join(manifest::NAME),
            self.folder.join(tables::FOLDER),
            generation::folder(&self.folder, commit.graph),
        ];
        let mut archive = ZipWriter::new(files::draft(path)?);
        for entry in parts.into_iter().flat_map(WalkDir::new) {
            let file = entry.map_err(io::Error::from).at(&self.folder)?.into_path();
            if let Ok(name) = file.strip_prefix(&self.folder)
                && file.is_file()
            {
                archive.start_file_from_path(name, uncompressed()).at(path)?;
                io::copy(&mut File::open(&file).at(&file)?, &mut archive).at(path)?;
            }
        }
        files::publish(archive.finish().at(path)?, path)
    }
}

/// Makes `folder`, which must be missing or empty, from a backup. It is checked first.
pub fn restore(path: &Path, folder: &Path) -> Result<()> {
    let mut archive = open(path)?;
    if folder.exists() && !files::entries(folder).is_ok_and(|entries| entries.is_empty()) {
        return Err(Error::Archive {
            path: folder.into(),
            problem: "this is not an empty folder; restore into another with --kb".into(),
        });
    }
    let beside = tempfile::tempdir_in(files::parent(folder)?).at(folder)?;
    let draft = beside.path().join("kb");
    archive.extract(&draft).at(path)?;
    Snapshot::open(&draft)?.check()?;
    files::sync(&draft)?;
    fs::rename(&draft, folder).at(folder)
}
