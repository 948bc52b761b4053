//! Tells a file's format from its first bytes and its name, and hands it to that format's reader.

mod archive;
mod docx;
mod feed;
mod html;
mod json;
mod markdown;
mod parquet;
mod pdf;
mod rtf;
mod table;
mod warc;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use factloom_core::Document;

use crate::decode::{whole, whole_text};
use crate::part::Part;
use crate::{Encoding, export};

/// Enough to find a table's header and a file's encoding.
const OPENING_BYTES: usize = 64_000;

#[derive(Clone, Copy, PartialEq)]
enum Textual {
    Plain,
    Markdown,
    Json,
    Table,
    Html,
    Feed,
}

/// `file` has the same bytes, for the formats that are read by seeking.
pub(crate) fn read(part: &mut Part, bytes: &mut dyn Read, file: Option<&Path>) -> io::Result<()> {
    let opening = opening(bytes)?;
    let mut bytes = opening.as_slice().chain(bytes);
    let starts = |magic: &[u8]| opening.starts_with(magic);
    if starts(b"\x1f\x8b") {
        archive::compressed(part, flate2::read::MultiGzDecoder::new(bytes))
    } else if starts(b"\x28\xb5\x2f\xfd") {
        archive::compressed(part, zstd::Decoder::new(bytes)?)
    } else if starts(b"PK\x03\x04") {
        archive::zip(seekable(part, &mut bytes, file)?, part)
    } else if starts(b"PAR1") {
        parquet::read(seekable(part, &mut bytes, file)?, part)
    } else if starts(b"%PDF-") {
        pdf::read(part, &whole(bytes)?)
    } else if starts(br"{\rtf") {
        part.format = "RTF".into();
        part.text(rtf::text(&whole(bytes)?))
    } else if starts(b"WARC/") {
        warc::read(part, BufReader::new(bytes))
    } else {
        textual(part, &opening, bytes)
    }
}

/// A line of JSON is enough, as the next may be long in coming down a pipe.
fn opening(bytes: &mut dyn Read) -> io::Result<Vec<u8>> {
    let (mut opening, mut buffer) = (Vec::new(), [0; 8192]);
    while opening.len() < OPENING_BYTES
        && !(opening.trim_ascii_start().starts_with(b"{\"") && opening.ends_with(b"\n"))
    {
        match bytes.read(&mut buffer)? {
            0 => break,
            count => opening.extend(&buffer[..count]),
        }
    }
    Ok(opening)
}

fn seekable(part: &Part, bytes: &mut dyn Read, file: Option<&Path>) -> io::Result<File> {
    if let Some(path) = file {
        part.count_whole(path.metadata()?.len());
        return File::open(path);
    }
    let mut copy = tempfile::tempfile()?;
    io::copy(bytes, &mut copy)?;
    copy.rewind().map(|()| copy)
}

fn textual(part: &mut Part, opening: &[u8], bytes: impl Read) -> io::Result<()> {
    let mut start = Vec::new();
    Encoding::UNICODE.decode(opening).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let kind = kind(part, start.trim_start())?;
    let detect = || match kind {
        Textual::Json => Encoding::UNICODE,
        _ => Encoding::of(opening, opening.len() < OPENING_BYTES),
    };
    let encoding = part.options().encoding.unwrap_or_else(detect);
    let name = match kind {
        Textual::Plain => "text",
        Textual::Markdown => "Markdown",
        Textual::Json => "JSON",
        Textual::Table => "table",
        Textual::Html => "HTML",
        Textual::Feed => "feed",
    };
    let legacy = start.contains(char::REPLACEMENT_CHARACTER) && encoding != Encoding::UNICODE;
    part.format = if legacy { format!("{name} in {}", encoding.0.name()) } else { name.into() };
    let decoded = |bytes| Box::new(encoding.decode(bytes)) as Box<dyn BufRead>;
    match kind {
        Textual::Plain => part.text(whole_text(decoded(bytes))?),
        Textual::Markdown => markdown::read(part, &whole_text(decoded(bytes))?),
        Textual::Json => json::read(part, start.trim_start(), decoded(bytes)),
        Textual::Table => table::read(part, &start, decoded(bytes)),
        Textual::Html => html::read(part, &whole_text(decoded(bytes))?),
        // XML names its own encoding.
        Textual::Feed => feed::read(part, &whole(bytes)?),
    }
}

fn kind(part: &Part, start: &str) -> io::Result<Textual> {
    let lower = start[..start.floor_char_boundary(1000)].to_lowercase();
    let markup =
        |tags: &[&str]| lower.starts_with('<') && tags.iter().any(|tag| lower.contains(tag));
    let json = |rest: &str| rest.trim_start().starts_with('{');
    Ok(match part.extension().as_deref() {
        Some("json") | None if json(start) && lower.contains("jsonfeed.org") => Textual::Feed,
        Some("json" | "jsonl" | "ndjson") => Textual::Json,
        Some("md" | "markdown") => Textual::Markdown,
        Some("csv" | "tsv" | "tab") => Textual::Table,
        _ if markup(&["<rss", "<feed", "<rdf:rdf"]) => Textual::Feed,
        Some("html" | "htm" | "xhtml") => Textual::Html,
        _ if markup(&["<!doctype html", "<html"]) => Textual::Html,
        Some("xml" | "rss" | "atom" | "rdf") => Textual::Feed,
        None if json(start.strip_prefix('[').unwrap_or(start)) => Textual::Json,
        Some("txt" | "text") | None if table::has_header(part, start) => Textual::Table,
        Some("txt" | "text") | None => Textual::Plain,
        Some(binary @ ("pdf" | "docx" | "rtf" | "parquet" | "zip" | "warc")) => {
            return Err(io::Error::other(format!("it does not start as a .{binary} file does")));
        }
        Some(other) => return Err(unknown(other)),
    })
}

fn unknown(extension: &str) -> io::Error {
    io::Error::other(match extension {
        "xls" | "xlsx" | "ods" | "numbers" => {
            format!("cannot read .{extension} files; save it as CSV")
        }
        "doc" | "odt" | "pages" => format!("cannot read .{extension} files; save it as DOCX"),
        _ => format!("cannot read .{extension} files"),
    })
}

impl Part<'_, '_> {
    /// In lower case, and from before any compression. The end of "Mr. Roe goes" is none.
    fn extension(&self) -> Option<String> {
        let name = self.place.to_lowercase();
        let name = [".gz", ".gzip", ".zst", ".zstd"]
            .iter()
            .fold(&*name, |name, end| name.trim_end_matches(end));
        let extension = Path::new(name).extension()?.to_str()?;
        (!extension.contains(' ') && extension.contains(char::is_alphabetic))
            .then(|| extension.into())
    }

    /// The articles of a news database's export, if `text` is one. Returns whether it was.
    fn export(&mut self, text: &str) -> io::Result<bool> {
        let Some((database, articles)) = export::split(text) else { return Ok(false) };
        self.format = format!("{database} export as {}", self.format);
        articles.into_iter().try_for_each(|article| self.article(article)).map(|()| true)
    }

    /// One article, or an export of many. Offsets into it stay those of the file.
    fn text(&mut self, mut text: String) -> io::Result<()> {
        if !text.contains('\n') {
            text = text.replace('\r', "\n");
        }
        if self.export(&text)? {
            Ok(())
        } else {
            self.only_article(Document { text, ..Document::default() })
        }
    }
}
