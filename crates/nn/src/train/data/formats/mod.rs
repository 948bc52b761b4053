//! Reads labelled data sets into sentences.

mod facts;
mod joint;
mod pairs;
mod words;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use factloom_core::{Mention, Span, Status};
use serde::de::DeserializeOwned;

use self::facts::Labelled;
use self::joint::{Conll04, Docred};
use self::pairs::{Core, Fewrel, Patch, Tacred};
use crate::error::{At, Error, Result};
use crate::train::recipe::{DataSet, Format};

/// A sentence as its data set labels it.
#[derive(Default)]
pub(super) struct Row {
    pub held_out: bool,
    pub text: String,
    pub facts: Vec<Fact>,
    /// The relations that it is labelled in full for; all of the data set's, if `None`.
    pub annotated: Option<Vec<String>>,
    /// `None` where only the facts' arguments are marked.
    pub mentions: Option<Vec<Mention>>,
    /// The one pair that the data set asks about, if it is of that kind.
    pub pair: Option<[Mention; 2]>,
}

pub(super) struct Fact {
    pub relation: String,
    pub subject: Span,
    pub object: Span,
    pub status: Option<Status>,
    /// If not, it is neither a positive nor a negative example.
    pub sure: bool,
}

impl Fact {
    fn new(relation: String, subject: Span, object: Span) -> Fact {
        Fact { relation, subject, object, status: None, sure: true }
    }
}

/// The rows of each document, or what is wrong with it, after its place in the file.
type Documents = Vec<(usize, Result<Vec<Row>, String>)>;

pub(super) fn read(set: &DataSet) -> Result<Vec<Row>> {
    let path = &set.path;
    if set.patch.is_some() && set.format != Format::Tacred {
        return Err(Error::file(path, "only the format tacred takes a patch"));
    }
    let (unit, documents): (_, Documents) = match set.format {
        Format::Facts => {
            let text = text(path)?;
            let lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
            ("line", lines.map(|(at, line)| (at, Labelled::rows(line))).collect())
        }
        Format::Semeval => {
            let text = text(path)?;
            let lines = text.lines().zip(text.lines().skip(1).chain([""])).enumerate();
            let sentences =
                lines.filter(|(_, (line, _))| line.starts_with(|c: char| c.is_ascii_digit()));
            ("line", sentences.map(|(at, (line, next))| (at, pairs::semeval(line, next))).collect())
        }
        Format::Docred => ("document", each(json(path)?, Docred::rows)),
        Format::Conll04 => ("item", each(json(path)?, Conll04::rows)),
        Format::Core => ("item", each(json(path)?, Core::rows)),
        Format::Fewrel => {
            let all = json::<BTreeMap<String, Vec<Fewrel>>>(path)?.into_iter();
            let items =
                all.flat_map(|(name, own)| own.into_iter().map(move |item| (item, name.clone())));
            ("item", each(items.collect(), |(item, relation)| item.rows(relation)))
        }
        Format::Tacred => {
            let mut items = json(path)?;
            if let Some(patch) = &set.patch {
                json::<Patch>(patch)?.apply(&mut items).at(patch)?;
            }
            ("item", each(items, Tacred::rows))
        }
    };
    if documents.is_empty() {
        return Err(Error::file(path, "it has no labelled sentence in this format"));
    }
    let (count, mut rows) = (documents.len(), Vec::new());
    for (nth, (at, found)) in documents.into_iter().enumerate() {
        let found =
            found.map_err(|problem| Error::file(path, format!("{unit} {}: {problem}", at + 1)))?;
        let held_out = set.hold_out_every.is_some_and(|n| nth % n == n - 1)
            || (nth + 1) * set.hold_out.min(count) / count > nth * set.hold_out.min(count) / count;
        rows.extend(found.into_iter().map(|row| Row { held_out, ..row }));
    }
    rows.retain(|row| row.facts.iter().all(|fact| !set.leave_out.contains(&fact.relation)));
    Ok(rows)
}

fn each<T>(items: Vec<T>, rows: impl Fn(T) -> Result<Vec<Row>, String>) -> Documents {
    items.into_iter().map(rows).enumerate().collect()
}

fn text(path: &Path) -> Result<String> {
    Ok(fs::read_to_string(path).at(path)?.trim_start_matches('\u{feff}').into())
}

fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&text(path)?).at(path)
}
