//! What a format's reader works with: one file or member of an archive, and where its items go.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

use factloom_core::Document;

use crate::{DOCUMENT_BYTES, Item, ReadOptions, Unreadable, record};

/// Text seldom shrinks to a twentieth, so more than this is taken for a bomb.
const UNPACKED_RATIO: u64 = 200;
const UNPACKED_ALLOWANCE: u64 = 250_000_000;
const NESTING: usize = 4;

/// Takes the items of one file that the user gave.
pub(crate) struct Sink<'a> {
    each: &'a mut dyn FnMut(Item, u64) -> bool,
    options: &'a ReadOptions,
    bytes: Rc<Bytes>,
    reported: u64,
    pub flawless: bool,
    pub stopped: bool,
}

#[derive(Default)]
struct Bytes {
    read: Cell<u64>,
    unpacked: Cell<u64>,
}

impl<'a> Sink<'a> {
    pub fn new(each: &'a mut dyn FnMut(Item, u64) -> bool, options: &'a ReadOptions) -> Sink<'a> {
        Sink { each, options, bytes: Rc::default(), reported: 0, flawless: true, stopped: false }
    }

    /// Fails once no more is wanted.
    pub fn send(&mut self, item: Item) -> io::Result<()> {
        self.flawless &= !matches!(item, Item::Unreadable(_));
        let read = self.bytes.read.get();
        self.stopped = self.stopped || !(self.each)(item, read - self.reported);
        self.reported = read;
        if self.stopped { Err(io::ErrorKind::BrokenPipe.into()) } else { Ok(()) }
    }
}

pub(crate) struct Part<'s, 'a> {
    sink: &'s mut Sink<'a>,
    /// How a message points to it.
    pub place: String,
    pub source: String,
    /// The id that it has if it is one document.
    pub name: Option<String>,
    /// Its format, and its encoding if that is not Unicode.
    pub format: String,
    layout: String,
    depth: usize,
}

impl<'s, 'a> Part<'s, 'a> {
    pub fn new(
        sink: &'s mut Sink<'a>,
        place: String,
        source: String,
        name: Option<String>,
    ) -> Self {
        Part { sink, place, source, name, format: String::new(), layout: String::new(), depth: 0 }
    }

    pub fn options(&self) -> &'a ReadOptions {
        self.sink.options
    }

    /// A member is a source of its own, so that two of them may count their ids from 1.
    pub fn member(&mut self, name: &str) -> Part<'_, 'a> {
        let [place, source] = [&self.place, &self.source].map(|outer| format!("{outer}/{name}"));
        Part { depth: self.depth, ..Part::new(self.sink, place, source, Some(name.into())) }
    }

    /// Runs `read`, and reports its failure. Some parsers panic on a damaged file.
    pub fn attempt(&mut self, read: impl FnOnce(&mut Self) -> io::Result<()>) {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| read(self)));
        if let Err(problem) = outcome.unwrap_or(Err(io::Error::other("it is damaged"))) {
            self.problem("", problem).ok();
        }
    }

    /// `within` follows the file's name, as `:12` does.
    pub fn problem(&mut self, within: &str, problem: impl Display) -> io::Result<()> {
        self.sink
            .send(Item::Unreadable(Unreadable::new(format!("{}{within}", self.place), problem)))
    }

    /// A document of a format that has no columns.
    pub fn article(&mut self, document: Document) -> io::Result<()> {
        self.document("", document, "")
    }

    /// The same where it is all of the file.
    pub fn only_article(&mut self, document: Document) -> io::Result<()> {
        self.article(Document { id: self.name.clone().unwrap_or_default(), ..document })
    }

    /// A document with no id gets one that stays the same when lines move or the file does.
    pub fn document(
        &mut self,
        within: &str,
        mut document: Document,
        columns: &str,
    ) -> io::Result<()> {
        if document.text.len() as u64 > DOCUMENT_BYTES {
            return self.problem(within, too_long());
        }
        let layout = format!("{}{columns}", self.format);
        if layout != self.layout {
            self.sink.send(Item::Layout(format!("{}: {layout}", self.place)))?;
            self.layout = layout;
        }
        if document.id.is_empty() {
            document.id = record::id_of(&document.text);
        }
        self.sink.send(Item::Document(Document { source: self.source.clone(), ..document }.into()))
    }

    /// Counts the file's own bytes as they are read.
    pub fn counted<R: Read>(&self, inner: R) -> impl Read + use<R> {
        let bytes = self.sink.bytes.clone();
        Watched(inner, move |count| {
            bytes.read.update(|read| read + count);
            Ok(())
        })
    }

    /// For a file that is read by seeking, past [`Self::counted`].
    pub fn count_whole(&self, size: u64) {
        self.sink.bytes.read.update(|read| read.max(size));
    }

    /// Puts what a decompressor gives under the limits.
    pub fn unpacked<R: Read>(&mut self, inner: R) -> io::Result<impl Read + use<R>> {
        self.depth += 1;
        if self.depth > NESTING {
            return Err(io::Error::other(format!(
                "archives may nest {NESTING} deep; unpack this one"
            )));
        }
        let bytes = self.sink.bytes.clone();
        Ok(Watched(inner, move |count| {
            bytes.unpacked.update(|unpacked| unpacked + count);
            if bytes.unpacked.get() > UNPACKED_ALLOWANCE.max(UNPACKED_RATIO * bytes.read.get()) {
                return Err(io::Error::other(format!(
                    "it unpacks to over {UNPACKED_RATIO} times its size"
                )));
            }
            Ok(())
        }))
    }
}

pub(crate) fn too_long() -> String {
    format!("a document may have at most {} MB; split this one", DOCUMENT_BYTES / 1_000_000)
}

struct Watched<R, F>(R, F);

impl<R: Read, F: Fn(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(count as u64).map(|()| count)
    }
}
