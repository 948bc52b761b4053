//! The text layer of a PDF.

use std::io;
use std::sync::LazyLock;

use factloom_core::Document;
use regex::Regex;

use crate::part::Part;

pub(super) fn read(part: &mut Part, bytes: &[u8]) -> io::Result<()> {
    part.format = "PDF".into();
    let text = pdf_extract::extract_text_from_mem(bytes)
        .map_err(|error| io::Error::other(format!("this PDF is damaged or locked: {error}")))?;
    if text.trim().is_empty() {
        return Err(io::Error::other("this PDF has no text; if it is a scan, run OCR on it first"));
    }
    let text = tidied(&text);
    if part.export(&text)? {
        Ok(())
    } else {
        part.only_article(Document { text, ..Document::default() })
    }
}

/// Undoes typesetting: ligatures, words broken at a line's end, and the gaps of justified lines,
/// which would pass for a table's.
fn tidied(text: &str) -> String {
    static BROKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\p{Ll})[-\u{ad}]\n(\p{Ll})").expect("a valid pattern"));
    let lines: Vec<String> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let ligatures = [('ﬀ', "ff"), ('ﬁ', "fi"), ('ﬂ', "fl"), ('ﬃ', "ffi"), ('ﬄ', "ffl"), ('\0', "")];
    let text =
        ligatures.into_iter().fold(lines.join("\n"), |text, (one, apart)| text.replace(one, apart));
    BROKEN.replace_all(text.trim(), "$1$2").into()
}
