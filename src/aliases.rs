//! Reads a user's table of names and IRIs.

use std::collections::HashMap;
use std::path::Path;

use factloom_core::MentionType;
use factloom_core::graph::Known;
use factloom_store::oxigraph::model::NamedNode;

use crate::error::{Error, Result};

/// The names that each column may have.
const COLUMNS: [&[&str]; 4] =
    [&["name", "label"], &["aliases", "alias"], &["type"], &["iri", "uri", "wikidata", "qid"]];

/// Rows with one IRI, or with one name and no IRI, are one entry.
pub(crate) fn read(path: &Path) -> Result<Vec<Known>> {
    let failed = |problem: String| Error::Schema { path: path.into(), problem };
    let text = factloom_ingest::read_text(path)?;
    // The separator is the one that finds a header, which a title may stand above.
    let table = |&separator: &u8| {
        let mut reader = csv::ReaderBuilder::new();
        reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut rows = reader.from_reader(text.as_bytes()).into_records().flatten();
        let columns = rows.by_ref().take(10).find_map(|row| {
            let find =
                |names: &[&str]| row.iter().position(|cell| names.contains(&&*cell.to_lowercase()));
            Some(COLUMNS.map(find))
                .filter(|own| own[0].is_some() && own.iter().flatten().count() > 1)
        })?;
        Some((columns, rows))
    };
    let missing = || failed("it needs a header with the column name, and aliases or iri".into());
    let (columns, rows) = b",;\t".iter().find_map(table).ok_or_else(missing)?;

    let (mut listed, mut places) = (Vec::<Known>::new(), HashMap::new());
    for row in rows.filter(|row| row.iter().any(|cell| !cell.is_empty())) {
        let line = row.position().map_or(0, |position| position.line());
        let placed = |problem: String| failed(format!("line {line}: {problem}"));
        let [name, aliases, kind, iri] =
            columns.map(|at| row.get(at?).filter(|cell| !cell.is_empty()));
        let name = name.ok_or_else(|| placed("there is no name".into()))?;
        let kind = kind.map(MentionType::named).transpose().map_err(placed)?;
        let iri = iri.map(whole_iri).transpose().map_err(placed)?;
        let at = *places
            .entry((iri.clone(), iri.is_none().then(|| (name.to_owned(), kind))))
            .or_insert(listed.len());
        if at == listed.len() {
            listed.push(Known { names: Vec::new(), kind, iri });
        }
        let names = [name].into_iter().chain(aliases.unwrap_or_default().split('|')).map(str::trim);
        listed[at].names.extend(names.filter(|name| !name.is_empty()).map(String::from));
    }
    Ok(listed)
}

/// `Q95` and the address of its page both stand for Wikidata's IRI.
fn whole_iri(given: &str) -> Result<String, String> {
    let given = given.trim_matches(['<', '>']);
    let id = given.trim_start_matches("https://www.wikidata.org/wiki/");
    match id.strip_prefix(['Q', 'q']).and_then(|number| number.parse::<u64>().ok()) {
        Some(number) => Ok(format!("http://www.wikidata.org/entity/Q{number}")),
        None => NamedNode::new(given)
            .map(NamedNode::into_string)
            .map_err(|error| format!("{given:?} is not an IRI: {error}")),
    }
}
