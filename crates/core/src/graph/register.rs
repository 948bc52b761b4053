//! Remembers which IRI each handle was given, so that an IRI keeps resolving as entities join and
//! part.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::curation::Decision;
use super::identity::Handle;

/// All that is kept about entities from one build to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Register {
    /// Each IRI is without the schema's base.
    pub iris: BTreeMap<Handle, String>,
    /// Those that were given, and now only point to another.
    pub retired: BTreeSet<String>,
    /// In the order that they were made, but with the alias list last.
    pub decisions: Vec<Decision>,
}

/// An entity that needs an IRI.
pub(super) struct Claimant<'a> {
    /// Each handle, after what it was before any split, with how often it occurs.
    pub handles: Vec<(&'a [Handle], usize)>,
    /// The IRI that it gets if it inherits none.
    pub wish: String,
}

impl Register {
    /// For each claimant, its IRI and then the others that resolve to it. After a split, the
    /// larger part keeps an IRI.
    pub(super) fn assign(&mut self, claimants: &[Claimant]) -> Vec<Vec<String>> {
        let mut claims: BTreeMap<(&String, usize), usize> = BTreeMap::new();
        for (at, claimant) in claimants.iter().enumerate() {
            for (history, count) in &claimant.handles {
                if let Some(iri) = history.iter().rev().find_map(|handle| self.iris.get(handle)) {
                    *claims.entry((iri, at)).or_default() += count;
                }
            }
        }
        let mut claims: Vec<_> = claims.into_iter().collect();
        claims.sort_by_key(|&((iri, _), count)| (self.retired.contains(iri), Reverse(count)));
        let (mut given, mut heirs) = (vec![Vec::new(); claimants.len()], HashMap::new());
        for ((iri, at), _) in claims {
            if *heirs.entry(iri).or_insert(at) == at {
                given[at].push(iri.clone());
            }
        }

        let mut taken: HashSet<String> = self.iris.values().cloned().collect();
        let mut next: HashMap<&String, usize> = HashMap::new();
        let mut changes = Vec::new();
        for (Claimant { handles, wish }, own) in claimants.iter().zip(&mut given) {
            while own.is_empty() {
                let nth = next.entry(wish).and_modify(|nth| *nth += 1).or_insert(1);
                let iri = if *nth == 1 { wish.clone() } else { format!("{wish}~{nth}") };
                own.extend(taken.insert(iri.clone()).then_some(iri));
            }
            for (history, _) in handles {
                let old = history.iter().rev().find_map(|handle| self.iris.get(handle));
                let iri = old.filter(|old| own.contains(old)).unwrap_or(&own[0]);
                changes.extend(history.last().map(|handle| (handle.clone(), iri.clone())));
            }
        }
        self.iris.extend(changes);
        for own in &given {
            self.retired.remove(&own[0]);
            self.retired.extend(own[1..].iter().cloned());
        }
        given
    }

    /// The handles of an entity, from all its IRIs.
    pub fn handles<'a>(&self, iris: impl Iterator<Item = &'a str>, base: &str) -> BTreeSet<Handle> {
        let own: HashSet<&str> = iris.filter_map(|iri| iri.strip_prefix(base)).collect();
        self.iris
            .iter()
            .filter(|(_, iri)| own.contains(iri.as_str()))
            .map(|(handle, _)| handle.clone())
            .collect()
    }

    /// Forgets all other handles. They are kept in case they return, but they hold names.
    pub fn keep_only(&mut self, handles: &BTreeSet<Handle>) {
        self.iris.retain(|handle, _| handles.contains(handle));
    }

    /// Keeps the splits of a document whose id has changed with its file's name.
    pub fn follow(&mut self, old: &str, new: &str) {
        for decision in &mut self.decisions {
            if let Decision::Split { documents, .. } = decision
                && documents.iter().any(|id| id == old)
            {
                documents.push(new.into());
            }
        }
    }

    pub fn decide(&mut self, decision: Decision) {
        let at = self.decisions.partition_point(|own| !matches!(own, Decision::Known(_)));
        self.decisions.insert(at, decision);
    }
}
