//! RSS, Atom and JSON Feed. Nothing is fetched: an entry's text is what the file has.

use std::io;

use factloom_core::Document;

use super::html;
use crate::dates;
use crate::export::byline;
use crate::part::Part;

pub(super) fn read(part: &mut Part, bytes: &[u8]) -> io::Result<()> {
    // Its own ids for entries that have none may be random.
    let parser = feed_rs::parser::Builder::new().id_generator(|links, _, _| {
        links.first().map(|link| link.href.clone()).unwrap_or_default()
    });
    // It would turn times into UTC, where "yesterday" goes by the day as it is written.
    let feed = parser
        .timestamp_parser(|time| {
            format!("{}T00:00:00Z", dates::read(time, None).ok()?).parse().ok()
        })
        .build()
        .parse(bytes.trim_ascii_start())
        .map_err(|error| io::Error::other(format!("not an RSS, Atom or JSON feed: {error}")))?;
    let outlet = feed.title.map(|title| title.content);
    for entry in feed.entries {
        let title = entry.title.map(|title| html::text(&title.content)).transpose()?;
        let bodies = [entry.content.and_then(|own| own.body), entry.summary.map(|own| own.content)];
        let bodies: Vec<String> =
            bodies.iter().flatten().map(|own| prose(own)).collect::<io::Result<_>>()?;
        let page = entry
            .links
            .into_iter()
            .find(|link| link.rel.as_deref().is_none_or(|rel| rel == "alternate"));
        part.article(Document {
            id: entry.id,
            text: bodies
                .into_iter()
                .find(|text| !text.is_empty())
                .or(title.clone())
                .unwrap_or_default(),
            title,
            date: entry
                .published
                .or(entry.updated)
                .and_then(|time| time.date_naive().to_string().parse().ok()),
            url: page.map(|link| link.href),
            metadata: byline(
                outlet.as_deref(),
                entry.authors.iter().find_map(|author| author.name.as_deref()),
            ),
            ..Document::default()
        })?;
    }
    Ok(())
}

/// Feeds mislabel their markup, and reading plain text as HTML would join its paragraphs.
fn prose(body: &str) -> io::Result<String> {
    html::text(&if body.contains("</") { body.into() } else { body.replace("\n\n", "<p>") })
}
