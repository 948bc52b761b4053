//! The pages of a web crawl. A page's id is its address, so a later capture is an update.

use std::io::{self, BufRead, Read};

use factloom_core::Document;
use httparse::Status;
use warc::{RecordType, WarcHeader, WarcReader};

use super::html;
use crate::Encoding;
use crate::decode::{whole, whole_text};
use crate::part::Part;

pub(super) fn read(part: &mut Part, reader: impl BufRead) -> io::Result<()> {
    part.format = "WARC".into();
    let mut reader = WarcReader::new(reader);
    let mut records = reader.stream_records();
    while let Some(record) = records.next_item() {
        let mut record = record.map_err(io::Error::other)?;
        let address = record.header(WarcHeader::TargetURI).unwrap_or_default();
        let address = address.trim_matches(['<', '>']).to_owned();
        let kind = record.header(WarcHeader::ContentType).unwrap_or_default().into_owned();
        let page = match record.warc_type() {
            RecordType::Response if kind.starts_with("application/http") => response(&mut record),
            RecordType::Resource | RecordType::Conversion if address.starts_with("http") => {
                page(&kind, &mut record)
            }
            _ => Ok(None),
        };
        match page {
            Ok(Some(page)) => {
                part.article(Document { id: address.clone(), url: Some(address), ..page })?
            }
            Ok(None) => {}
            Err(problem) => part.problem(&format!(", {address}"), problem)?,
        }
    }
    Ok(())
}

fn response(record: &mut impl Read) -> io::Result<Option<Document>> {
    let mut opening = Vec::new();
    record.take(64_000).read_to_end(&mut opening)?;
    let mut headers = [httparse::EMPTY_HEADER; 256];
    let mut response = httparse::Response::new(&mut headers);
    let Status::Complete(start) = response.parse(&opening).map_err(io::Error::other)? else {
        return Err(io::Error::other("its HTTP header is cut short"));
    };
    let header = |name: &str| {
        let found = response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value).to_lowercase()).unwrap_or_default()
    };
    if response.code != Some(200) || !header("content-type").contains("html") {
        return Ok(None);
    }
    let mut body = whole(opening[start..].chain(record))?;
    // Crawlers may undo either coding and keep its header.
    if header("transfer-encoding").contains("chunked") {
        body = joined(&body).unwrap_or(body);
    }
    match &*header("content-encoding") {
        _ if body.starts_with(b"\x1f\x8b") => page("html", flate2::read::GzDecoder::new(&*body)),
        "deflate" => page("html", flate2::read::ZlibDecoder::new(&*body)),
        "zstd" => page("html", zstd::Decoder::new(&*body)?),
        "br" => Err(io::Error::other("cannot read a page that is compressed with Brotli")),
        _ => page("html", &*body),
    }
}

fn joined(mut chunks: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let Status::Complete((start, size)) = httparse::parse_chunk_size(chunks).ok()? else {
            return None;
        };
        if size == 0 {
            return Some(body);
        }
        let (chunk, rest) = chunks[start..].split_at_checked(size.try_into().ok()?)?;
        body.extend(chunk);
        chunks = rest.get(2..)?;
    }
}

/// The day of the capture is not the day of writing, so it is not the page's date.
fn page(kind: &str, body: impl Read) -> io::Result<Option<Document>> {
    if !kind.contains("html") && !kind.starts_with("text/plain") {
        return Ok(None);
    }
    let bytes = whole(body)?;
    let text = whole_text(Encoding::of(&bytes, true).decode(&*bytes))?;
    Ok(Some(if kind.contains("html") {
        html::article(&text)?
    } else {
        Document { text, ..Document::default() }
    }))
}
