//! Data sets that ask about one pair in each sentence: CORE, FewRel, SemEval and the TACREDs.

use std::collections::HashMap;

use factloom_core::{Example, Mention, MentionType, NO_RELATION, Span};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::words::Joined;
use super::{Fact, Row};

/// `label` has the relation, and whether it runs from the second mention to the first.
fn row(text: String, pair: [Mention; 2], label: Option<(String, bool)>) -> Vec<Row> {
    let fact = |(relation, reversed): (String, bool)| {
        Fact::new(relation, pair[usize::from(reversed)].span, pair[usize::from(!reversed)].span)
    };
    let facts = label.map(fact).into_iter().collect();
    // The other mentions are not marked, so the tagger must not learn from these two.
    let mentions = Some(pair.map(|mention| untyped(mention.span)).into());
    vec![Row { text, facts, mentions, pair: Some(pair), ..Row::default() }]
}

fn untyped(span: Span) -> Mention {
    Mention { span, kind: None }
}

#[derive(Deserialize)]
pub(super) struct Core {
    context: Vec<String>,
    relation: String,
    invert_relation: u8,
    e1_start: usize,
    e1_end: usize,
    e2_start: usize,
    e2_end: usize,
}

impl Core {
    pub fn rows(self) -> Result<Vec<Row>, String> {
        let joined = Joined::new(&self.context);
        let ends = [
            joined.span(self.e1_start..self.e1_end + 1)?,
            joined.span(self.e2_start..self.e2_end + 1)?,
        ];
        let label =
            (self.relation != "undefined").then_some((self.relation, self.invert_relation == 1));
        Ok(row(joined.text, ends.map(untyped), label))
    }
}

/// A name, an id, and the words of each of its mentions.
type FewrelEnd = (IgnoredAny, IgnoredAny, Vec<Vec<usize>>);

#[derive(Deserialize)]
pub(super) struct Fewrel {
    tokens: Vec<String>,
    h: FewrelEnd,
    t: FewrelEnd,
}

impl Fewrel {
    pub fn rows(self, relation: String) -> Result<Vec<Row>, String> {
        let joined = Joined::new(&self.tokens);
        let end = |(.., mentions): FewrelEnd| match mentions.first().map(Vec::as_slice) {
            Some(words @ [first, ..]) => joined.span(*first..first + words.len()).map(untyped),
            _ => Err("an entity has no mention".into()),
        };
        let pair = [end(self.h)?, end(self.t)?];
        Ok(row(joined.text, pair, Some((relation, false))))
    }
}

/// A numbered sentence in quotes, and the line after it, such as `Cause-Effect(e2,e1)`.
pub(super) fn semeval(sentence: &str, label: &str) -> Result<Vec<Row>, String> {
    let quoted = sentence.trim_start_matches(|c: char| c.is_ascii_digit()).trim();
    let marked = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(quoted);
    let example = Example::try_from(marked.to_owned())?;
    let label = match label.trim().split_once('(') {
        Some((relation, "e1,e2)")) => Some((relation.into(), false)),
        Some((relation, "e2,e1)")) => Some((relation.into(), true)),
        None if label.trim() == "Other" => None,
        _ => return Err("a label such as Cause-Effect(e1,e2) must follow it; the test set with labels is TEST_FILE_FULL.TXT".into()),
    };
    Ok(row(example.text.clone(), example.mentions(), label))
}

#[derive(Deserialize)]
pub(super) struct Tacred {
    id: String,
    relation: String,
    #[serde(alias = "tokens")]
    token: Vec<String>,
    subj_start: usize,
    subj_end: usize,
    subj_type: String,
    obj_start: usize,
    obj_end: usize,
    obj_type: String,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "neither TACREV's list of ids and relations nor Re-TACRED's labels by id"
)]
pub(super) enum Patch {
    /// TACREV lists the labels that it changes.
    Some(Vec<Correction>),
    /// Re-TACRED has a label for each sentence that it keeps.
    All(HashMap<String, String>),
}

#[derive(Deserialize)]
pub(super) struct Correction {
    id: String,
    relation: String,
}

impl Patch {
    pub fn apply(self, items: &mut Vec<Tacred>) -> Result<(), String> {
        let (keeps_all, mut labels) = match self {
            Patch::Some(list) => {
                (true, list.into_iter().map(|own| (own.id, own.relation)).collect())
            }
            Patch::All(labels) => (false, labels),
        };
        let patched = labels.len();
        items.retain_mut(|item| {
            labels.remove(&item.id).map(|relation| item.relation = relation).is_some() || keeps_all
        });
        if patched > 0 && labels.len() == patched {
            return Err("none of its ids is in the data; it belongs to another split".into());
        }
        Ok(())
    }
}

impl Tacred {
    pub fn rows(self) -> Result<Vec<Row>, String> {
        let joined = Joined::new(&self.token);
        let end = |first: usize, last: usize, kind: &str| -> Result<Mention, String> {
            Ok(Mention {
                span: joined.span(first..last + 1)?,
                kind: Some(MentionType::named(kind)?),
            })
        };
        let pair = [
            end(self.subj_start, self.subj_end, &self.subj_type)?,
            end(self.obj_start, self.obj_end, &self.obj_type)?,
        ];
        Ok(row(joined.text, pair, (self.relation != NO_RELATION).then_some((self.relation, false))))
    }
}
