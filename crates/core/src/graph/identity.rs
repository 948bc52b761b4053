//! Decides which mentions, across documents, are one entity.
//!
//! It reads only sets of handles, so the order of the documents cannot matter.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

use super::namesakes::{self, Geography};
use super::record::{End, Record};
use crate::document::hash;
use crate::names::{self, is_acronym};
use crate::{ALIAS_OF, DocumentNumber, MentionType, Status};

const LOCATED_IN: &str = "located_in";
const MEMBER_OF_PARTY: &str = "member_of_party";

/// The context of a name that its document gives as someone's party.
const PARTY: &str = "party";

/// All that one document tells of an entity's identity. No later document changes it, so IRIs and
/// people's decisions are tied to handles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Handle {
    pub kind: MentionType,
    /// [`names::key`] of its name.
    pub key: ArcStr,
    /// What tells it from a namesake: the key of the place that it is in, or that it is a party.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<ArcStr>,
    /// Keeps it from others of its name: it belongs to one document, or a person split it off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<ArcStr>,
}

/// Handles with the same one are one entity, unless a person says otherwise.
pub(super) type Family = Handle;

/// What the records say about names.
#[derive(Default)]
pub(super) struct Clues {
    /// The context of the mention that starts at an offset, and those of a name in a document.
    of_mention: HashMap<(DocumentNumber, u32), (u32, String)>,
    of_name: HashMap<(DocumentNumber, String), BTreeSet<String>>,
    /// For a one-word name of a person, the first sentence of its document that has it.
    scopes: HashMap<(DocumentNumber, String), (u32, String)>,
    long_forms: HashMap<String, BTreeSet<String>>,
    /// Firms whose legal form matters, as in "Tarn Ltd is a unit of Tarn AG".
    related: HashSet<String>,
    /// The names that a document gives as someone's party.
    parties: HashSet<(DocumentNumber, String)>,
    pub geography: Geography,
}

impl Clues {
    pub fn new(records: &[Record]) -> Clues {
        let mut clues = Clues::default();
        for record in records {
            let Record { document, subject, object, relation, .. } = record;
            let [from, to] = [subject, object].map(|end| names::key(&end.name));
            let placed = relation == LOCATED_IN && subject.kind == MentionType::Place;
            if placed
                && record.status == Status::Asserted
                && names::country(&subject.name).is_none()
            {
                let context = to.clone();
                clues.geography.add(&from, &context);
                let nearest = (subject.start.abs_diff(object.start), context.clone());
                let known =
                    clues.of_mention.entry((*document, subject.start)).or_insert(nearest.clone());
                *known = nearest.min(known.clone());
                clues.of_name.entry((*document, from.clone())).or_default().insert(context);
            }
            if relation == ALIAS_OF && is_acronym(&subject.text) {
                clues.long_forms.entry(from.clone()).or_default().insert(firm(&to).into());
            } else if relation == MEMBER_OF_PARTY {
                clues.parties.insert((*document, to.clone()));
            } else if from != to && firm(&from) == firm(&to) && relation != ALIAS_OF {
                clues.related.insert(firm(&from).into());
            }
            for (end, key) in [(subject, from), (object, to)] {
                if is_acronym(&end.text)
                    && !is_acronym(&end.name)
                    && end.kind == MentionType::Organisation
                {
                    clues
                        .long_forms
                        .entry(names::key(&end.text))
                        .or_default()
                        .insert(firm(&key).into());
                } else if end.kind == MentionType::Person && !end.name.contains(' ') {
                    let own = (end.start, hash(&record.sentence)[..10].into());
                    let known = clues.scopes.entry((*document, key)).or_insert(own.clone());
                    *known = own.min(known.clone());
                }
            }
        }
        clues
    }

    pub fn handle(&self, end: &End, document: DocumentNumber) -> Handle {
        let kind = match end.kind {
            MentionType::Nationality if names::country(&end.name).is_some() => MentionType::Place,
            kind => kind,
        };
        let key = Some(names::key(&end.name))
            .filter(|key| !key.is_empty())
            .unwrap_or_else(|| hash(&end.name));
        let place = (document, key.clone());
        let only = self.of_name.get(&place).filter(|all| all.len() == 1).and_then(BTreeSet::first);
        let context = self.of_mention.get(&(document, end.start)).map(|(_, own)| own).or(only);
        Handle {
            kind,
            key: key.into(),
            context: match kind {
                MentionType::Place => context.map(ArcStr::from),
                MentionType::Person => None,
                _ => self.parties.contains(&place).then(|| PARTY.into()),
            },
            // Two articles that each speak of a "Smith" need not mean the same one.
            scope: self
                .scopes
                .get(&place)
                .filter(|_| kind == MentionType::Person)
                .map(|(_, own)| own.into()),
        }
    }

    /// The family of each handle. `counts` has how often each one occurs.
    pub fn families(&self, counts: &BTreeMap<Handle, usize>) -> BTreeMap<Handle, Family> {
        let firms = counts.keys().filter(|own| own.kind == MentionType::Organisation);
        let firms: HashSet<&str> = firms.map(|own| firm(&own.key)).collect();
        let mut named: BTreeMap<Family, Vec<(&Handle, usize)>> = BTreeMap::new();
        for (handle, &count) in counts {
            let (kind, key) = self.usual_name(handle, &firms);
            let family = Family { kind, key, context: None, scope: handle.scope.clone() };
            named.entry(family).or_default().push((handle, count));
        }
        let mut families = BTreeMap::new();
        for (family, handles) in named {
            let contexts =
                handles.iter().filter_map(|(own, count)| Some((own.context.as_deref()?, *count)));
            let namesakes = namesakes::Namesakes::new(contexts, &self.geography);
            for (handle, _) in handles {
                let context = namesakes.of(handle.context.as_deref()).map(ArcStr::from);
                families.insert(handle.clone(), Family { context, ..family.clone() });
            }
        }
        families
    }

    fn usual_name(
        &self,
        Handle { kind, key, context, .. }: &Handle,
        firms: &HashSet<&str>,
    ) -> (MentionType, ArcStr) {
        use MentionType::{Nationality, Organisation, Other, Title};
        let only = self
            .long_forms
            .get(key.as_str())
            .filter(|all| all.len() == 1)
            .and_then(BTreeSet::first);
        let whole = only.map_or(firm(key), String::as_str);
        match kind {
            Title => (Title, title(key).into()),
            // "Congress" is the Congress Party only where its document has it as someone's party.
            Organisation | Other | Nationality if context.is_some() => {
                let full = format!("{}-party", party(whole));
                let known =
                    firms.contains(&*full) || ["republican", "democratic"].contains(&party(whole));
                (Organisation, if known { full.into() } else { whole.into() })
            }
            Organisation if self.related.contains(whole) => (Organisation, key.clone()),
            Organisation => (Organisation, whole.into()),
            Other if firms.contains(whole) => (Organisation, whole.into()),
            _ => (*kind, key.clone()),
        }
    }
}

/// A firm's key without its legal form.
fn firm(mut key: &str) -> &str {
    while let Some((rest, last)) = key.rsplit_once('-')
        && (names::is_legal_form(last) || last == "and")
    {
        key = rest;
    }
    key
}

/// What a party and its members' name have in common.
fn party(key: &str) -> &str {
    let bare = key.strip_suffix("-party").unwrap_or(key);
    match bare
        .strip_suffix('s')
        .filter(|rest| rest.len() > 3 && !rest.ends_with('s'))
        .unwrap_or(bare)
    {
        "r" | "gop" => "republican",
        "d" | "democrat" => "democratic",
        "tory" | "torie" => "conservative",
        "lib-dem" => "liberal-democrat",
        own => own,
    }
}

/// One key for "Minister of Finance" and "finance ministers".
fn title(key: &str) -> String {
    let singular = key.strip_suffix('s').filter(|rest| {
        !rest.ends_with(['s', 'u']) && !key.contains("-of-") && !key.contains("-for-")
    });
    let key = singular.unwrap_or(key).replace("defense", "defence");
    match key.strip_prefix("minister-of-").or(key.strip_prefix("minister-for-")) {
        Some("foreign-affairs") => "foreign-minister".into(),
        Some(field) if field != "state" => format!("{}-minister", field.trim_start_matches("the-")),
        _ if key == "ceo" || key == "chief-executive-officer" => "chief-executive".into(),
        _ => key,
    }
}
