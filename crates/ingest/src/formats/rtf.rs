//! The text of an RTF file. The rtf-parser crate drops the ends of paragraphs.

use std::sync::LazyLock;

use encoding_rs::{Encoding, WINDOWS_1252};
use regex::bytes::Regex;

/// Groups that are not the body's text.
const HIDDEN: [&str; 16] = [
    "*",
    "fonttbl",
    "colortbl",
    "stylesheet",
    "info",
    "pict",
    "object",
    "fldinst",
    "footnote",
    "header",
    "headerf",
    "headerl",
    "headerr",
    "footer",
    "footerf",
    "footerr",
];

#[derive(Clone, Copy)]
struct Group {
    hidden: bool,
    /// How many characters after each `\u` stand in for it, for older readers.
    stand_ins: usize,
}

pub(super) fn text(rtf: &[u8]) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)\\'[0-9a-fA-F]{2}|\\[a-zA-Z]+(?:-?[0-9]+)? ?|\\.|[{}]|[^\\{}\r\n]+")
            .expect("a valid pattern")
    });
    // UTF-16, as `\u` gives the halves of a surrogate pair one at a time.
    let (mut units, mut outer) = (Vec::<u16>::new(), Vec::new());
    let (mut group, mut encoding, mut skip) =
        (Group { hidden: false, stand_ins: 1 }, WINDOWS_1252, 0);
    for token in TOKEN.find_iter(rtf).map(|token| token.as_bytes()) {
        let escaped;
        let bytes = match token {
            b"{" | b"}" => {
                skip = 0;
                if token == b"{" {
                    outer.push(group)
                } else {
                    group = outer.pop().unwrap_or(group)
                }
                continue;
            }
            [b'\\', b'\'', hex @ ..] => {
                escaped = [u8::from_str_radix(&String::from_utf8_lossy(hex), 16).unwrap_or(b'?')];
                &escaped[..]
            }
            [b'\\', b'\\' | b'{' | b'}'] => &token[1..],
            [b'\\', control @ ..] => {
                let control = String::from_utf8_lossy(control);
                let control = control.trim_end_matches(' ');
                let word = control.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
                let number: i32 = control[word.len()..].parse().unwrap_or(0);
                match word {
                    "u" => {
                        units.extend((!group.hidden).then_some(number as u16));
                        skip = group.stand_ins;
                    }
                    "uc" => group.stand_ins = number.max(0) as usize,
                    "ansicpg" => {
                        encoding = Encoding::for_label(format!("windows-{number}").as_bytes())
                            .unwrap_or(encoding)
                    }
                    _ if HIDDEN.contains(&word) => group.hidden = true,
                    _ if !group.hidden => units.extend(symbol(word).encode_utf16()),
                    _ => {}
                }
                continue;
            }
            plain => plain,
        };
        let skipped = skip.min(bytes.len());
        skip -= skipped;
        if !group.hidden {
            units.extend(encoding.decode_without_bom_handling(&bytes[skipped..]).0.encode_utf16());
        }
    }
    String::from_utf16_lossy(&units).replace('\0', "").trim().into()
}

fn symbol(word: &str) -> &'static str {
    match word {
        "par" | "sect" | "page" | "row" | "\n" | "\r" => "\n\n",
        "line" => "\n",
        "tab" | "cell" => "\t",
        "~" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn paragraphs_accents_and_links_are_read() {
        let rtf = br#"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}}{\*\generator x}\f0 Ren\'e9e R\u248?e
 of {\field{\*\fldinst HYPERLINK "u"}{\fldrslt Tarn}}\rquote s\par {\b \{Yes\}} \u-10179\'3f\u-8704\'3f}"#;
        assert_eq!(super::text(rtf), "Renée Røe of Tarn’s\n\n{Yes} 😀");
    }
}
