//! Streams the input in chunks that keep every core busy, and reports what is left out.

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use factloom_core::{Document, Progress, Schema, Unit};
use factloom_ingest::{Inputs, Item, ReadOptions, Unreadable};
use factloom_store::is_knowledge_base;

use crate::error::{Error, Result};

/// The name of the thread that parses files. A panic on it is reported as a damaged file, so a
/// program may keep its own panic hook quiet there.
pub const READER_THREAD: &str = "factloom-reader";

const CHUNK_BYTES_PER_CORE: usize = 64_000;
/// A slow pipe gets its results without waiting for a full chunk.
const LULL: Duration = Duration::from_millis(50);

/// What became of the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Intake {
    /// Documents that were read, with those left out.
    pub read: usize,
    /// Documents that are empty or not English.
    pub left_out: usize,
    /// Files, lines and fields that could not be read. Each was named in a note.
    pub unreadable: usize,
}

/// Fails if none of the paths is there.
pub(crate) fn find(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Inputs> {
    let inputs = Inputs::find(paths, options, is_knowledge_base);
    inputs.failure().cloned().map_or(Ok(inputs), |failure| Err(failure.into()))
}

/// `each` gets the documents, and `other` the layouts and the files that are finished.
pub(crate) fn stream(
    inputs: Inputs,
    schema: &Schema,
    progress: &dyn Progress,
    mut other: impl FnMut(Item),
    mut each: impl FnMut(Vec<Document>) -> Result<()>,
) -> Result<Intake> {
    progress.start("Reading", inputs.bytes(), Unit::Bytes);
    let (sender, items) = mpsc::sync_channel(64);
    // It is not joined: after a failure it may be waiting on standard input for ever.
    let reader = thread::Builder::new().name(READER_THREAD.into()).stack_size(64 << 20);
    let read = move || inputs.read(|item, bytes| sender.send((item, bytes)).is_ok());
    reader.spawn(read).expect("a thread can be started");

    let (mut intake, mut refused) = (Intake::default(), 0);
    while let Ok(first) = items.recv() {
        let (mut chunk, mut text_bytes, mut file_bytes) = (Vec::new(), 0, 0);
        for (item, bytes) in
            [first].into_iter().chain(std::iter::from_fn(|| items.recv_timeout(LULL).ok()))
        {
            match item {
                Item::Document(document) => {
                    let before = intake.unreadable;
                    text_bytes += document.text.len();
                    chunk.extend(intake.admit(*document, schema, progress));
                    refused += intake.unreadable - before;
                }
                Item::Unreadable(unreadable) => intake.refuse(&unreadable, progress),
                Item::Finished(_) if std::mem::take(&mut refused) > 0 => {}
                item => other(item),
            }
            file_bytes += bytes;
            if text_bytes >= CHUNK_BYTES_PER_CORE * rayon::current_num_threads() {
                break;
            }
        }
        each(chunk)?;
        progress.advance(file_bytes);
    }
    Ok(intake)
}

impl Intake {
    /// The document, unless it is to be left out.
    pub(crate) fn admit(
        &mut self,
        document: Document,
        schema: &Schema,
        progress: &dyn Progress,
    ) -> Option<Document> {
        let mut kinds = document.mentions.iter().flatten().filter_map(|mention| mention.kind);
        if let Err(problem) = kinds.try_for_each(|kind| schema.check_type(kind)) {
            self.refuse(&Unreadable { place: document.place(), problem }, progress);
            return None;
        }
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

    pub(crate) fn refuse(&mut self, problem: &impl ToString, progress: &dyn Progress) {
        self.unreadable += 1;
        progress.note(&problem.to_string());
    }

    /// Fails if there was input, and all of it was unreadable.
    pub(crate) fn checked(self) -> Result<Intake> {
        if self.read == 0 && self.unreadable > 0 { Err(Error::NothingRead) } else { Ok(self) }
    }
}
