//! Tells new documents from changed, moved and repeated ones.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use factloom_core::{Document, DocumentNumber, Progress};
use factloom_ingest::STANDARD_INPUT;
use factloom_store::Listing;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub duplicates: usize,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    listings: HashMap<DocumentNumber, Listing>,
    by_source: HashMap<(String, String), DocumentNumber>,
    by_url: HashMap<(String, String), DocumentNumber>,
    by_content: HashMap<String, DocumentNumber>,
    next: u64,
    /// The documents that this run has met.
    met: HashSet<DocumentNumber>,
    /// Copies of stored documents that this run may still change. Dropping such a copy at once
    /// would lose its text whenever a file's ids have shifted.
    held: Vec<Document>,
    pub replaced: Vec<DocumentNumber>,
    pub tally: Tally,
}

impl Catalogue {
    pub fn new(listings: Vec<Listing>) -> Catalogue {
        let mut catalogue = Catalogue::default();
        listings.into_iter().for_each(|listing| catalogue.list(listing));
        catalogue
    }

    /// Those of `documents` that must be stored, with their numbers.
    pub fn admit(
        &mut self,
        documents: Vec<Document>,
        progress: &dyn Progress,
    ) -> Vec<(DocumentNumber, Document)> {
        documents.into_iter().filter_map(|document| self.admit_one(document, progress)).collect()
    }

    /// The same for the documents that had to wait for the end of the input.
    pub fn finish(&mut self, progress: &dyn Progress) -> Vec<(DocumentNumber, Document)> {
        self.met.extend(self.listings.keys());
        let held = std::mem::take(&mut self.held);
        self.admit(held, progress)
    }

    fn admit_one(
        &mut self,
        document: Document,
        progress: &dyn Progress,
    ) -> Option<(DocumentNumber, Document)> {
        let new = Listing::new(DocumentNumber(self.next), &document);
        let by_url = || self.find(&self.by_url, &(new.url.clone()?, new.id.clone()));
        let moved =
            || self.find(&self.by_content, &new.content_hash).filter(|old| is_gone(&old.source));
        let old = self
            .find(&self.by_source, &(new.source.clone(), new.id.clone()))
            .or_else(by_url)
            .or_else(moved)
            .cloned();
        if let Some(old) = &old {
            if old.record_hash == new.record_hash
                && (old.source == new.source || !is_gone(&old.source))
            {
                self.met.insert(old.number);
                self.tally.unchanged += 1;
                return None;
            }
            if self.met.contains(&old.number) {
                progress.note(&format!(
                    "{}: this id came before, and the later document replaces the earlier",
                    document.place()
                ));
            }
            self.listings.remove(&old.number);
            self.replaced.push(old.number);
        }
        match self.find(&self.by_content, &new.content_hash) {
            Some(original) if self.met.contains(&original.number) => {
                progress.note(&format!(
                    "{}: left out, as it is a duplicate of {:?}",
                    document.place(),
                    original.id
                ));
                self.tally.duplicates += 1;
            }
            Some(_) => self.held.push(document),
            None => {
                let number = new.number;
                *if old.is_some() { &mut self.tally.updated } else { &mut self.tally.added } += 1;
                self.met.insert(number);
                self.list(new);
                return Some((number, document));
            }
        }
        None
    }

    /// The indexes keep the keys of replaced documents, which then lead nowhere.
    fn find<K: Eq + std::hash::Hash>(
        &self,
        index: &HashMap<K, DocumentNumber>,
        key: &K,
    ) -> Option<&Listing> {
        self.listings.get(index.get(key)?)
    }

    fn list(&mut self, listing: Listing) {
        let number = listing.number;
        self.next = self.next.max(number.0 + 1);
        self.by_source.insert((listing.source.clone(), listing.id.clone()), number);
        self.by_url.extend(listing.url.clone().map(|url| ((url, listing.id.clone()), number)));
        self.by_content.insert(listing.content_hash.clone(), number);
        self.listings.insert(number, listing);
    }
}

fn is_gone(source: &str) -> bool {
    source != STANDARD_INPUT && !Path::new(source).exists()
}
