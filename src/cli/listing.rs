//! Rows on standard output: as a table, as CSV or as JSON Lines.

use std::io::{self, Write};

use comfy_table::{ContentArrangement, Table, presets};
use factloom::{
    EntityRecord, Evidence, ExemplarRecord, FactChange, FactRecord, Hit, Standing, inert,
};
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
                let [doc, sentence] = fact
                    .best()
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

pub fn changes(records: &[FactChange], format: ListFormat, out: &mut impl Write) -> io::Result<()> {
    let row = |own: &FactChange| {
        let Standing { subject, relation, object, at, status, disputed, .. } = own.standing.clone();
        let status = format!("{status}{}", if disputed { ", disputed" } else { "" });
        let (change, was) =
            (format!("{:?}", own.change).to_lowercase(), own.was.map(|was| was.to_string()));
        vec![
            change,
            subject,
            relation,
            object,
            at.unwrap_or_default(),
            status,
            was.unwrap_or_default(),
            own.revision.to_string(),
            format!("{:.0}", own.time),
        ]
    };
    let header =
        ["change", "subject", "relation", "object", "at", "status", "was", "revision", "time"];
    list(records, &header, records.iter().map(row), format, out)
}

pub fn hits(records: &[Hit], format: ListFormat, out: &mut impl Write) -> io::Result<()> {
    let row = |Hit { id, date, title, snippet, .. }| {
        vec![id, date.map(String::from).unwrap_or_default(), title.unwrap_or_default(), snippet]
    };
    list(
        records,
        &["doc", "date", "title", "sentence"],
        records.iter().cloned().map(row),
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
