//! Spares a build the parsing of files that it has read before.
//!
//! A file's stamp has a hash of its bytes, and the sum of its documents' hashes. If its bytes and
//! what is stored of it still give those, reading it would change nothing.

use std::collections::HashMap;

use factloom_core::{Document, DocumentNumber};
use factloom_ingest::{Inputs, file_of};
use factloom_store::{Stamp, Stamps};

use super::catalogue::Catalogue;

#[derive(Default)]
pub(super) struct Stamper {
    pub stamps: Stamps,
    /// Those of the files that are being read.
    drafts: HashMap<String, Stamp>,
}

fn file(source: &str) -> Option<String> {
    Some(file_of(source)?.display().to_string())
}

fn number(record_hash: &str) -> u128 {
    u128::from_str_radix(record_hash, 16).unwrap_or_default()
}

impl Stamper {
    /// Takes the unchanged files out of `inputs`, and tells the catalogue of their documents.
    pub fn new(mut stamps: Stamps, inputs: &mut Inputs, catalogue: &mut Catalogue) -> Stamper {
        let (mut files, mut stored) =
            (HashMap::new(), HashMap::<String, (u128, Vec<DocumentNumber>)>::new());
        for listing in catalogue.listings() {
            if let Some(file) =
                files.entry(&listing.source).or_insert_with(|| file(&listing.source))
            {
                let (sum, numbers) = stored.entry(file.clone()).or_default();
                *sum = sum.wrapping_add(number(&listing.record_hash));
                numbers.push(listing.number);
            }
        }
        stamps.retain(|file, _| stored.contains_key(file) || file_of(file).is_some());
        let mut drafts = HashMap::new();
        inputs.skip(|file, bytes| {
            let Some(stamp) = stamps.remove(file).filter(|stamp| stamp.bytes == bytes) else {
                drafts.insert(file.to_owned(), Stamp { bytes, documents: 0 });
                return false;
            };
            stamps.insert(file.into(), stamp);
            let same = stored.get(file).filter(|(sum, _)| *sum == stamp.documents);
            match same {
                Some((_, numbers)) => catalogue.keep(numbers),
                None => drop(catalogue.stale.insert(file.into())),
            }
            same.is_some()
        });
        Stamper { stamps, drafts }
    }

    pub fn saw(&mut self, documents: &[Document]) {
        for own in documents.chunk_by(|a, b| a.source == b.source) {
            if let Some(draft) = file(&own[0].source).and_then(|file| self.drafts.get_mut(&file)) {
                let hashes = own.iter().map(|document| number(&document.record_hash()));
                draft.documents = hashes.fold(draft.documents, u128::wrapping_add);
            }
        }
    }

    /// For files that were read to their end with no problem.
    pub fn stamp(&mut self, finished: Vec<String>) {
        self.stamps.extend(finished.iter().filter_map(|file| self.drafts.remove_entry(file)));
    }
}
