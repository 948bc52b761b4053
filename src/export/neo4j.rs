//! The two CSV files of `neo4j-admin database import`.

use std::io::{self, Write};

use factloom_core::Status;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{FACT_COLUMNS, Records, cells};

pub(super) fn write(records: &Records, out: &mut Vec<u8>) -> io::Result<()> {
    let nodes = records.nodes().map(|node| {
        let (first, rest) = node.kind.split_at(1);
        let aliases: Vec<String> =
            node.aliases.iter().map(|alias| alias.replace(';', ",")).collect();
        vec![node.id.into(), node.label.into(), aliases.join(";"), first.to_uppercase() + rest]
    });
    let edges = records.edges().map(|([from, to], fact)| {
        // A query for :LEADS then finds only what holds, as one for the plain triple does.
        let status = if fact.status == Status::Asserted {
            String::new()
        } else {
            format!("{}_", fact.status)
        };
        let kind = (status + &fact.relation).to_uppercase();
        [from.into(), to.into(), kind].into_iter().chain(cells(fact)).collect()
    });
    let typed = FACT_COLUMNS.map(|(name, kind)| format!("{name}:{kind}"));

    let mut archive = ZipWriter::new_stream(out);
    archive.start_file("nodes.csv", SimpleFileOptions::default().large_file(true))?;
    table(["id:ID", "name", "aliases:string[]", ":LABEL"].into_iter(), nodes, &mut archive)?;
    archive.start_file("relationships.csv", SimpleFileOptions::default().large_file(true))?;
    table(
        [":START_ID", ":END_ID", ":TYPE"].into_iter().chain(typed.iter().map(String::as_str)),
        edges,
        &mut archive,
    )?;
    Ok(archive.finish().map(drop)?)
}

/// The importer takes no line break in a cell unless it is told to.
fn table<'a>(
    header: impl Iterator<Item = &'a str>,
    rows: impl Iterator<Item = Vec<String>>,
    out: impl Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(header)?;
    for row in rows {
        writer.write_record(row.iter().map(|cell| cell.replace(char::is_control, " ")))?;
    }
    writer.flush()
}
