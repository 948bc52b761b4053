//! FollowTheMoney entities, for Aleph. Its model has no place for what is only planned, alleged or
//! denied, so those facts are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use factloom_core::{ALIAS_OF, Date, MentionType, Status, hash};
use factloom_store::FactRecord;
use serde::Serialize;

use super::Records;

const PERSON: &str = "Person";
const ORGANIZATION: &str = "Organization";
/// The only kind of organisation that can be owned.
const COMPANY: &str = "Company";

#[derive(Serialize)]
struct Entity {
    id: String,
    schema: &'static str,
    properties: BTreeMap<&'static str, BTreeSet<String>>,
}

impl Entity {
    fn new(iri: &str, schema: &'static str) -> Entity {
        Entity { id: hash(&iri), schema, properties: BTreeMap::new() }
    }

    fn add(&mut self, property: &'static str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values.into_iter().map(|own| own.to_string()).filter(|own| !own.is_empty()) {
            self.properties.entry(property).or_default().insert(value);
        }
    }
}

pub(super) fn write(records: &Records, out: &mut Vec<u8>) -> io::Result<()> {
    let mut parties: BTreeMap<&str, Entity> = BTreeMap::new();
    for own in &records.entities {
        let schema = match own.kind {
            MentionType::Person => PERSON,
            MentionType::Organisation => ORGANIZATION,
            _ => continue,
        };
        let party = parties.entry(&own.iri).or_insert(Entity::new(&own.iri, schema));
        party.add("name", [&own.label]);
        party.add("alias", &own.aliases);
        party.add("wikidataId", own.iri.strip_prefix("http://www.wikidata.org/entity/"));
    }
    let mut links = Vec::new();
    let told = |fact: &&FactRecord| fact.status.has_held() && fact.relation != ALIAS_OF;
    for fact in records.facts.iter().filter(told) {
        let schema = |iri: &Option<String>| Some(parties.get(iri.as_deref()?)?.schema);
        let ends = (schema(&fact.subject_iri), schema(&fact.object_iri));
        let Some(subject) = fact.subject_iri.as_deref().and_then(|iri| parties.get_mut(iri)) else {
            continue;
        };
        match ends {
            (Some(from), Some(to)) => {
                let link = link(fact, [from, to].map(|own| own == PERSON));
                if link.schema == "Ownership" {
                    subject.schema = COMPANY;
                }
                links.push(link);
            }
            _ => describe(subject, fact),
        }
    }
    for entity in parties.values().chain(&links) {
        serde_json::to_writer(&mut *out, entity)?;
        writeln!(out)?;
    }
    Ok(())
}

/// A fact whose object is a place, a date or a title.
fn describe(subject: &mut Entity, fact: &FactRecord) {
    let (is_date, holds) = (fact.object.parse::<Date>().is_ok(), fact.status == Status::Asserted);
    let object =
        fact.at.as_ref().map_or(fact.object.clone(), |at| format!("{}, {at}", fact.object));
    let (property, value) = match (&*fact.relation, subject.schema == PERSON) {
        ("born_on", true) if is_date => ("birthDate", object),
        ("died_on", true) if is_date => ("deathDate", object),
        ("founded_on", false) if is_date => ("incorporationDate", object),
        ("born_in", true) => ("birthPlace", object),
        ("has_title", true) => {
            ("position", if holds { object } else { format!("{object} (former)") })
        }
        ("lives_in" | "headquartered_in" | "located_in", _) if holds => ("address", object),
        (relation, _) => (
            "notes",
            format!(
                "{}: {object}{}",
                relation.replace('_', " "),
                if holds { "" } else { " (former)" }
            ),
        ),
    };
    subject.add(property, [value]);
    subject.add("sourceUrl", fact.evidence.iter().filter_map(|own| own.url.as_ref()));
}

fn link(fact: &FactRecord, persons: [bool; 2]) -> Entity {
    let (schema, from, to, role) = match (&*fact.relation, persons) {
        ("leads", [_, false]) => ("Directorship", "director", "organization", "role"),
        ("works_for", [true, false]) => ("Employment", "employee", "employer", "role"),
        ("member_of" | "member_of_party", [_, false]) => {
            ("Membership", "member", "organization", "role")
        }
        ("subsidiary_of", [false, _]) => ("Ownership", "asset", "owner", "role"),
        // Its relationship is what the relative is to the person.
        ("spouse" | "sibling_of" | "child_of", [true, true]) => {
            ("Family", "relative", "person", "relationship")
        }
        _ => ("UnknownLink", "subject", "object", "role"),
    };
    let (mut link, evidence) = (Entity::new(&fact.iri, schema), || {
        fact.evidence.iter().filter(|own| own.status.has_held())
    });
    link.add(from, fact.subject_iri.iter().map(hash));
    link.add(to, fact.object_iri.iter().map(hash));
    let (name, status) = (
        fact.relation.replace('_', " "),
        if fact.disputed { "disputed" } else { fact.status.name() },
    );
    link.add(
        role,
        [if status == Status::Asserted.name() { name } else { format!("{name} ({status})") }],
    );
    // A family tie has no such property.
    link.add("status", (schema != "Family").then_some(status));
    link.add("startDate", evidence().filter_map(|own| own.start));
    link.add("endDate", evidence().filter_map(|own| own.end));
    link.add("sourceUrl", evidence().filter_map(|own| own.url.as_ref()));
    link.add("summary", fact.best().map(|own| &own.sentence));
    link
}
