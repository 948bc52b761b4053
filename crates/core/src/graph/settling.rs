//! What all the evidence for a fact comes to: its status, its confidence, and when it held.

use std::collections::{BTreeMap, HashSet};

use super::namesakes::Geography;
use super::{Fact, Node, Record, Statement, Triple};
use crate::{Date, DocumentNumber, Evidence, Relation, Schema, Status, names};

/// Further sources change the confidence by less than its last digit.
const MOST_SOURCES: usize = 32;
/// The model tends to repeat a mistake, so a second source removes only this share of the doubt
/// that it would remove alone.
const CORROBORATION: f32 = 0.5;

pub(super) fn settle(own: Vec<usize>, statements: &[Statement]) -> Fact {
    let evidence = || own.iter().map(|&at| &statements[at]);
    let said: Vec<_> = evidence().map(|own| (own.record.status, own.record.date)).collect();
    let status = settled_status(&said);
    let sources = sources(evidence().filter(|own| own.record.status == status));
    let weights = std::iter::once(1.0).chain(std::iter::repeat(CORROBORATION));
    let doubt: f32 =
        sources.iter().zip(weights).map(|(sure, weight)| 1.0 - weight * sure).product();
    let disputed =
        status == Status::Asserted && said.iter().any(|&(status, _)| status == Status::Negated);
    let confidence = (1.0 - doubt).min(0.999).max(sources.first().copied().unwrap_or(0.0));
    Fact { status, disputed, confidence, sources: sources.len(), statements: own }
}

/// The best confidence of each independent document, the highest first. One that repeats most of
/// a sentence of another is a syndicated copy.
fn sources<'a>(statements: impl Iterator<Item = &'a Statement>) -> Vec<f32> {
    let mut documents: BTreeMap<DocumentNumber, Vec<&Record>> = BTreeMap::new();
    statements.for_each(|own| documents.entry(own.record.document).or_default().push(&own.record));
    let mut documents: Vec<Vec<&Record>> = documents.into_values().collect();
    let order = |a: &Record, b: &Record| {
        b.confidence.total_cmp(&a.confidence).then(a.sentence.cmp(&b.sentence))
    };
    documents.iter_mut().for_each(|own| own.sort_by(|a, b| order(a, b)));
    documents.sort_by(|a, b| order(a[0], b[0]).then(a[0].doc.cmp(&b[0].doc)));
    if let [only] = &documents[..] {
        return vec![only[0].confidence];
    }
    let (mut seen, mut found) = (Vec::<HashSet<String>>::new(), Vec::new());
    for records in documents {
        if found.len() == MOST_SOURCES {
            break;
        }
        let own: Vec<_> =
            records.iter().take(8).map(|record| word_pairs(&record.sentence)).collect();
        let repeats = |own: &HashSet<String>| {
            seen.iter()
                .any(|other| 3 * own.intersection(other).count() >= 2 * own.len().max(other.len()))
        };
        if !own.iter().any(repeats) {
            found.push(records[0].confidence);
            seen.extend(own);
        }
    }
    found
}

fn word_pairs(sentence: &str) -> HashSet<String> {
    let key = names::key(sentence);
    key.split('-').collect::<Vec<_>>().windows(2).map(|pair| pair.join(" ")).collect()
}

/// A fact that was called former holds again only if a later document says so.
fn settled_status(said: &[(Status, Option<Date>)]) -> Status {
    let dates = |wanted: Status| {
        said.iter().filter(move |&&(status, _)| status == wanted).map(|&(_, date)| date)
    };
    let ended = |asserted: Option<Date>| {
        dates(Status::Former)
            .any(|former| !asserted.zip(former).is_some_and(|(a, f)| a.is_after(f)))
    };
    if dates(Status::Asserted).any(|date| !ended(date)) {
        Status::Asserted
    } else if dates(Status::Former).next().is_some() {
        Status::Former
    } else {
        said.iter()
            .max_by_key(|&&(status, date)| (date, status))
            .map_or(Status::Alleged, |&(status, _)| status)
    }
}

/// Marks the facts that give a relation with one value two that cannot both be right.
pub(super) fn dispute(
    facts: &mut BTreeMap<Triple, Fact>,
    statements: &[Statement],
    geography: &Geography,
    schema: &Schema,
) {
    let single = |name: &str| schema.position(name).is_some_and(|r| schema.relations[r].single);
    let mut held: Vec<_> = facts
        .iter_mut()
        .filter(|(own, fact)| fact.status == Status::Asserted && single(&own.relation))
        .collect();
    for rivals in
        held.chunk_by_mut(|a, b| (&a.0.subject, &a.0.relation) == (&b.0.subject, &b.0.relation))
    {
        let name = |fact: &Fact| names::key(&statements[fact.statements[0]].record.object.name);
        let values: Vec<_> =
            rivals.iter().take(MOST_SOURCES).map(|(own, fact)| (*own, name(fact))).collect();
        for (triple, fact) in rivals {
            let conflicts = |(other, key): &(&Triple, String)| match (&triple.object, &other.object)
            {
                (Node::Date(a), Node::Date(b)) => a.is_after(*b) || b.is_after(*a),
                (Node::Entity(_), Node::Entity(_)) => !geography.agree(&name(fact), key),
                _ => false,
            };
            fact.disputed |= values.iter().any(conflicts);
        }
    }
}

pub const DIED_ON: &str = "died_on";

/// Whether a fact of this relation can hold after the death of one of its ends.
pub fn outlasts_death(relation: &Relation) -> bool {
    relation.permanent || relation.name == "died_in"
}

/// Whether the evidence has a fact hold at some time of `day`. It holds from its stated start, or
/// from the first document that asserts it, to its stated end, or to the first that calls it former.
pub fn held_on(day: Date, evidence: &[Evidence], relation: &Relation) -> bool {
    let mut told = evidence.iter().filter(|own| own.status.has_held());
    if relation.permanent {
        return told.any(|own| !own.object.name.parse().is_ok_and(|date: Date| date.is_after(day)));
    }
    let (mut held, mut over) = (Vec::new(), Vec::new());
    for own in told {
        let former = own.status == Status::Former;
        // It still held at its stated end, whenever it began.
        held.extend(
            [own.start, own.end.filter(|_| former), own.date.filter(|_| !former)]
                .into_iter()
                .flatten(),
        );
        over.extend(own.end.or(own.date.filter(|_| former)));
    }
    held.into_iter()
        .filter(|since| !since.is_after(day))
        .any(|since| !over.iter().any(|&end| day.is_after(end) && !since.is_after(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_word_decides_between_asserted_and_former() {
        use Status::*;
        for (said, expected) in [
            (&[(Asserted, "2019"), (Former, "2020")][..], Former),
            (&[(Former, "2019"), (Asserted, "2020")], Asserted),
            (&[(Former, "2020"), (Asserted, "2020-05-01")], Former),
            (&[(Former, ""), (Asserted, "2020")], Former),
            (&[(Asserted, ""), (Negated, "2020")], Asserted),
            (&[(Planned, "2019"), (Negated, "2020")], Negated),
        ] {
            let said: Vec<_> =
                said.iter().map(|&(status, date)| (status, date.parse().ok())).collect();
            assert_eq!(settled_status(&said), expected, "{said:?}");
        }
    }
}
