//! The body of a Word file, as it reads with its tracked changes accepted.

use std::io::{self, Read};

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;

use crate::decode::whole_text;
use crate::part::Part;

pub(super) const BODY: &str = "word/document.xml";

pub(super) fn read(part: &mut Part, xml: impl Read) -> io::Result<()> {
    part.format = "DOCX".into();
    part.text(text(&whole_text(xml)?).map_err(io::Error::other)?)
}

fn text(xml: &str) -> quick_xml::Result<String> {
    let (mut reader, mut text, mut in_text) = (Reader::from_str(xml), String::new(), false);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => in_text = true,
                // Tab stops, text that was moved away, and a text box's copy for older readers.
                "pPr" | "moveFrom" | "Fallback" => _ = reader.read_to_end(tag.name())?,
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => in_text = false,
                "p" => text.push_str("\n\n"),
                _ => {}
            },
            Event::Empty(tag) => text.push_str(match tag.local_name().as_ref() {
                "tab" => "\t",
                "br" | "cr" => "\n",
                "noBreakHyphen" => "-",
                _ => "",
            }),
            Event::Text(words) if in_text => text.push_str(&words),
            Event::GeneralRef(name) if in_text => match name.resolve_char_ref()? {
                Some(character) => text.push(character),
                None => text.push_str(resolve_xml_entity(&name).unwrap_or_default()),
            },
            Event::Eof => return Ok(text.trim().into()),
            _ => {}
        }
    }
}
