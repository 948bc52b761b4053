//! A web page's article, without its menus.

use std::io;
use std::sync::LazyLock;

use dom_query::Document as Page;
use dom_smoothie::Readability;
use factloom_core::Document;
use regex::Regex;

use crate::dates;
use crate::export::byline;
use crate::part::Part;

/// Parsing takes time in the square of the depth. Browsers stop at this one.
const NESTING: usize = 512;
/// What is in an article and is not its prose.
const ASIDES: &str =
    "script, style, noscript, template, nav, aside, figure, figcaption, button, form, svg, pre";

pub(super) fn read(part: &mut Part, html: &str) -> io::Result<()> {
    // An export lists its articles, of which only one would be taken for the page's own.
    let listed = ["Factiva", "Nexis", "DOCUMENTS", "End of Document", "Document "]
        .iter()
        .any(|word| html.contains(word));
    if listed && part.export(&text(html)?)? {
        return Ok(());
    }
    part.only_article(article(html)?)
}

pub(super) fn article(html: &str) -> io::Result<Document> {
    let page = parse(html)?;
    let attribute =
        |selector, name| page.select(selector).attr(name).map(|value| value.to_string());
    let canonical = attribute("link[rel=canonical]", "href")
        .or(attribute("meta[property='og:url']", "content"));
    let dated = "meta[itemprop=datePublished], meta[name=date i], meta[name=pubdate i], meta[name='dc.date' i]";
    let written = [
        attribute(dated, "content"),
        attribute("article time, time[pubdate], time[itemprop=datePublished]", "datetime"),
    ];
    page.select("nav, body > header, body > footer").remove();
    // It fails only where a page has no text.
    let Ok(found) = Readability::with_document(page, None, None).map_err(io::Error::other)?.parse()
    else {
        return Ok(Document::default());
    };
    let mut written = [found.published_time].into_iter().chain(written).flatten();
    Ok(Document {
        text: text(&found.content)?,
        title: Some(found.title).filter(|title| !title.is_empty()),
        date: written.find_map(|date| dates::read(&date, None).ok()),
        url: canonical.or(found.url),
        metadata: byline(found.site_name.as_deref(), found.byline.as_deref()),
        ..Document::default()
    })
}

/// All the prose of some markup, with a blank line between paragraphs.
pub(super) fn text(html: &str) -> io::Result<String> {
    let page = parse(html)?;
    page.select(ASIDES).remove();
    Ok(page.select("body").formatted_text().trim().into())
}

fn parse(html: &str) -> io::Result<Page> {
    // Only the elements that a page must close itself are counted.
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i-u)</?(?:div|section|article|blockquote|table|ul|ol|dl|main|aside|center)\b",
        )
        .expect("a valid pattern")
    });
    let mut depth = 0usize;
    for tag in TAG.find_iter(html) {
        depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { depth + 1 };
        if depth > NESTING {
            return Err(io::Error::other(format!("a page's elements may nest {NESTING} deep")));
        }
    }
    Ok(Page::from(html))
}
