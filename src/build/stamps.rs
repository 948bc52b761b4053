//! Spares a build the parsing of files that it has read before.
//!
//! A file's stamp is the sum of a hash of its bytes and the hashes of its documents. If the same
//! sum comes from its bytes now and from what is stored of it, reading it would change nothing.

use std::collections::HashMap;

use factloom_core::{Document, DocumentNumber};
use factloom_ingest::{Inputs, file_of};
use factloom_store::Stamps;

use super::catalogue::Catalogue;

#[derive(Default)]
pub(super) struct Stamper {
    pub stamps: Stamps,
    /// The sums so far, for the files that are being read.
    sums: HashMap<String, u128>,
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
        stamps.retain(|file, _| stored.contains_key(file));
        let mut sums = HashMap::new();
        inputs.skip(|file, hash| {
            let same = stored
                .get(file)
                .filter(|(sum, _)| stamps.get(file) == Some(&sum.wrapping_add(hash)));
            match same {
                Some((_, numbers)) => catalogue.keep(numbers),
                None => drop(sums.insert(file.to_owned(), hash)),
            }
            same.is_some()
        });
        Stamper { stamps, sums }
    }

    pub fn saw(&mut self, documents: &[Document]) {
        for own in documents.chunk_by(|a, b| a.source == b.source) {
            if let Some(sum) = file(&own[0].source).and_then(|file| self.sums.get_mut(&file)) {
                own.iter()
                    .for_each(|document| *sum = sum.wrapping_add(number(&document.record_hash())));
            }
        }
    }

    /// For files that were read to their end with no problem.
    pub fn stamp(&mut self, finished: Vec<String>) {
        self.stamps.extend(finished.iter().filter_map(|file| self.sums.remove_entry(file)));
    }
}
