//! Encodes documents, and gathers their rows for the tables.

use factloom_core::{Document, DocumentNumber, Encoded, Gazetteer, Progress, Schema, Unit};
use factloom_store::{StoredDocument, StoredPair, Tables};

use super::catalogue::Numbered;
use crate::engine::Engine;
use crate::error::Result;

/// Each write makes a file, so rows are gathered until they take about this much memory.
const WRITE_BYTES: usize = 24 << 20;

pub(crate) struct Rows {
    listed: Gazetteer,
    pub documents: Vec<StoredDocument>,
    pub pairs: Vec<StoredPair>,
}

impl Rows {
    pub fn new(schema: &Schema) -> Rows {
        Rows { listed: Gazetteer::new(&schema.types), documents: Vec::new(), pairs: Vec::new() }
    }

    pub fn encode(
        &mut self,
        numbered: Vec<Numbered>,
        engine: &Engine,
        progress: &dyn Progress,
    ) -> Result<()> {
        if numbered.is_empty() {
            return Ok(());
        }
        let (numbers, documents): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();
        let encoded = engine.model(progress)?.encode(&documents, &self.listed)?;
        for ((number, document), encoded) in numbers.into_iter().zip(documents).zip(encoded) {
            self.push(number, document, encoded);
        }
        Ok(())
    }

    pub fn push(
        &mut self,
        number: DocumentNumber,
        document: Document,
        Encoded { annotations, pairs }: Encoded,
    ) {
        self.pairs.extend(pairs.into_iter().map(|pair| StoredPair { document: number, pair }));
        self.documents.push(StoredDocument { number, document, annotations });
    }

    pub fn len(&self) -> usize {
        self.documents.len() + self.pairs.len()
    }

    pub fn is_full(&self) -> bool {
        let text: usize = self.documents.iter().map(|stored| stored.document.text.len()).sum();
        text + size_of_val(self.pairs.as_slice()) >= WRITE_BYTES
    }

    /// Hands the rows to `write`, and is empty again.
    pub fn flush(
        &mut self,
        write: impl FnOnce(&[StoredDocument], &[StoredPair]) -> Result<(), factloom_store::Error>,
    ) -> Result<()> {
        Ok(write(&std::mem::take(&mut self.documents), &std::mem::take(&mut self.pairs))?)
    }
}

/// Replaces every stored document's mentions and pairs.
pub(crate) fn encode_again(
    tables: &Tables,
    schema: &Schema,
    engine: &Engine,
    progress: &dyn Progress,
) -> Result<()> {
    let numbers: Vec<DocumentNumber> =
        tables.listings()?.iter().map(|listing| listing.number).collect();
    progress.start("Encoding the stored text again", Some(numbers.len() as u64), Unit::Items);
    let mut rows = Rows::new(schema);
    for numbers in numbers.chunks(400) {
        let mut stored =
            tables.documents(numbers)?.into_iter().map(|own| (own.number, own.document)).peekable();
        tables.delete(numbers)?;
        while stored.peek().is_some() {
            let some: Vec<Numbered> = stored.by_ref().take(50).collect();
            progress.advance(some.len() as u64);
            rows.encode(some, engine, progress)?;
        }
        rows.flush(|documents, pairs| tables.add(documents, pairs))?;
    }
    Ok(())
}
