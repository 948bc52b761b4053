//! Bytes to text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Unreadable, WHOLE_BYTES};

/// A character encoding, by any of its usual names, such as `windows-1252` or `macintosh`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = String;

    fn from_str(name: &str) -> Result<Encoding, String> {
        let found = encoding_rs::Encoding::for_label_no_replacement(name.as_bytes());
        found
            .map(Encoding)
            .ok_or_else(|| format!("{name:?} is not an encoding, as windows-1252 is"))
    }
}

impl Encoding {
    pub(crate) const UNICODE: Encoding = Encoding(UTF_8);

    pub(crate) fn of(opening: &[u8], whole: bool) -> Encoding {
        // The detector gives up UTF-8 for one cut character, and would then garble all the others.
        let balance = |part: std::str::Utf8Chunk| {
            part.valid().chars().filter(|c| !c.is_ascii()).count() as isize
                - isize::from(!part.invalid().is_empty())
        };
        if opening.utf8_chunks().map(balance).sum::<isize>() > 0 {
            return Encoding::UNICODE;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(opening, whole);
        Encoding(detector.guess(None, Utf8Detection::Allow))
    }

    /// A byte order mark outranks this encoding. Faulty UTF-8 is left for [`text`] to refuse.
    pub(crate) fn decode(self, bytes: impl Read) -> impl BufRead {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(self.0).filter(|&own| own != UTF_8));
        BufReader::new(decoder.bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes))
    }
}

/// A whole file as text, in any encoding that a document may have.
pub fn read_text(path: &Path) -> Result<String, Unreadable> {
    File::open(path)
        .and_then(whole)
        .and_then(|bytes| whole_text(Encoding::of(&bytes, true).decode(&*bytes)))
        .map_err(|error| Unreadable::new(path.display(), error))
}

pub(crate) fn whole(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(WHOLE_BYTES + 1).read_to_end(&mut bytes)? as u64 > WHOLE_BYTES {
        let most = WHOLE_BYTES / 1_000_000;
        return Err(io::Error::other(format!(
            "such a file may have at most {most} MB; split this one"
        )));
    }
    Ok(bytes)
}

pub(crate) fn whole_text(reader: impl Read) -> io::Result<String> {
    text(&whole(reader)?).map(String::from).map_err(io::Error::other)
}

pub(crate) fn text(bytes: &[u8]) -> Result<&str, String> {
    if bytes.contains(&0) {
        return Err(
            "this has NUL bytes, so it is damaged, not text, or UTF-16 that needs --encoding"
                .into(),
        );
    }
    str::from_utf8(bytes)
        .map_err(|_| "this is not UTF-8 text; save it as UTF-8, or give --encoding".into())
}
