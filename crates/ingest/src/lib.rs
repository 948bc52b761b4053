//! Reads files, folders and standard input as a stream of documents.

mod dates;
mod decode;
mod export;
mod formats;
mod inputs;
mod part;
mod record;

use std::fmt::Display;

use factloom_core::Document;

pub use crate::dates::DateOrder;
pub use crate::decode::{Encoding, read_text};
pub use crate::inputs::{Inputs, file_of};
pub use crate::record::{Columns, document_from_json};

/// The most text that one document may have. A long novel is under a third of this.
pub const DOCUMENT_BYTES: u64 = 10_000_000;

/// The most for a file that is read whole, such as a page, a feed, a PDF or an export.
const WHOLE_BYTES: u64 = 200_000_000;

/// The path that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// What a file cannot say of itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub columns: Columns,
    /// How to read a date such as 03/04/2019. Without it, one with two readings is not used.
    pub date_order: Option<DateOrder>,
    /// By default it is detected, and JSON is UTF-8.
    pub encoding: Option<Encoding>,
    /// Files under these folders get the ids that they would if the folder had been given.
    pub within: Vec<std::path::PathBuf>,
}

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

#[derive(Debug)]
pub enum Item {
    /// How the documents that follow are read: the file, its format, and its columns.
    Layout(String),
    Document(Box<Document>),
    Unreadable(Unreadable),
    /// All of the file with this whole path has been read, with no problem.
    Finished(String),
}
