//! Streams the input in chunks that keep every core busy, and reports what is left out.

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use factloom_core::{Document, Progress, Schema, Unit};
use factloom_ingest::{Inputs, Unreadable};
use factloom_store::is_knowledge_base;

use crate::error::{Error, Result};

const CHUNK_BYTES_PER_CORE: usize = 64_000;
/// A slow pipe gets its results without waiting for a full chunk.
const LULL: Duration = Duration::from_millis(50);

/// What became of the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Intake {
    /// Documents that were read, with those left out.
    pub read: usize,
    /// Documents that are empty or not English.
    pub left_out: usize,
    /// Files, lines and fields that could not be read. Each was named in a note.
    pub unreadable: usize,
}

/// Fails if none of the paths is there.
pub(crate) fn find(paths: &[impl AsRef<Path>]) -> Result<Inputs> {
    let inputs = Inputs::find(paths, is_knowledge_base);
    inputs.failure().cloned().map_or(Ok(inputs), |failure| Err(failure.into()))
}

pub(crate) fn stream(
    inputs: Inputs,
    schema: &Schema,
    progress: &dyn Progress,
    mut each: impl FnMut(Vec<Document>) -> Result<()>,
) -> Result<Intake> {
    progress.start("Reading", inputs.bytes(), Unit::Bytes);
    let (sender, items) = mpsc::sync_channel(16);
    // It is not joined: after a failure it may be waiting on standard input for ever.
    thread::spawn(move || inputs.read(|item, bytes| sender.send((item, bytes)).is_ok()));

    let mut intake = Intake::default();
    while let Ok(first) = items.recv() {
        let (mut chunk, mut chunk_bytes) = (Vec::new(), 0);
        for (item, bytes) in
            [first].into_iter().chain(std::iter::from_fn(|| items.recv_timeout(LULL).ok()))
        {
            match item.and_then(|document| check_types(document, schema)) {
                Ok(document) => chunk.extend(intake.admit(document, progress)),
                Err(unreadable) => {
                    intake.unreadable += 1;
                    progress.note(&unreadable.to_string());
                }
            }
            chunk_bytes += bytes;
            if chunk_bytes as usize >= CHUNK_BYTES_PER_CORE * rayon::current_num_threads() {
                break;
            }
        }
        each(chunk)?;
        progress.advance(chunk_bytes);
    }
    if intake.read == 0 && intake.unreadable > 0 { Err(Error::NothingRead) } else { Ok(intake) }
}

fn check_types(document: Document, schema: &Schema) -> Result<Document, Unreadable> {
    let checked = document
        .mentions
        .iter()
        .flatten()
        .filter_map(|mention| mention.kind)
        .try_for_each(|kind| schema.check_type(kind));
    checked.map_err(|problem| Unreadable { place: document.place(), problem }).map(|()| document)
}

impl Intake {
    fn admit(&mut self, document: Document, progress: &dyn Progress) -> Option<Document> {
        self.read += 1;
        let reason = match &document {
            empty if empty.text.trim().is_empty() => "it is empty",
            foreign if !foreign.may_be_english() => "it is not in English",
            _ => return Some(document),
        };
        self.left_out += 1;
        progress.note(&format!("{}: left out, as {reason}", document.place()));
        None
    }
}
