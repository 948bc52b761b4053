//! CSV and TSV, with any usual separator, and perhaps a title above the header.

use std::cmp::Reverse;
use std::io::{self, Read};
use std::sync::LazyLock;

use csv::{ByteRecord, Reader, ReaderBuilder};
use regex::Regex;

use crate::decode;
use crate::part::Part;
use crate::record::Fields;

const TITLE_ROWS: usize = 20;
/// Put after the file's last row. An unclosed quote swallows it, which nothing else would show.
const END: &str = "\u{1}end\u{1}";

struct Header {
    separator: u8,
    /// How many rows come before it.
    row: usize,
    /// How many of its columns have a role; none, if the text has no column.
    known: usize,
}

fn rows<R: Read>(reader: R, separator: u8, start: &str) -> Reader<R> {
    let quoting = separator != b'\t' || !has_bare_quotes(start);
    ReaderBuilder::new()
        .delimiter(separator)
        .quoting(quoting)
        .has_headers(false)
        .flexible(true)
        .from_reader(reader)
}

/// Spreadsheets put quotes around a TSV cell, but databases do not, so a cell of theirs may start
/// with a quotation and go on after it.
fn has_bare_quotes(start: &str) -> bool {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"[\t\n]"(?:[^"]|"")*""#).expect("a valid pattern"));
    QUOTED.find_iter(start).any(|cell| start[cell.end()..].starts_with(|c| !"\t\r\n\"".contains(c)))
}

/// The row and the separator that give the most known columns, and then the most columns.
fn header(part: &Part, start: &str) -> Option<Header> {
    let headers = b",;\t|".iter().flat_map(|&separator| {
        let first =
            rows(start.as_bytes(), separator, start).into_records().take(TITLE_ROWS).flatten();
        first.enumerate().map(move |(row, cells)| {
            let found = part.options().columns.find(cells.iter());
            let known = found[0].map_or(0, |_| found.iter().flatten().count());
            (Header { separator, row, known }, cells.len())
        })
    });
    headers
        .min_by_key(|(own, width)| (Reverse(own.known), own.row, Reverse(*width)))
        .map(|own| own.0)
}

/// Whether what is named as text is a table, as a spreadsheet's "Unicode text" is.
pub(super) fn has_header(part: &Part, start: &str) -> bool {
    header(part, start.lines().next().unwrap_or_default()).is_some_and(|header| header.known > 1)
}

pub(super) fn read(part: &mut Part, start: &str, reader: impl Read) -> io::Result<()> {
    let Some(Header { separator, row, .. }) = header(part, start) else { return Ok(()) };
    let ending = format!("\n{END}");
    let mut rows =
        rows(reader.chain(ending.as_bytes()), separator, start).into_byte_records().skip(row);
    let header = rows.next().transpose()?.unwrap_or_default();
    let names: Vec<&str> =
        cells(&header).map_err(io::Error::other)?.into_iter().map(str::trim).collect();
    part.check_columns(names.iter().copied())?;
    for row in rows {
        let row = row?;
        let within = format!(":{}", row.position().map_or(0, csv::Position::line));
        match cells(&row).and_then(|cells| fields(&names, &cells)) {
            Ok(Some(fields)) => part.record(&within, fields)?,
            Ok(None) => {}
            Err(problem) => part.problem(&within, problem)?,
        }
    }
    Ok(())
}

fn cells(row: &ByteRecord) -> Result<Vec<&str>, String> {
    row.iter().map(decode::text).collect()
}

/// `None` for an empty row, or for the header again.
fn fields(names: &[&str], cells: &[&str]) -> Result<Option<Fields>, String> {
    let filled = cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1);
    if filled == 0
        || cells == [END]
        || cells.iter().map(|cell| cell.trim()).eq(names.iter().copied())
    {
        return Ok(None);
    }
    if cells[filled - 1].ends_with(END) {
        return Err("a quote opens here and never closes, so the rest is not read".into());
    }
    if filled > names.len() {
        let most = names.len();
        return Err(format!(
            "this row has {filled} cells, and the header {most}; put quotes around its text"
        ));
    }
    let named = names.iter().zip(cells).filter(|(name, _)| !name.is_empty()).rev();
    let value = |cell: &str| Some(cell).filter(|cell| !cell.is_empty()).into();
    Ok(Some(named.map(|(&name, cell)| (name.into(), value(cell))).collect()))
}
