//! Encodes documents, and writes them to the tables.

use factloom_core::{Document, DocumentNumber, Gazetteer, Progress, Unit};
use factloom_store::{StoredDocument, StoredPair, Tables};

use crate::engine::Engine;
use crate::error::Result;

/// Each write makes a file, so rows are gathered until they take about this much memory.
const WRITE_BYTES: usize = 24 << 20;

pub(crate) struct Rows<'a> {
    tables: &'a Tables,
    engine: &'a Engine,
    listed: Gazetteer,
    documents: Vec<StoredDocument>,
    pairs: Vec<StoredPair>,
}

impl<'a> Rows<'a> {
    pub fn new(tables: &'a Tables, engine: &'a Engine, listed: Gazetteer) -> Rows<'a> {
        Rows { tables, engine, listed, documents: Vec::new(), pairs: Vec::new() }
    }

    /// Replaces every stored document's mentions and pairs.
    pub fn encode_again(&mut self, progress: &dyn Progress) -> Result<()> {
        let numbers: Vec<DocumentNumber> =
            self.tables.listings()?.iter().map(|listing| listing.number).collect();
        progress.start("Reading again for the new types", Some(numbers.len() as u64), Unit::Items);
        for numbers in numbers.chunks(250) {
            let stored = self.tables.documents(numbers)?;
            self.tables.delete(numbers)?;
            self.add(
                stored.into_iter().map(|stored| (stored.number, stored.document)).collect(),
                progress,
            )?;
            progress.advance(numbers.len() as u64);
        }
        self.write()
    }

    pub fn add(
        &mut self,
        numbered: Vec<(DocumentNumber, Document)>,
        progress: &dyn Progress,
    ) -> Result<()> {
        if numbered.is_empty() {
            return Ok(());
        }
        let (numbers, documents): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();
        let encoded = self.engine.model(progress)?.encode(&documents, &self.listed)?;
        for ((number, document), encoded) in numbers.into_iter().zip(documents).zip(encoded) {
            self.pairs.extend(
                encoded.pairs.into_iter().map(|pair| StoredPair { document: number, pair }),
            );
            self.documents.push(StoredDocument {
                number,
                document,
                annotations: encoded.annotations,
            });
        }
        let text: usize = self.documents.iter().map(|stored| stored.document.text.len()).sum();
        if text + size_of_val(self.pairs.as_slice()) >= WRITE_BYTES { self.write() } else { Ok(()) }
    }

    pub fn write(&mut self) -> Result<()> {
        Ok(self
            .tables
            .add(&std::mem::take(&mut self.documents), &std::mem::take(&mut self.pairs))?)
    }
}
