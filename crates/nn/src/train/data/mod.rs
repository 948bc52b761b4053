//! Labelled sentences, from several data sets, in one form.

mod formats;
mod questions;
mod swap;
mod teacher;

use std::collections::BTreeSet;
use std::sync::Arc;

use factloom_core::names::{self, Anaphor};
use factloom_core::{Labelled, Mention, MentionType, Progress, Schema, Span, Status};

use self::formats::{Fact, Row};
pub use self::questions::{Questions, read_labelled};
pub(super) use self::swap::Names;
use super::recipe::{DataSet, Recipe};
use crate::error::{Error, Result};
use crate::tagging::{add_anaphors, add_free};

#[derive(Clone, Debug)]
pub(super) struct Sentence {
    /// Its position among the recipe's data sets.
    pub set: usize,
    pub text: String,
    /// In text order, and not overlapping. The tagger learns nothing here if one has no type.
    pub mentions: Vec<Mention>,
    pub labels: Vec<Label>,
    /// The outputs for which a pair with no label is a negative example.
    pub judged: Arc<[usize]>,
}

#[derive(Clone, Debug)]
pub(super) struct Label {
    /// Positions among the sentence's mentions.
    pub subject: usize,
    pub object: usize,
    pub output: usize,
    /// The statuses that it may have; none, if the label is unsure.
    pub statuses: Vec<Status>,
}

pub(super) struct Data {
    pub training: Vec<Sentence>,
    pub held_out: Vec<Labelled>,
    /// The schema's relations, then the auxiliary ones.
    pub outputs: Vec<String>,
}

impl Data {
    pub fn read(recipe: &Recipe, schema: &Schema, progress: &dyn Progress) -> Result<Data> {
        let sets: Vec<Vec<Row>> = recipe.data.iter().map(formats::read).collect::<Result<_>>()?;
        let unmarked = sets.iter().flatten().filter(|row| row.mentions.is_none() && !row.held_out);
        let texts: Vec<&str> = unmarked.map(|row| row.text.as_str()).collect();
        let mut taught =
            teacher::mentions(recipe.teacher.as_deref(), &texts, progress)?.into_iter();

        let outputs = schema.relations.iter().map(|relation| relation.name.clone()).collect();
        let mut data = Data { training: Vec::new(), held_out: Vec::new(), outputs };
        for (at, (set, rows)) in recipe.data.iter().zip(sets).enumerate() {
            let mut reader = Reader { at, set, schema, outputs: &mut data.outputs };
            let named: BTreeSet<&String> =
                rows.iter().flat_map(|row| &row.facts).map(|fact| &fact.relation).collect();
            let mut all = reader.outputs_of(named)?;
            if !set.auxiliary {
                all = (0..schema.relations.len()).collect();
            }
            for row in rows {
                if row.held_out {
                    data.held_out.push(questions::labelled(&row, set, schema)?);
                    continue;
                }
                let judged = row
                    .annotated
                    .as_ref()
                    .map_or(Ok(all.clone()), |names| reader.outputs_of(names))?;
                let suggested = if row.mentions.is_none() {
                    taught.next().unwrap_or_default()
                } else {
                    Vec::new()
                };
                data.training.push(reader.sentence(row, &suggested, judged)?);
            }
        }
        Ok(data)
    }
}

/// The schema's relation for a data set's label; `None` for an auxiliary one. `org:founded_by`
/// finds `org_founded_by`, and `Cause-Effect` finds `cause_effect`.
fn relation_named(label: &str, set: &DataSet, schema: &Schema) -> Result<Option<usize>> {
    let renamed = set.rename.get(label);
    if set.auxiliary && renamed.is_none() {
        return Ok(None);
    }
    let name = renamed.map_or(label, String::as_str);
    let plain = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
    let unknown = || Error::file(&set.path, format!("the relation {name:?} is not in the schema"));
    schema.position(name).or_else(|| schema.position(&plain)).map(Some).ok_or_else(unknown)
}

struct Reader<'a> {
    at: usize,
    set: &'a DataSet,
    schema: &'a Schema,
    outputs: &'a mut Vec<String>,
}

impl Reader<'_> {
    fn output(&mut self, relation: &str) -> Result<usize> {
        if let Some(own) = relation_named(relation, self.set, self.schema)? {
            return Ok(own);
        }
        let name = format!("{:?}:{relation}", self.set.format);
        Ok(self.outputs.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.outputs.push(name);
            self.outputs.len() - 1
        }))
    }

    fn outputs_of<'n>(
        &mut self,
        relations: impl IntoIterator<Item = &'n String>,
    ) -> Result<Arc<[usize]>> {
        relations.into_iter().map(|name| self.output(name)).collect()
    }

    fn sentence(
        &mut self,
        row: Row,
        suggested: &[Mention],
        judged: Arc<[usize]>,
    ) -> Result<Sentence> {
        let text = row.text.as_str();
        let outputs: Vec<usize> =
            row.facts.iter().map(|fact| self.output(&fact.relation)).collect::<Result<_>>()?;
        let mut mentions = Vec::new();
        match &row.mentions {
            Some(given) => add_free(&mut mentions, given.iter().copied()),
            None => {
                for (fact, &output) in row.facts.iter().zip(&outputs) {
                    let types = self
                        .schema
                        .relations
                        .get(output)
                        .map_or([&[][..]; 2], |r| [&r.subject, &r.object]);
                    let ends = [fact.subject, fact.object].into_iter().zip(types);
                    add_free(
                        &mut mentions,
                        ends.filter_map(|(span, types)| argument(text, span, types, suggested)),
                    );
                }
                add_free(&mut mentions, suggested.iter().copied());
                add_anaphors(&mut mentions, text, (0..text.len()).into());
            }
        }
        let mut labels = Vec::new();
        for (fact, output) in row.facts.iter().zip(outputs) {
            let Some(label) = self.label(fact, output, &mentions) else { continue };
            let both_ways = self
                .schema
                .relations
                .get(output)
                .map_or(self.set.symmetric.contains(&fact.relation), |r| r.symmetric);
            labels.extend(both_ways.then(|| Label {
                subject: label.object,
                object: label.subject,
                ..label.clone()
            }));
            labels.push(label);
        }
        Ok(Sentence { set: self.at, text: row.text, mentions, labels, judged })
    }

    fn label(&self, fact: &Fact, output: usize, mentions: &[Mention]) -> Option<Label> {
        let find = |span: Span| mentions.iter().position(|mention| mention.span.overlaps(span));
        let (subject, object) = (find(fact.subject)?, find(fact.object)?);
        let statuses = match fact.status {
            _ if !fact.sure => Vec::new(),
            Some(status) => vec![status],
            None => self.set.statuses.clone(),
        };
        (subject != object).then_some(Label { subject, object, output, statuses })
    }
}

/// A fact's argument as a mention. Its type is the teacher's if the relation allows that, and
/// else the first that the relation names. `None` for words such as "which" and "the man".
fn argument(
    text: &str,
    span: Span,
    allowed: &[MentionType],
    suggested: &[Mention],
) -> Option<Mention> {
    let words = &text[span];
    if let Some(anaphor) = Anaphor::of(words) {
        return Some(Mention { span, kind: Some(anaphor.kind()) });
    }
    let country = names::country(words)
        .map(|c| if c.adjective { MentionType::Nationality } else { MentionType::Place });
    let taught = suggested
        .iter()
        .rev()
        .find(|mention| mention.span.overlaps(span))
        .and_then(|mention| mention.kind);
    let fits = |kind: &MentionType| {
        allowed.is_empty() || (allowed.contains(kind) && *kind != MentionType::Other)
    };
    let kind = country
        .filter(fits)
        .or(taught.filter(fits))
        .or(allowed.first().copied())
        .unwrap_or(MentionType::Other);
    let named = words.trim_start_matches("The ").contains(char::is_uppercase)
        && !names::POINTERS.contains(&words.to_lowercase().as_str());
    (named || matches!(kind, MentionType::Title | MentionType::Date))
        .then_some(Mention { span, kind: Some(kind) })
}
