//! Labelled sentences as they are scored, and as the baselines learn from them.

use std::collections::BTreeMap;

use factloom_core::{Class, Example, Gold, Labelled, Mention, Schema, Status};
use rand::seq::SliceRandom;

use super::formats::{self, Fact, Row};
use super::relation_named;
use crate::error::{Error, Result};
use crate::train::recipe::{DataSet, Format, Recipe};
use crate::train::trainer::random;

pub fn read_labelled(set: &DataSet, schema: &Schema) -> Result<Vec<Labelled>> {
    formats::read(set)?.iter().map(|row| labelled(row, set, schema)).collect()
}

/// An auxiliary set's relations that are not the schema's are left out.
pub(super) fn labelled(row: &Row, set: &DataSet, schema: &Schema) -> Result<Labelled> {
    let mention = |span| {
        let given = row.mentions.iter().flatten().find(|mention| mention.span == span);
        given.copied().unwrap_or(Mention { span, kind: None })
    };
    let mut facts = Vec::new();
    for &Fact { ref relation, subject, object, status, sure } in &row.facts {
        let (subject, object, status) =
            (mention(subject), mention(object), status.unwrap_or(Status::Asserted));
        let gold = |relation| Gold { relation, subject, object, status, sure };
        facts.extend(relation_named(relation, set, schema)?.map(gold));
    }
    let renamed = set.auxiliary.then(|| set.rename.keys().cloned().collect::<Vec<_>>());
    let positions = |names: &Vec<String>| -> Result<Vec<usize>> {
        names.iter().filter_map(|name| relation_named(name, set, schema).transpose()).collect()
    };
    let judged = row.annotated.as_ref().or(renamed.as_ref()).map(positions).transpose()?;
    let one_way = set.format == Format::Tacred;
    Ok(Labelled { text: row.text.clone(), pair: row.pair, one_way, facts, judged })
}

/// The pairs of a recipe's data, each with its class.
pub struct Questions {
    /// With `seeds`, all but that many of each class have none.
    pub training: Vec<(Example, Option<Class>)>,
    pub held_out: Vec<(Example, Option<Class>)>,
}

impl Questions {
    pub fn read(recipe: &Recipe, schema: &Schema) -> Result<Questions> {
        let (mut training, mut held_out) = (Vec::new(), Vec::new());
        for set in &recipe.data {
            for row in formats::read(set)? {
                if row.pair.is_none() {
                    let problem = "the baselines and the variants need a format with one pair in each sentence: semeval, tacred, core or fewrel";
                    return Err(Error::file(&set.path, problem));
                }
                let question = labelled(&row, set, schema)?.question(schema);
                if row.held_out { &mut held_out } else { &mut training }
                    .extend(question.map(|(example, class)| (example, Some(class))));
            }
        }
        let mut questions = Questions { training, held_out };
        if let Some(count) = recipe.seeds {
            let mut labels = vec![None; questions.training.len()];
            questions
                .draw(count, recipe)
                .into_iter()
                .for_each(|at| labels[at] = questions.training[at].1);
            questions.training.iter_mut().zip(labels).for_each(|(own, label)| own.1 = label);
        }
        Ok(questions)
    }

    /// The positions of `count` labelled training pairs of each class, drawn by the recipe's seed.
    pub fn draw(&self, count: usize, recipe: &Recipe) -> Vec<usize> {
        let mut members: BTreeMap<Class, Vec<usize>> = BTreeMap::new();
        for (at, class) in (0..).zip(&self.training).filter_map(|(at, own)| Some((at, own.1?))) {
            members.entry(class).or_default().push(at);
        }
        let rng = &mut random(recipe, u64::MAX - 2);
        members.values_mut().for_each(|own| own.shuffle(rng));
        members.into_values().flat_map(|own| own.into_iter().take(count)).collect()
    }
}
