//! Gives each mention its entity, and each entity its label and its IRIs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use arcstr::ArcStr;

use super::curation::{self, Group};
use super::identity::{Clues, Family, Handle};
use super::record::{End, Record};
use super::register::{Claimant, Register};
use crate::names::{self, Anaphor};
use crate::{MentionType, Schema};

#[derive(Debug, PartialEq)]
pub struct Entity {
    pub kind: MentionType,
    pub label: String,
    pub aliases: Vec<String>,
    /// Other IRIs that it has had, or that an alias list gives it.
    pub same_as: Vec<String>,
}

/// One handle's mentions.
#[derive(Default)]
struct Usage {
    /// The handle, after what it was before any split.
    history: Vec<Handle>,
    names: BTreeMap<ArcStr, usize>,
    texts: BTreeSet<ArcStr>,
}

pub(super) struct Census<'a> {
    clues: &'a Clues,
    register: &'a mut Register,
    usages: BTreeMap<Handle, Usage>,
}

impl<'a> Census<'a> {
    pub fn new(clues: &'a Clues, register: &'a mut Register) -> Census<'a> {
        Census { clues, register, usages: BTreeMap::new() }
    }

    pub fn count(&mut self, end: &End, record: &Record) -> Handle {
        let history = curation::after_splits(
            self.clues.handle(end, record.document),
            &record.doc,
            &self.register.decisions,
        );
        let entry = self.usages.entry(history[history.len() - 1].clone());
        let handle = entry.key().clone();
        let usage = entry.or_insert_with(|| Usage { history, ..Usage::default() });
        *usage.names.entry(end.name.clone()).or_default() += 1;
        if Anaphor::of(&end.text).is_none() && !end.text.contains(char::is_control) {
            usage.texts.insert(end.text.clone());
        }
        handle
    }

    /// The entities by IRI, and each handle's IRI.
    pub fn finish(self, schema: &Schema) -> (BTreeMap<ArcStr, Entity>, HashMap<Handle, ArcStr>) {
        let Census { clues, register, usages } = self;
        let counts =
            usages.iter().map(|(handle, own)| (handle.clone(), own.names.values().sum())).collect();
        let (families, decisions) = (clues.families(&counts), register.decisions.clone());
        let groups = curation::groups(&families, &decisions, &register.iris);
        let (mut drafts, mut claimants) = (Vec::new(), Vec::new());
        for group in &groups {
            let main = group
                .handles
                .iter()
                .min_by_key(|&&own| Reverse(counts[own]))
                .map_or(group.handles[0], |own| own);
            let Family { kind, context, scope, .. } = &families[main];
            let entity = describe(group, *kind, &usages);
            let key = Some(names::key(&entity.label)).filter(|key| !key.is_empty());
            let parts = [key.as_deref().or(Some(&main.key)), context.as_deref(), scope.as_deref()];
            let wish =
                format!("{kind}/{}", parts.into_iter().flatten().collect::<Vec<_>>().join("~"));
            let handles =
                group.handles.iter().map(|&own| (&usages[own].history[..], counts[own])).collect();
            claimants.push(Claimant { handles, wish });
            drafts.push(entity);
        }
        let (mut entities, mut iris) = (BTreeMap::new(), HashMap::new());
        for ((group, entity), own) in groups.iter().zip(drafts).zip(register.assign(&claimants)) {
            let listed = group.known.iter().filter_map(|known| known.iri.clone());
            let mut same_as: Vec<String> =
                listed.chain(own.iter().map(|own| format!("{}{own}", schema.base))).collect();
            let iri = ArcStr::from(same_as.remove(0));
            same_as.shrink_to_fit();
            iris.extend(group.handles.iter().map(|&handle| (handle.clone(), iri.clone())));
            entities.insert(iri, Entity { same_as, ..entity });
        }
        (entities, iris)
    }
}

/// Unless a person gave one, the label is the commonest name that is not an acronym. A party's
/// own name goes before that of its members.
fn describe(group: &Group, kind: MentionType, usages: &BTreeMap<Handle, Usage>) -> Entity {
    let (mut counts, mut aliases) = (BTreeMap::<&str, usize>::new(), BTreeSet::new());
    for usage in group.handles.iter().map(|&own| &usages[own]) {
        usage.names.iter().for_each(|(name, count)| *counts.entry(name).or_default() += count);
        aliases.extend(usage.names.keys().chain(&usage.texts).map(ArcStr::as_str));
    }
    let rank = |(name, count): &(&str, usize)| {
        (names::is_acronym(name), !name.ends_with(" Party"), Reverse(*count))
    };
    let listed = || group.known.iter().flat_map(|known| &known.names);
    let usual = counts.into_iter().min_by_key(rank).map(|(name, _)| name);
    let label = group.label.or(listed().next().map(String::as_str)).or(usual).unwrap_or_default();
    aliases.extend(listed().map(String::as_str));
    aliases.remove(label);
    let aliases = aliases.into_iter().map(String::from).collect();
    Entity { kind, label: label.into(), aliases, same_as: Vec::new() }
}
