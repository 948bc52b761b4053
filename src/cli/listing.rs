//! Rows on standard output: as a table, as CSV or as JSON Lines.

use std::borrow::Cow;
use std::io::{self, Write};

use comfy_table::{ContentArrangement, Table, presets};
use factloom::{EntityRecord, Evidence, ExemplarRecord, FactRecord};
use serde::Serialize;

use super::arguments::ListFormat;
use super::terminal::printable;

pub fn facts(facts: &[FactRecord], format: ListFormat, out: &mut impl Write) -> io::Result<()> {
    let stated = facts
        .iter()
        .flat_map(|fact| fact.evidence.iter().filter(|record| record.relation == fact.relation));
    match format {
        ListFormat::Jsonl => json_lines(stated, out),
        ListFormat::Csv => csv(&EVIDENCE_COLUMNS, stated.map(evidence_row), out),
        ListFormat::Table => {
            let row = |fact: &FactRecord| {
                let best = fact.evidence.iter().find(|record| record.status == fact.status);
                let [doc, sentence] = best
                    .map(|record| [record.doc.clone(), record.sentence.clone()])
                    .unwrap_or_default();
                let (status, confidence) = (
                    format!("{}{}", fact.status, if fact.disputed { ", disputed" } else { "" }),
                    format!("{:.2}", fact.confidence),
                );
                vec![
                    fact.subject.clone(),
                    fact.relation.clone(),
                    fact.at
                        .as_ref()
                        .map_or(fact.object.clone(), |at| format!("{} ({at})", fact.object)),
                    status,
                    confidence,
                    doc,
                    sentence,
                ]
            };
            table(&EVIDENCE_COLUMNS[..7], facts.iter().map(row), out)
        }
    }
}

const EVIDENCE_COLUMNS: [&str; 13] = [
    "subject",
    "relation",
    "object",
    "status",
    "confidence",
    "doc",
    "sentence",
    "title",
    "date",
    "url",
    "at",
    "start",
    "end",
];

fn evidence_row(record: &Evidence) -> Vec<String> {
    let Evidence {
        doc,
        relation,
        subject,
        object,
        confidence,
        status,
        sentence,
        at,
        start,
        end,
        title,
        date,
        url,
    } = record.clone();
    let citation = [
        title,
        date.map(String::from),
        url,
        at.map(|own| own.name),
        start.map(String::from),
        end.map(String::from),
    ]
    .map(Option::unwrap_or_default);
    [subject.name, relation, object.name, status.to_string(), confidence.to_string(), doc, sentence]
        .into_iter()
        .chain(citation)
        .collect()
}

pub fn exemplars(
    records: &[ExemplarRecord],
    format: ListFormat,
    out: &mut impl Write,
) -> io::Result<()> {
    let header = ["id", "relation", "subject", "object", "origin", "round", "doc", "sentence"];
    let rows =
        records.iter().cloned().map(|ExemplarRecord { evidence, id, origin, round, .. }| {
            let Evidence { relation, subject, object, doc, sentence, .. } = evidence;
            vec![
                id,
                relation,
                subject.name,
                object.name,
                format!("{origin:?}").to_lowercase(),
                round.to_string(),
                doc,
                sentence,
            ]
        });
    list(records, &header, rows, format, out)
}

pub fn entities(
    records: &[EntityRecord],
    format: ListFormat,
    out: &mut impl Write,
) -> io::Result<()> {
    let row = |own: &EntityRecord| {
        vec![
            own.label.clone(),
            own.kind.to_string(),
            own.facts.to_string(),
            own.iri.clone(),
            own.aliases.join(" | "),
        ]
    };
    list(
        records,
        &["name", "type", "facts", "iri", "aliases"],
        records.iter().map(row),
        format,
        out,
    )
}

fn list(
    records: &[impl Serialize],
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    format: ListFormat,
    out: &mut impl Write,
) -> io::Result<()> {
    match format {
        ListFormat::Jsonl => json_lines(records, out),
        ListFormat::Csv => csv(header, rows, out),
        ListFormat::Table => table(header, rows, out),
    }
}

pub fn json_lines(
    records: impl IntoIterator<Item = impl Serialize>,
    out: &mut impl Write,
) -> io::Result<()> {
    for record in records {
        serde_json::to_writer(&mut *out, &record)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}

/// It wraps to the width of a terminal. In a pipe, each row is one line.
pub fn table(
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut table = Table::new();
    table
        .load_style(presets::UTF8_FULL_CONDENSED)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_header(header);
    table.add_rows(rows.map(|row| row.into_iter().map(|cell| printable(&cell))));
    writeln!(out, "{table}")
}

fn csv(
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    out: &mut impl Write,
) -> io::Result<()> {
    // Written to memory first, because this writer's errors hide a closed pipe.
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.iter().map(|cell| inert(cell).into_owned()))?;
    }
    out.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
pub fn inert(cell: &str) -> Cow<'_, str> {
    let formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if formula { format!("'{cell}").into() } else { cell.into() }
}
