//! Places in a text. Bytes are used inside factloom and code points at its interface.

use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};

/// A range of UTF-8 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The same place, counted from the start of `outer`.
    pub fn relative_to(self, outer: Span) -> Span {
        Span { start: self.start - outer.start, end: self.end - outer.start }
    }

    /// Without white space at either end, or `None` if nothing else is in it.
    pub fn trimmed(self, text: &str) -> Option<Span> {
        let start = self.end as usize - text[self].trim_start().len();
        let length = text[self].trim().len();
        (length > 0).then(|| (start..start + length).into())
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

impl Index<Span> for str {
    type Output = str;

    fn index(&self, span: Span) -> &str {
        &self[span.range()]
    }
}

/// A range of Unicode code points, as Python slices a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CharSpan {
    pub start: u32,
    pub end: u32,
}

/// Converts between the bytes and the code points of one text.
pub struct Offsets {
    /// The first byte of each code point, then the text's length.
    starts: Vec<u32>,
}

impl Offsets {
    pub fn new(text: &str) -> Offsets {
        let starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
        Offsets { starts: starts.map(|at| at as u32).collect() }
    }

    /// `None` if the span is empty or reaches past the text.
    pub fn bytes(&self, span: CharSpan) -> Option<Span> {
        let start = *self.starts.get(span.start as usize)?;
        let end = *self.starts.get(span.end as usize)?;
        (start < end).then_some(Span { start, end })
    }

    pub fn chars(&self, span: Span) -> CharSpan {
        let count = |byte: u32| self.starts.partition_point(|&start| start < byte) as u32;
        CharSpan { start: count(span.start), end: count(span.end) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_points_and_bytes_convert_both_ways() {
        let text = "😀 Paweł of Gdańsk";
        let offsets = Offsets::new(text);
        let chars = CharSpan { start: 11, end: 17 };
        let bytes = offsets.bytes(chars).unwrap();
        assert_eq!(&text[bytes], "Gdańsk");
        assert_eq!(offsets.chars(bytes), chars);
        assert_eq!(offsets.bytes(CharSpan { start: 11, end: 18 }), None);
        assert_eq!(offsets.bytes(CharSpan { start: 3, end: 3 }), None);
    }
}
