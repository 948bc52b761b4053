//! Markdown without its markup. Its front matter has the keys of a JSON record.

use std::io;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::part::Part;
use crate::record::Fields;

pub(super) fn read(part: &mut Part, markdown: &str) -> io::Result<()> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
        | Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES;
    let (mut text, mut fields, mut start) = (String::new(), Fields::new(), 0);
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(words) | Event::Code(words) => text.push_str(&words),
            Event::SoftBreak => text.push(' '),
            Event::HardBreak => text.push('\n'),
            Event::Start(
                Tag::MetadataBlock(_)
                | Tag::CodeBlock(_)
                | Tag::Image { .. }
                | Tag::Table(_)
                | Tag::Heading { .. },
            ) => start = text.len(),
            Event::End(TagEnd::CodeBlock | TagEnd::Image | TagEnd::Table) => text.truncate(start),
            Event::End(TagEnd::MetadataBlock(_)) => {
                for (key, value) in
                    text.split_off(start).lines().filter_map(|line| line.split_once([':', '=']))
                {
                    fields.insert(
                        key.trim().to_lowercase(),
                        value.trim().trim_matches(['"', '\'']).into(),
                    );
                }
            }
            Event::End(TagEnd::Heading(_)) => {
                if start == 0 {
                    fields.entry("title").or_insert(text.trim().into());
                }
                text.push_str("\n\n");
            }
            Event::End(TagEnd::Paragraph | TagEnd::Item) | Event::Start(Tag::List(_))
                if !text.ends_with("\n\n") =>
            {
                text.push_str("\n\n")
            }
            _ => {}
        }
    }
    fields.entry("id").or_insert(part.name.clone().into());
    fields.insert(part.options().columns.text.clone().unwrap_or("text".into()), text.trim().into());
    part.record("", fields)
}
