//! What people have decided about entities. It outranks the rules, and outlives every build.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::identity::{Family, Handle};
use crate::{MentionType, names};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Merge(BTreeSet<Handle>),
    /// These handles are an entity of their own: in the documents with these ids, or else in all.
    Split {
        handles: BTreeSet<Handle>,
        documents: Vec<String>,
    },
    Rename {
        handles: BTreeSet<Handle>,
        label: String,
    },
    /// An entry of an alias list.
    Known(Known),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Known {
    /// Its label first. "Springfield, Illinois" names one of several namesakes.
    pub names: Vec<String>,
    pub kind: Option<MentionType>,
    pub iri: Option<String>,
}

/// An entity, before it has an IRI.
#[derive(Default)]
pub(super) struct Group<'a> {
    pub handles: Vec<&'a Handle>,
    pub label: Option<&'a str>,
    pub known: Vec<&'a Known>,
}

/// The handle, and what each split that takes in its mention makes of it.
pub(super) fn after_splits(handle: Handle, document: &str, decisions: &[Decision]) -> Vec<Handle> {
    let mut history = vec![handle];
    for (nth, decision) in
        decisions.iter().take_while(|own| !matches!(own, Decision::Known(_))).enumerate()
    {
        if let (Decision::Split { handles, documents }, Some(last)) = (decision, history.last())
            && handles.contains(last)
            && (documents.is_empty() || documents.iter().any(|id| id == document))
        {
            history.push(Handle {
                scope: Some(arcstr::format!("{SPLIT}{}", nth + 1)),
                ..last.clone()
            });
        }
    }
    history
}

const SPLIT: &str = "split-";

/// The families, joined as people have said. `decisions` has the alias list last.
pub(super) fn groups<'a>(
    families: &'a BTreeMap<Handle, Family>,
    decisions: &'a [Decision],
    iris: &BTreeMap<Handle, String>,
) -> Vec<Group<'a>> {
    let handles: Vec<&Handle> = families.keys().collect();
    let mut joined = Partition((0..handles.len()).collect());
    let (mut firsts, mut by_key) = (HashMap::new(), HashMap::<&str, Vec<usize>>::new());
    for (at, (handle, family)) in families.iter().enumerate() {
        let split = handle.scope.as_ref().filter(|scope| scope.starts_with(SPLIT));
        joined.join(&[at, *firsts.entry(split.ok_or(family)).or_insert(at)]);
        if split.is_none() {
            by_key.entry(&handle.key).or_default().push(at);
        }
    }
    let present = |own: &BTreeSet<Handle>| -> Vec<usize> {
        own.iter().filter_map(|handle| handles.binary_search(&handle).ok()).collect()
    };
    let called = |name: &str, kind: Option<MentionType>| {
        let of = |name: &str| by_key.get(&*names::usual_key(name)).into_iter().flatten().copied();
        let is_usual = |at: usize| families[handles[at]].context.is_none();
        // When a namesake arrives and neither is the usual one, the name stays with its first bearer.
        let tied = of(name).all(|at| !is_usual(at) || handles[at].context.is_none());
        let was_first = |at: usize| iris.get(handles[at]).is_some_and(|iri| !iri.contains('~'));
        let usual = of(name).filter(|&at| is_usual(at) || (tied && was_first(at)));
        let (town, region) = name.split_once(',').unwrap_or_default();
        let placed =
            of(town).filter(|&at| handles[at].context == Some(names::usual_key(region).into()));
        let fits = |&at: &usize| kind.is_none_or(|kind| families[handles[at]].kind == kind);
        usual.chain(placed).filter(fits).collect::<Vec<usize>>()
    };
    let members = |decision: &Decision| match decision {
        Decision::Merge(own) => present(own),
        // A later document may use the new name.
        Decision::Rename { handles: own, label } => {
            let new =
                own.first().filter(|_| own.iter().all(|own| own.key != names::usual_key(label)));
            let first = present(own).into_iter().take(1);
            first.chain(new.into_iter().flat_map(|own| called(label, Some(own.kind)))).collect()
        }
        Decision::Split { .. } => Vec::new(),
        Decision::Known(known) => {
            let mut all: Vec<usize> =
                known.names.iter().flat_map(|name| called(name, known.kind)).collect();
            // With no type given, the first name that occurs settles it: Jordan is not also a person.
            let kind = all.first().map(|&at| families[handles[at]].kind);
            all.retain(|&at| Some(families[handles[at]].kind) == kind);
            all
        }
    };
    let decided: Vec<_> = decisions.iter().map(|decision| (decision, members(decision))).collect();
    decided.iter().for_each(|(_, members)| joined.join(members));
    let mut groups: BTreeMap<usize, Group> = BTreeMap::new();
    for (at, &handle) in handles.iter().enumerate() {
        groups.entry(joined.root(at)).or_default().handles.push(handle);
    }
    for (decision, first) in
        decided.iter().filter_map(|(own, members)| Some((own, *members.first()?)))
    {
        let group = groups.entry(joined.root(first)).or_default();
        match decision {
            Decision::Rename { label, .. } => group.label = Some(label),
            Decision::Known(known) => group.known.push(known),
            _ => {}
        }
    }
    groups.into_values().collect()
}

/// Disjoint sets, each known by its lowest member.
struct Partition(Vec<usize>);

impl Partition {
    fn root(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn join(&mut self, members: &[usize]) {
        for &[a, b] in members.array_windows() {
            let (a, b) = (self.root(a), self.root(b));
            self.0[a.max(b)] = a.min(b);
        }
    }
}
