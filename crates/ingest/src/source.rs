//! One file or stream, read as plain text or as JSON Lines.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use factloom_core::Document;

use crate::{DOCUMENT_BYTES, Item, STANDARD_INPUT, Unreadable, record};

const JSON_LINES: [&str; 3] = ["jsonl", "ndjson", "json"];
const TEXT: [&str; 4] = ["txt", "text", "md", "markdown"];

pub(crate) struct Source {
    /// `None` for standard input.
    path: Option<PathBuf>,
    /// The id that it has if it is one text.
    id: Option<String>,
}

impl Source {
    pub fn standard_input() -> Source {
        Source { path: None, id: None }
    }

    pub fn file(path: &Path, name: &Path) -> Source {
        Source { path: Some(path.into()), id: path.is_file().then(|| name.display().to_string()) }
    }

    pub fn bytes(&self) -> Option<u64> {
        fs::metadata(self.path.as_ref()?).ok().filter(fs::Metadata::is_file).map(|file| file.len())
    }

    /// Returns false if `each` asked to stop.
    pub fn read(self, each: &mut impl FnMut(Item, u64) -> bool) -> Result<bool, Unreadable> {
        let place =
            self.path.as_ref().map_or("standard input".into(), |path| path.display().to_string());
        let failed = |error: io::Error| Unreadable::new(&place, error);
        let extension = self
            .path
            .as_ref()
            .and_then(|path| path.extension())
            .map(|e| e.to_string_lossy().to_lowercase());
        if let Some(other) =
            extension.as_deref().filter(|e| !JSON_LINES.contains(e) && !TEXT.contains(e))
        {
            return Err(Unreadable::new(
                &place,
                format!(
                    "cannot read .{other} files; give plain text (.txt) or JSON Lines (.jsonl)"
                ),
            ));
        }
        // The whole path is the key, so that it does not matter where the command is run from.
        let (bytes, source): (Box<dyn Read>, String) = match &self.path {
            Some(path) => {
                let whole = fs::canonicalize(path).unwrap_or(path.clone());
                (Box::new(File::open(path).map_err(failed)?), whole.display().to_string())
            }
            None => (Box::new(io::stdin()), STANDARD_INPUT.into()),
        };
        let mut reader = decode(bytes);
        let mut opening = Vec::new();
        while opening.trim_ascii().is_empty()
            && read_line(&mut reader, &mut opening).map_err(failed)?
        {}
        let is_json = extension
            .map_or(opening.trim_ascii().starts_with(b"{"), |e| JSON_LINES.contains(&e.as_str()));
        let mut reader = opening.as_slice().chain(reader);
        if is_json {
            return read_records(&mut reader, &place, &source, each).map_err(failed);
        }
        let text = whole_text(reader).map_err(failed)?;
        let bytes = text.len() as u64;
        let id = self.id.unwrap_or_else(|| record::id_of(&text));
        Ok(each(Ok(Document { source, id, text, ..Document::default() }), bytes))
    }
}

/// A whole file as text, in any encoding that a document may have.
pub fn read_text(path: &Path) -> Result<String, Unreadable> {
    File::open(path)
        .and_then(|file| whole_text(decode(file)))
        .map_err(|error| Unreadable::new(path.display(), error))
}

/// UTF-8, or UTF-16 with a byte order mark.
fn decode(bytes: impl Read) -> impl BufRead {
    BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

fn whole_text(reader: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    reader.take(DOCUMENT_BYTES + 1).read_to_end(&mut bytes)?;
    text(&bytes).map(String::from).map_err(io::Error::other)
}

fn read_records(
    reader: &mut impl BufRead,
    place: &str,
    source: &str,
    each: &mut impl FnMut(Item, u64) -> bool,
) -> io::Result<bool> {
    let (mut line, mut number) = (Vec::new(), 0);
    while read_line(reader, &mut line)? {
        number += 1;
        let unreadable = |problem: String| Unreadable::new(format!("{place}:{number}"), problem);
        let items = match text(&line).map(str::trim) {
            Ok("") => Vec::new(),
            Ok("[" | "{") if number == 1 => {
                return Err(io::Error::other(
                    "this JSON runs over several lines; write one document on each line",
                ));
            }
            line => match line.and_then(|line| record::read(line, source)) {
                Ok((document, flaw)) => flaw
                    .map(|flaw| Err(unreadable(flaw)))
                    .into_iter()
                    .chain([Ok(document)])
                    .collect(),
                Err(problem) => vec![Err(unreadable(problem))],
            },
        };
        if !line.ends_with(b"\n") {
            reader.skip_until(b'\n')?;
        }
        let mut bytes = line.len() as u64;
        if !items.into_iter().all(|item| each(item, std::mem::take(&mut bytes))) {
            return Ok(false);
        }
        line.clear();
    }
    Ok(true)
}

/// Adds a line to `buffer`, which never grows far past the limit. False if nothing was added.
fn read_line(reader: &mut impl BufRead, buffer: &mut Vec<u8>) -> io::Result<bool> {
    let room = (DOCUMENT_BYTES + 1).saturating_sub(buffer.len() as u64);
    Ok(reader.take(room).read_until(b'\n', buffer)? > 0)
}

fn text(bytes: &[u8]) -> Result<&str, String> {
    if bytes.len() as u64 > DOCUMENT_BYTES {
        return Err(format!(
            "a document may have at most {} MB; split this one",
            DOCUMENT_BYTES / 1_000_000
        ));
    }
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| "this is not UTF-8 text; save it as UTF-8".into())
}
