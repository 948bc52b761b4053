//! The graph's folders. Each commit writes a new generation, which never changes afterwards, as
//! Oxigraph cannot be read beside a writer. It shares the files of the one before, by hard links.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use oxigraph::model::{GraphNameRef, NamedNodeRef, NamedOrBlankNode, Quad};
use oxigraph::store::Store;
use serde::{Deserialize, Serialize};

use super::quads::Quads;
use crate::error::{At, REBUILD, Result, damaged};

/// The file on which its readers hold a shared lock.
const READERS: &str = "readers.lock";
/// RocksDB can crash on a file that a bad copy has cut short, so the sizes are checked first.
const INVENTORY: &str = "inventory.txt";
const DIGEST: &str = "digest.json";
/// Each patch adds files that every lookup must try, so after so many the graph is written whole.
const PATCHES: u32 = 8;

/// What tells the nodes that have changed, without reading the store.
#[derive(Serialize, Deserialize)]
struct Digest {
    patches: u32,
    /// For each subject, the sum of its quads' hashes. Another compiler may hash them otherwise,
    /// which only makes all nodes look changed.
    nodes: HashMap<String, u64>,
}

pub(crate) fn folder(knowledge_base: &Path, generation: u64) -> PathBuf {
    knowledge_base.join(format!("graph-{generation}"))
}

pub(crate) fn number(folder: &Path) -> Option<u64> {
    folder.file_name()?.to_str()?.strip_prefix("graph-")?.parse().ok()
}

pub(super) fn open(folder: &Path) -> Result<Store> {
    if fs::read_to_string(folder.join(INVENTORY)).ok() != inventory(folder).ok() {
        return Err(damaged(format!(
            "files of {} are missing or cut short; {REBUILD}",
            folder.display()
        )));
    }
    Ok(Store::open_read_only(folder)?)
}

/// A failure leaves nothing, so that a full disk gets its space back.
pub(crate) fn write(folder: &Path, previous: Option<&Path>, quads: &Quads) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).at(folder)?;
    }
    fill(folder, previous, quads).inspect_err(|_| drop(fs::remove_dir_all(folder)))
}

fn fill(folder: &Path, previous: Option<&Path>, quads: &Quads) -> Result<()> {
    let mut digest = Digest::of(quads);
    let (store, fresh) = match previous.and_then(|previous| Digest::base(previous, &digest)) {
        Some((base, old)) => {
            digest.patches = old.patches + 1;
            base.backup(folder)?;
            let store = Store::open(folder)?;
            remove(&store, old.unlike(&digest))?;
            (store, Some(digest.unlike(&old).map(String::from).collect::<HashSet<_>>()))
        }
        None => (Store::open(folder)?, None),
    };
    // Saving frees it, before the loader makes the peak of a build's memory.
    digest.save(folder)?;
    if fresh.as_ref().is_none_or(|fresh| !fresh.is_empty()) {
        let mut loader = store.bulk_loader().with_max_memory_size_in_megabytes(200);
        loader.load_quads(quads.map(|mut own| {
            own.retain(|quad| fresh.as_ref().is_none_or(|fresh| fresh.contains(subject(quad))));
            own
        }))?;
        loader.commit()?;
        store.flush()?;
    }
    drop(store);
    fs::write(folder.join(INVENTORY), inventory(folder).at(folder)?).at(folder)?;
    File::create(folder.join(READERS)).map(drop).at(folder)
}

fn remove<'a>(store: &Store, subjects: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut removal = store.start_transaction()?;
    for subject in subjects {
        let subject = NamedNodeRef::new_unchecked(subject).into();
        for quad in
            store.quads_for_pattern(Some(subject), None, None, Some(GraphNameRef::DefaultGraph))
        {
            removal.remove(&quad?);
        }
    }
    removal.commit()?;
    Ok(store.flush()?)
}

impl Digest {
    fn of(quads: &Quads) -> Digest {
        let hash = |quad: &Quad| {
            BuildHasherDefault::<DefaultHasher>::new().hash_one((&quad.predicate, &quad.object))
        };
        let sum = |own: &[Quad]| {
            (subject(&own[0]).to_owned(), own.iter().map(hash).fold(0, u64::wrapping_add))
        };
        let mut nodes: HashMap<String, u64> = HashMap::new();
        for (node, more) in
            quads.map(|own| own.chunk_by(|a, b| a.subject == b.subject).map(sum).collect())
        {
            let sum = nodes.entry(node).or_default();
            *sum = sum.wrapping_add(more);
        }
        Digest { patches: 0, nodes }
    }

    fn save(self, folder: &Path) -> Result<()> {
        let mut file = BufWriter::new(File::create(folder.join(DIGEST)).at(folder)?);
        serde_json::to_writer(&mut file, &self).map_err(io::Error::from).at(folder)?;
        file.flush().at(folder)
    }

    /// The generation in `folder`, if it is sound and patching it is the quicker way to `wanted`.
    fn base(folder: &Path, wanted: &Digest) -> Option<(Store, Digest)> {
        let file = BufReader::new(File::open(folder.join(DIGEST)).ok()?);
        let old: Digest = serde_json::from_reader(file).ok()?;
        let worthwhile = old.patches < PATCHES && 5 * old.unlike(wanted).count() <= old.nodes.len();
        Some((worthwhile.then(|| open(folder).ok())??, old))
    }

    /// The subjects that `other` lacks, or has other quads for.
    fn unlike<'a>(&'a self, other: &'a Digest) -> impl Iterator<Item = &'a str> {
        self.nodes
            .iter()
            .filter(|&(node, sum)| other.nodes.get(node) != Some(sum))
            .map(|(node, _)| &**node)
    }
}

fn subject(quad: &Quad) -> &str {
    match &quad.subject {
        NamedOrBlankNode::NamedNode(node) => node.as_str(),
        NamedOrBlankNode::BlankNode(node) => node.as_str(),
    }
}

/// The names and sizes of the files that hold the data.
fn inventory(folder: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().display().to_string();
        if name.ends_with(".sst") || name.starts_with("MANIFEST") {
            lines.push(format!("{name} {}\n", entry.path().metadata()?.len()));
        }
    }
    lines.sort();
    Ok(lines.concat())
}

/// Keeps the generation for as long as the file is open.
pub(crate) fn hold(folder: &Path) -> Result<File> {
    let path = folder.join(READERS);
    let held =
        File::open(&path).and_then(|file| file.lock_shared().and(path.metadata()).map(|_| file));
    held.map_err(|error| damaged(format!("{}: {error}; {REBUILD}", path.display())))
}

/// Returns whether it is gone. The lock's file goes first, so that no reader takes what is left.
pub(crate) fn delete_if_unread(folder: &Path) -> bool {
    let readers = File::open(folder.join(READERS)).ok();
    let unread = readers.as_ref().is_none_or(|file| {
        file.try_lock().is_ok() && fs::remove_file(folder.join(READERS)).is_ok()
    });
    unread && fs::remove_dir_all(folder).is_ok()
}
