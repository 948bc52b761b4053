//! Encoded documents in one file that never changes, for another process to merge.
//!
//! It is a ZIP archive of `encoder.json` and, in turn, Arrow streams of documents and of their
//! pairs, with the columns of the tables.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek};
use std::path::{Path, PathBuf};

use arrow::array::RecordBatch;
use arrow::error::ArrowError;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use factloom_core::MentionType;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use zip::{ZipArchive, ZipWriter};

use crate::backup::uncompressed;
use crate::error::{At, Error, Result};
use crate::tables::{documents, pairs};
use crate::{StoredDocument, StoredPair, files};

pub const SHARD_EXTENSION: &str = "shard";
const FORMAT: u32 = 1;
const ENCODER: &str = "encoder.json";

/// All that a shard's rows depend on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoder {
    /// The model's hash.
    pub model: String,
    /// The schema's own types.
    pub types: BTreeMap<MentionType, Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Header<E> {
    format: u32,
    encoder: E,
}

pub struct ShardWriter {
    path: PathBuf,
    archive: ZipWriter<NamedTempFile>,
    batches: usize,
}

impl ShardWriter {
    /// Nothing is at `path` before [`Self::finish`].
    pub fn new(path: &Path, encoder: &Encoder) -> Result<ShardWriter> {
        let mut archive = ZipWriter::new(files::draft(path)?);
        archive.start_file(ENCODER, uncompressed()).at(path)?;
        serde_json::to_writer(&mut archive, &Header { format: FORMAT, encoder })
            .map_err(io::Error::from)
            .at(path)?;
        Ok(ShardWriter { path: path.into(), archive, batches: 0 })
    }

    pub fn add(&mut self, documents: &[StoredDocument], pairs: &[StoredPair]) -> Result<()> {
        for (name, batch) in
            [("documents", documents::batch(documents)), ("pairs", pairs::batch(pairs))]
        {
            self.archive
                .start_file(format!("{}-{name}.arrows", self.batches), uncompressed())
                .at(&self.path)?;
            StreamWriter::try_new(BufWriter::new(&mut self.archive), &batch.schema())
                .and_then(|mut stream| stream.write(&batch).and_then(|()| stream.finish()))
                .map_err(io::Error::other)
                .at(&self.path)?;
        }
        self.batches += 1;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        files::publish(self.archive.finish().at(&self.path)?, &self.path)
    }
}

/// The shard's rows, some documents at a time. Fails unless it was made with `encoder`.
pub fn read_shard(
    path: &Path,
    encoder: &Encoder,
) -> Result<impl Iterator<Item = Result<(Vec<StoredDocument>, Vec<StoredPair>)>>> {
    let refuse = |problem: String| Error::Archive { path: path.into(), problem };
    let mut archive = ZipArchive::new(BufReader::new(File::open(path).at(path)?)).at(path)?;
    let header: Header<serde_json::Value> =
        serde_json::from_reader(archive.by_name(ENCODER).at(path)?)
            .map_err(|error| refuse(error.to_string()))?;
    if header.format != FORMAT {
        return Err(refuse(format!(
            "this shard has format {}; use the factloom that wrote it",
            header.format
        )));
    }
    if serde_json::from_value(header.encoder).ok().as_ref() != Some(encoder) {
        return Err(refuse(
            "this shard was encoded with another model, or other entity types; encode it again"
                .into(),
        ));
    }
    Ok((0..archive.len() / 2).map(move |nth| {
        let mut read = |at| {
            batch(&mut archive, at)
                .map_err(|error| refuse(format!("this shard is damaged: {error}")))
        };
        Ok((documents::read(&read(2 * nth + 1)?)?, pairs::read(&read(2 * nth + 2)?)?))
    }))
}

/// The entry is read to its end first, as only then is its checksum compared.
fn batch(archive: &mut ZipArchive<impl Read + Seek>, at: usize) -> Result<RecordBatch, ArrowError> {
    let mut bytes = Vec::new();
    archive.by_index(at).map_err(io::Error::from)?.read_to_end(&mut bytes)?;
    StreamReader::try_new(&*bytes, None)?
        .next()
        .unwrap_or(Err(io::Error::from(io::ErrorKind::UnexpectedEof).into()))
}
