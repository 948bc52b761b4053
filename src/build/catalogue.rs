//! Tells new documents from changed, moved and repeated ones.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{self, Path, PathBuf};

use factloom_core::{Document, DocumentNumber, Progress};
use factloom_ingest::{STANDARD_INPUT, file_of};
use factloom_store::{Listing, Removed, State, Tables};
use serde::Serialize;

use crate::error::Result;

/// What became of the documents that were read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Tally {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub left_out: usize,
    pub pruned: usize,
}

#[derive(Default)]
pub(crate) struct Catalogue {
    /// `None` before the first commit.
    tables: Option<Tables>,
    /// The keys of the documents that people removed, and the hashes of their texts and addresses.
    removed: (HashSet<(String, String)>, HashSet<String>),
    /// The id of each file that is one document, which stays by whichever path it is given later.
    file_ids: HashMap<String, String>,
    /// Files that were read before, and have not changed since.
    pub stale: HashSet<PathBuf>,
    /// The old and the new id of each document whose file was renamed.
    pub renamed: Vec<(String, String)>,
    listings: HashMap<DocumentNumber, Listing>,
    by_source: HashMap<(String, String), DocumentNumber>,
    by_address: HashMap<String, DocumentNumber>,
    by_content: HashMap<String, DocumentNumber>,
    /// By id, the stored documents whose file is gone.
    orphans: HashMap<String, DocumentNumber>,
    /// The documents that this run has met.
    met: HashSet<DocumentNumber>,
    /// Copies of stored documents that this run may still change. Dropping such a copy at once
    /// would lose its text whenever a file's ids have shifted.
    held: Vec<Document>,
    pub next: u64,
    /// The documents that are to be deleted.
    pub replaced: Vec<DocumentNumber>,
    pub tally: Tally,
}

pub(crate) type Numbered = (DocumentNumber, Document);

impl Catalogue {
    pub fn new(tables: Option<&Tables>, state: &State) -> Result<Catalogue> {
        let mut catalogue = Catalogue {
            tables: tables.cloned(),
            next: state.next_document,
            ..Catalogue::default()
        };
        for Removed { source, id, content_hash, address } in state.removed.iter().cloned() {
            catalogue.note_file(&source, &id);
            catalogue.removed.0.insert((source, id));
            catalogue.removed.1.extend(address.into_iter().chain([content_hash]));
        }
        let mut gone: HashMap<String, bool> = HashMap::new();
        for listing in tables.map(Tables::listings).transpose()?.unwrap_or_default() {
            if *gone.entry(listing.source.clone()).or_insert_with_key(|source| is_gone(source)) {
                catalogue.orphans.insert(listing.id.clone(), listing.number);
            }
            catalogue.list(listing);
        }
        Ok(catalogue)
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        self.listings.values()
    }

    /// Takes these documents as read again, with no change.
    pub fn keep(&mut self, numbers: &[DocumentNumber]) {
        self.met.extend(numbers);
        self.tally.unchanged += numbers.len();
    }

    /// Those of `documents` that must be stored, with their numbers.
    pub fn admit(
        &mut self,
        documents: Vec<Document>,
        progress: &dyn Progress,
    ) -> Result<Vec<Numbered>> {
        documents
            .into_iter()
            .filter_map(|document| self.admit_one(document, progress).transpose())
            .collect()
    }

    /// Drops the documents from under `paths` that this run has not met. Unless all the input was
    /// `readable`, one may only have been missed, so then its file must be gone.
    pub fn prune(&mut self, paths: &[impl AsRef<Path>], readable: bool) {
        let whole = |path: &Path| fs::canonicalize(path).or_else(|_| path::absolute(path)).ok();
        let roots: Vec<_> = paths.iter().filter_map(|path| whole(path.as_ref())).collect();
        let lost = self.listings.extract_if(|number, own| {
            !self.met.contains(number)
                && roots.iter().any(|root| Path::new(&own.source).starts_with(root))
                && (readable || is_gone(&own.source))
        });
        let lost: Vec<DocumentNumber> = lost.map(|(number, _)| number).collect();
        self.tally.pruned = lost.len();
        self.replaced.extend(lost);
    }

    /// Admits the documents that had to wait for the end of the input.
    pub fn finish(&mut self, progress: &dyn Progress) -> Result<Vec<Numbered>> {
        self.met.extend(self.listings.keys());
        let held = std::mem::take(&mut self.held);
        self.admit(held, progress)
    }

    fn admit_one(
        &mut self,
        mut document: Document,
        progress: &dyn Progress,
    ) -> Result<Option<Numbered>> {
        if let Some(id) = self.file_ids.get(&document.source)
            && is_whole_file(&document.source, &document.id)
        {
            document.id = id.clone();
        }
        let new = Listing::new(DocumentNumber(self.next), &document);
        if self.was_removed(&new) {
            return Ok(self.leave_out(&document, "it was removed", progress));
        }
        let old = self.earlier_version(&new, &document.text)?.cloned();
        if let Some(old) = &old {
            if old.record_hash == new.record_hash
                && (old.source == new.source || !is_gone(&old.source))
            {
                self.keep(&[old.number]);
                return Ok(None);
            }
            if let Some(reason) = self.why_it_stays(old, &new) {
                return Ok(self.leave_out(&document, &reason, progress));
            }
            if self.met.contains(&old.number) {
                progress.note(&format!(
                    "{}: this id came before, and the later document replaces the earlier",
                    document.place()
                ));
            }
            self.listings.remove(&old.number);
            self.replaced.push(old.number);
            self.renamed.extend((old.id != new.id).then(|| (old.id.clone(), new.id.clone())));
        }
        Ok(match self.find(&self.by_content, &new.content_hash) {
            Some(original) if self.met.contains(&original.number) => {
                let reason = format!("it is a duplicate of {:?}", original.id);
                self.leave_out(&document, &reason, progress)
            }
            Some(_) => {
                self.held.push(document);
                None
            }
            None => {
                let number = new.number;
                *if old.is_some() { &mut self.tally.updated } else { &mut self.tally.added } += 1;
                self.met.insert(number);
                self.list(new);
                Some((number, document))
            }
        })
    }

    fn leave_out(
        &mut self,
        document: &Document,
        reason: &str,
        progress: &dyn Progress,
    ) -> Option<Numbered> {
        progress.note(&format!("{}: left out, as {reason}", document.place()));
        self.tally.left_out += 1;
        None
    }

    fn was_removed(&self, new: &Listing) -> bool {
        let (keys, hashes) = &self.removed;
        (new.source != STANDARD_INPUT && keys.contains(&(new.source.clone(), new.id.clone())))
            || new.address().iter().chain([&new.content_hash]).any(|hash| hashes.contains(hash))
    }

    /// `None` if the `new` version is to replace the `old`.
    fn why_it_stays(&self, old: &Listing, new: &Listing) -> Option<String> {
        let older = old.source != new.source
            && old.date.zip(new.date).is_some_and(|(old, new)| old.is_after(new));
        // Two versions would otherwise replace each other in turn, with every build.
        let replaced = || {
            !is_gone(&old.source)
                && file_of(&new.source).is_some_and(|file| self.stale.contains(file))
        };
        if old.content_hash == new.content_hash
            && old.source == new.source
            && self.met.contains(&old.number)
        {
            Some(format!("it is a duplicate of {:?}", old.id))
        } else {
            (older || replaced()).then(|| format!("a later version of it came from {}", old.source))
        }
    }

    fn earlier_version(&self, new: &Listing, text: &str) -> Result<Option<&Listing>> {
        // Standard input may have brought several with one id.
        let itself = self
            .find(&self.by_content, &new.content_hash)
            .filter(|old| (&old.source, &old.id) == (&new.source, &new.id));
        let same_key = itself.or(self.find(&self.by_source, &(new.source.clone(), new.id.clone())));
        let same_url = new.address().and_then(|own| self.find(&self.by_address, &own));
        let moved =
            self.find(&self.by_content, &new.content_hash).filter(|old| is_gone(&old.source));
        let trusted =
            |old: &&Listing| new.source != STANDARD_INPUT || old.content_hash == new.content_hash;
        if let Some(old) = same_key.filter(trusted).or(same_url).or(moved) {
            return Ok(Some(old));
        }
        // Two pipes, or a lost file and a new one, may each count their ids from 1.
        let Some(old) = same_key.or_else(|| self.find(&self.orphans, &new.id)) else {
            return Ok(None);
        };
        let stored =
            self.tables.as_ref().map(|tables| tables.documents(&[old.number])).transpose()?;
        // One that this run has brought is not in the tables yet, and is kept beside the new one.
        Ok(stored
            .iter()
            .flatten()
            .any(|stored| is_revision(&stored.document.text, text))
            .then_some(old))
    }

    /// The indexes keep the keys of replaced documents, which then lead nowhere.
    fn find<K: Eq + std::hash::Hash>(
        &self,
        index: &HashMap<K, DocumentNumber>,
        key: &K,
    ) -> Option<&Listing> {
        self.listings.get(index.get(key)?)
    }

    fn note_file(&mut self, source: &str, id: &str) {
        if is_whole_file(source, id) {
            self.file_ids.insert(source.into(), id.into());
        }
    }

    fn list(&mut self, listing: Listing) {
        let number = listing.number;
        self.next = self.next.max(number.0 + 1);
        self.by_source.insert((listing.source.clone(), listing.id.clone()), number);
        self.by_address.extend(listing.address().map(|own| (own, number)));
        self.note_file(&listing.source, &listing.id);
        self.by_content.insert(listing.content_hash.clone(), number);
        self.listings.insert(number, listing);
    }
}

/// Whether two texts share half the words of the longer one. Unrelated articles share a fifth.
fn is_revision(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| text.split_whitespace().collect::<HashSet<_>>());
    2 * one.intersection(&other).count() >= one.len().max(other.len())
}

fn is_whole_file(source: &str, id: &str) -> bool {
    source != STANDARD_INPUT && Path::new(source).ends_with(id)
}

fn is_gone(source: &str) -> bool {
    source != STANDARD_INPUT && file_of(source).is_none()
}
