//! The table of documents, each with its sentences and mentions.

use arrow::array::RecordBatch;
use factloom_core::{Annotations, Date, Document, DocumentNumber, Mention, MentionType, Span};
use lancedb::query::{QueryBase, Select};

use super::columns::{self, Columns};
use super::{Name, Tables, mention_type};
use crate::error::{Error, Result, damaged};

#[derive(Clone, Debug)]
pub struct StoredDocument {
    pub number: DocumentNumber,
    pub document: Document,
    pub annotations: Annotations,
}

/// Enough of a stored document to tell whether one that arrives is new.
#[derive(Clone, Debug)]
pub struct Listing {
    pub number: DocumentNumber,
    pub source: String,
    pub id: String,
    pub url: Option<String>,
    pub date: Option<Date>,
    /// [`Document::content_hash`]
    pub content_hash: String,
    /// [`Document::record_hash`]
    pub record_hash: String,
}

impl Listing {
    pub fn new(number: DocumentNumber, document: &Document) -> Listing {
        let Document { source, id, url, .. } = document;
        let (content_hash, record_hash) = (document.content_hash(), document.record_hash());
        Listing {
            number,
            source: source.clone(),
            id: id.clone(),
            url: url.clone(),
            date: document.date,
            content_hash,
            record_hash,
        }
    }

    /// A hash of its id and its URL, if it has one.
    pub fn address(&self) -> Option<String> {
        self.url.as_ref().map(|url| factloom_core::hash(&(&self.id, url)))
    }
}

/// Spans are stored flat, as start and end in bytes. The mentions' types are joined by commas.
pub(crate) fn batch(rows: &[StoredDocument]) -> RecordBatch {
    let texts = |of: fn(&Document) -> Option<String>| {
        columns::texts(rows.iter().map(|row| of(&row.document)))
    };
    let sentences = rows
        .iter()
        .map(|row| row.annotations.sentences.iter().flat_map(|span| [span.start, span.end]));
    let mentions = || rows.iter().map(|row| row.annotations.mentions.iter());
    let types = mentions().map(|own| {
        own.map(|mention| mention.kind.map_or("", MentionType::name)).collect::<Vec<_>>().join(",")
    });
    columns::batch([
        ("number", columns::numbers(rows.iter().map(|row| Some(row.number.0)))),
        ("source", texts(|document| Some(document.source.clone()))),
        ("id", texts(|document| Some(document.id.clone()))),
        ("text", texts(|document| Some(document.text.clone()))),
        ("title", texts(|document| document.title.clone())),
        ("date", texts(|document| document.date.map(String::from))),
        ("url", texts(|document| document.url.clone())),
        ("metadata", texts(|document| serde_json::to_string(&document.metadata).ok())),
        ("content_hash", texts(|document| Some(document.content_hash()))),
        ("record_hash", texts(|document| Some(document.record_hash()))),
        ("sentences", columns::lists(sentences)),
        (
            "mentions",
            columns::lists(
                mentions()
                    .map(|own| own.flat_map(|mention| [mention.span.start, mention.span.end])),
            ),
        ),
        ("mention_types", columns::texts(types.map(Some))),
        (
            "mentions_given",
            columns::positions(rows.iter().map(|row| row.document.mentions.is_some().into())),
        ),
    ])
}

const HEADING: [&str; 7] = ["number", "source", "id", "title", "date", "url", "metadata"];

/// A document without its text.
fn heading(columns: &Columns, row: usize) -> Result<Document> {
    let text = |name| Ok::<_, Error>(columns.texts(name)?(row).map(String::from));
    Ok(Document {
        source: text("source")?.unwrap_or_default(),
        id: text("id")?.unwrap_or_default(),
        title: text("title")?,
        date: text("date")?.map(|date| date.parse()).transpose().map_err(Error::Damaged)?,
        url: text("url")?,
        metadata: serde_json::from_str(&text("metadata")?.unwrap_or_default()).map_err(damaged)?,
        ..Document::default()
    })
}

pub(crate) fn read(batch: &RecordBatch) -> Result<Vec<StoredDocument>> {
    let columns = Columns(batch);
    let (number, given) = (columns.numbers("number")?, columns.positions("mentions_given")?);
    let (sentences, mentions) = (columns.lists("sentences")?, columns.lists("mentions")?);
    let types = columns.texts("mention_types")?;
    let mention = |(&[start, end], kind): (&[u32; 2], &str)| Mention {
        span: Span { start, end },
        kind: mention_type(kind),
    };
    let row = |row| {
        let annotations = Annotations {
            sentences: sentences(row)
                .as_chunks()
                .0
                .iter()
                .map(|&[start, end]| Span { start, end })
                .collect(),
            mentions: mentions(row)
                .as_chunks()
                .0
                .iter()
                .zip(types(row).unwrap_or_default().split(','))
                .map(mention)
                .collect(),
        };
        let document = Document {
            text: columns.texts("text")?(row).unwrap_or_default().into(),
            mentions: (given(row) == 1).then(|| annotations.mentions.clone()),
            ..heading(&columns, row)?
        };
        Ok(StoredDocument {
            number: DocumentNumber(number(row).unwrap_or_default()),
            document,
            annotations,
        })
    };
    (0..batch.num_rows()).map(row).collect()
}

impl Tables {
    pub fn count_documents(&self) -> Result<usize> {
        self.count(Name::Documents)
    }

    pub fn listings(&self) -> Result<Vec<Listing>> {
        let wanted = Select::columns(&[
            "number",
            "source",
            "id",
            "url",
            "date",
            "content_hash",
            "record_hash",
        ]);
        let mut listings = Vec::new();
        self.scan(self.table(Name::Documents).query().select(wanted), |batch| {
            let columns = Columns(batch);
            let text = |name, row| Ok::<_, Error>(columns.texts(name)?(row).map(String::from));
            for row in 0..batch.num_rows() {
                listings.push(Listing {
                    number: DocumentNumber(columns.numbers("number")?(row).unwrap_or_default()),
                    source: text("source", row)?.unwrap_or_default(),
                    id: text("id", row)?.unwrap_or_default(),
                    url: text("url", row)?,
                    date: text("date", row)?.and_then(|date| date.parse().ok()),
                    content_hash: text("content_hash", row)?.unwrap_or_default(),
                    record_hash: text("record_hash", row)?.unwrap_or_default(),
                });
            }
            Ok(())
        })?;
        Ok(listings)
    }

    /// Every document without its text, in the order of their numbers.
    pub fn headings(&self) -> Result<Vec<(DocumentNumber, Document)>> {
        let mut found = Vec::new();
        self.scan(
            self.table(Name::Documents).query().select(Select::columns(&HEADING)),
            |batch| {
                let (columns, number) = (Columns(batch), Columns(batch).numbers("number")?);
                for row in 0..batch.num_rows() {
                    found.push((
                        DocumentNumber(number(row).unwrap_or_default()),
                        heading(&columns, row)?,
                    ));
                }
                Ok(())
            },
        )?;
        found.sort_by_key(|&(number, _)| number);
        Ok(found)
    }

    /// Gives `each` the documents with these numbers, or else all, some at a time.
    pub fn scan_documents(
        &self,
        numbers: Option<&[DocumentNumber]>,
        mut each: impl FnMut(Vec<StoredDocument>),
    ) -> Result<()> {
        self.scan_of(Name::Documents, numbers, |batch| read(batch).map(&mut each))
    }

    pub fn documents(&self, numbers: &[DocumentNumber]) -> Result<Vec<StoredDocument>> {
        let mut found = Vec::new();
        self.scan_documents(Some(numbers), |rows| found.extend(rows)).map(|()| found)
    }
}
