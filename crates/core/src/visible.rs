//! A text as a reader sees it, however it was typed or saved.

use unicode_normalization::char::compose;

use crate::Span;

/// The characters of `within`, each with its span. An accent is joined to its letter, and
/// invisible marks and a terminal's colour codes are left out.
pub fn characters(text: &str, within: Span) -> Vec<(char, Span)> {
    let (mut seen, mut rest) = (Vec::<(char, Span)>::new(), text[within].char_indices().peekable());
    while let Some((at, c)) = rest.next() {
        let start = within.start as usize + at;
        let span = Span::from(start..start + c.len_utf8());
        match c {
            '\u{1b}' if rest.next_if(|own| own.1 == '[').is_some() => {
                rest.find(|own| !(' '..'@').contains(&own.1));
            }
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
            _ if !c.is_ascii()
                && let Some(last) = seen.last_mut()
                && let Some(whole) = compose(last.0, c) =>
            {
                *last = (whole, Span { end: span.end, ..last.1 });
            }
            _ => seen.push((c, span)),
        }
    }
    seen
}

/// The words of `within`, with one space between them.
pub(crate) fn words(text: &str, within: Span) -> String {
    let seen: String = characters(text, within).into_iter().map(|(c, _)| c).collect();
    seen.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_the_same_is_the_same() {
        for text in ["Rene\u{301}e Roe", "\u{1b}[1;32mRenée\u{1b}[0m\n Roe", "Re\u{ad}née\u{a0}Roe"]
        {
            assert_eq!(words(text, (0..text.len()).into()), "Renée Roe");
        }
        assert_eq!(characters("ae\u{301}", (1..4).into()), [('é', (1..4).into())]);
    }
}
