//! Splits an export of Nexis or Factiva into its articles. It reads lines of text, so it serves
//! each file format that they offer.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use factloom_core::{Date, Document};
use regex::Regex;
use serde_json::Value;

macro_rules! patterns {
    ($($name:ident = $pattern:literal;)*) => {
        $(static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("a valid pattern"));)*
    };
}

patterns! {
    NUMBERED = r"^(?:Document )?[0-9]+ of [0-9]+ DOCUMENTS?$";
    ACCESSION = r"^(?:AN\s+)?Document ([A-Za-z0-9]{20,30})$";
    WORDS = r"^(?:WC\s+)?[0-9,.]+ words$";
    CODE = r"^(SE|HD|BY|CR|WC|PD|ET|SN|SC|ED|PG|VOL|LA|CY|LP|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|PUB|AN)(?:\s+|$)";
    LABEL = r"(?i)^(byline|section|length|dateline|highlight|headline|source|series|edition):";
    TRAILER = r"(?i)^(?:(?:load-date|language|publication-type|document-type|journal-code|graphic|subject):|(?:classification|graphic)$)";
    COPYRIGHT = r"(?i)^(?:copyright\b|\(c\)|©)|all rights reserved";
    PAGE = r"^Page [0-9]+ of [0-9]+\b";
    DAY = r"^(?:[A-Z][a-z]+day,? )?(?:[A-Z][a-z]+\.? [0-9]{1,2},? |[0-9]{1,2} [A-Z][a-z]+,? )[0-9]{4}\b";
}

/// The name of the database, and the articles. `None` if `text` is no export.
pub(crate) fn split(text: &str) -> Option<(&'static str, Vec<Document>)> {
    if !text.contains("Document") && !text.contains("DOCUMENT") {
        return None;
    }
    let text = text.replace('\u{a0}', " ");
    let lines: Vec<&str> =
        text.lines().map(str::trim).filter(|line| !PAGE.is_match(line)).collect();
    let has = |pattern: &Regex| lines.iter().any(|line| pattern.is_match(line));
    let is_end = |line: &&str| *line == "End of Document";
    let (database, articles): (_, Vec<Document>) = if has(&ACCESSION) && has(&WORDS) {
        (
            "Factiva",
            lines.split_inclusive(|line| ACCESSION.is_match(line)).filter_map(factiva).collect(),
        )
    } else if has(&NUMBERED) {
        ("Nexis", lines.split(|line| NUMBERED.is_match(line)).skip(1).map(numbered_nexis).collect())
    } else if lines.iter().any(is_end) && lines.contains(&"Body") {
        ("Nexis", lines.split(is_end).filter_map(nexis).collect())
    } else {
        return None;
    };
    (!articles.is_empty()).then_some((database, articles))
}

pub(crate) fn byline(outlet: Option<&str>, author: Option<&str>) -> BTreeMap<String, Value> {
    let author = author.map(|name| name.trim().trim_start_matches("By ").trim_start_matches("BY "));
    let given = [("outlet", outlet), ("author", author)].into_iter();
    given
        .filter_map(|(key, value)| {
            Some((key.into(), value.map(str::trim).filter(|own| !own.is_empty())?.into()))
        })
        .collect()
}

/// The paragraphs of some lines. Their lines stay, as a paragraph may have no blank one after it.
fn body(lines: &[&str]) -> String {
    let paragraphs = lines.split(|line| line.is_empty()).filter(|own| !own.is_empty());
    paragraphs.map(|own| own.join("\n")).collect::<Vec<_>>().join("\n\n")
}

fn day(line: &str) -> Option<Date> {
    DAY.find(line)?.as_str().parse().ok()
}

fn filled<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().copied().filter(|line| !line.is_empty()).collect()
}

fn labelled<'a>(lines: &[&'a str], label: &str) -> Option<&'a str> {
    lines.iter().find_map(|line| {
        line.split_once(':').filter(|own| own.0.eq_ignore_ascii_case(label)).map(|own| own.1)
    })
}

/// The lines from `start` up to what Nexis puts after an article.
fn until_trailer(lines: &[&str], start: usize) -> Range<usize> {
    start..(start..lines.len()).find(|&at| TRAILER.is_match(lines[at])).unwrap_or(lines.len())
}

/// The headline, the outlet, the date, labelled fields, "Body", the text, and "End of Document".
/// A list of the results may come before the first.
fn nexis(lines: &[&str]) -> Option<Document> {
    let start = lines.iter().position(|&line| line == "Body")?;
    let head = filled(&lines[..start]);
    let fields = head.iter().rposition(|line| COPYRIGHT.is_match(line)).unwrap_or(head.len());
    let dated = head[..fields].iter().rposition(|line| day(line).is_some());
    let above = |lines: usize| head.get(dated?.checked_sub(lines)?).copied();
    Some(Document {
        text: body(&lines[until_trailer(lines, start + 1)]),
        title: above(2).or(head.first().copied()).map(String::from),
        date: dated.and_then(|at| day(head[at])),
        metadata: byline(above(1), labelled(&head, "byline")),
        ..Document::default()
    })
}

/// "1 of 25 DOCUMENTS", the outlet, the date, the headline, labelled fields, and the text.
fn numbered_nexis(lines: &[&str]) -> Document {
    let whole = &lines[until_trailer(lines, 0)];
    let paragraphs: Vec<&[&str]> =
        whole.split(|line| line.is_empty()).filter(|own| !own.is_empty()).collect();
    let opening = &paragraphs[..paragraphs.len().min(10)];
    let dated = opening.iter().take(4).position(|own| own.iter().any(|line| day(line).is_some()));
    let after_date = dated.map_or(0, |at| at + 1);
    let start =
        opening.iter().rposition(|own| LABEL.is_match(own[0])).map_or(after_date, |at| at + 1);
    let head = paragraphs[..start].concat();
    let title = opening.get(after_date).filter(|own| dated.is_some() && !LABEL.is_match(own[0]));
    let kept = paragraphs[start..].iter().filter(|own| !own[0].starts_with("Copyright "));
    Document {
        text: kept.map(|own| own.join("\n")).collect::<Vec<_>>().join("\n\n"),
        title: labelled(&head, "headline")
            .map(|own| own.trim().into())
            .or(title.map(|own| own.join(" "))),
        date: head.iter().find_map(|line| day(line)),
        metadata: byline(
            head.iter()
                .copied()
                .find(|line| !COPYRIGHT.is_match(line))
                .filter(|line| day(line).is_none()),
            labelled(&head, "byline"),
        ),
        ..Document::default()
    }
}

/// It ends with "Document" and its accession number, which is its id.
fn factiva(lines: &[&str]) -> Option<Document> {
    let (last, lines) = lines.split_last()?;
    let id = ACCESSION.captures(last)?[1].into();
    let has = |code: &str| {
        lines.iter().any(|line| CODE.captures(line).is_some_and(|own| own[1] == *code))
    };
    Some(Document { id, ..if has("HD") && has("LP") { coded(lines) } else { uncoded(lines) } })
}

/// Each field follows its code, on the same line or the next.
fn coded(lines: &[&str]) -> Document {
    let (mut fields, mut current) = (BTreeMap::<&str, Vec<&str>>::new(), "");
    for (at, &line) in lines.iter().enumerate() {
        // A paragraph may start with "IN" or "BY". A code is alone, or before a gap, once the text has begun.
        let is_code = |code: &regex::Match| {
            let alone = code.len() == line.len()
                || code.len() > code.as_str().trim().len() + 1
                || code.as_str().ends_with('\t');
            let tagged = line.contains(" : ") || at + 1 == lines.len() || line.starts_with("TD ");
            !fields.contains_key(code.as_str().trim())
                && (alone || tagged || !["LP", "TD"].contains(&current))
        };
        let code = CODE.find(line).filter(is_code);
        current = code.map_or(current, |code| code.as_str().trim());
        fields.entry(current).or_default().push(&line[code.map_or(0, |code| code.end())..]);
    }
    let field = |code: &str| fields.get(code).map(|own| filled(own).join(" "));
    let parts = ["LP", "TD"].iter().filter_map(|code| fields.get(code)).map(|own| body(own));
    Document {
        text: parts.collect::<Vec<_>>().join("\n\n").trim().into(),
        title: field("HD"),
        date: field("PD").and_then(|line| day(&line)),
        metadata: byline(field("SN").as_deref(), field("BY").as_deref()),
        ..Document::default()
    }
}

/// The headline, perhaps a byline, the word count, the date, perhaps a time, the outlet, its
/// code, the language, a copyright line, and the text.
fn uncoded(lines: &[&str]) -> Document {
    let counted = lines.iter().position(|line| WORDS.is_match(line)).unwrap_or(0);
    let before = filled(&lines[..counted]);
    let after: Vec<usize> =
        (counted + 1..lines.len()).filter(|&at| !lines[at].is_empty()).take(9).collect();
    let language = after.iter().position(|&at| lines[at] == "English");
    let owner = after
        .iter()
        .skip(language.unwrap_or(0))
        .take(if language.is_some() { 2 } else { 9 })
        .find(|&&at| COPYRIGHT.is_match(lines[at]));
    let start = owner.or(language.map(|nth| &after[nth])).or(after.get(2)).map_or(0, |at| at + 1);
    let is_author = |line: &&str| {
        let name = line.split(' ').count() <= 4
            && line.split(' ').all(|word| word.starts_with(char::is_uppercase));
        before.len() > 1 && (line.starts_with("By ") || name)
    };
    let author = before.last().copied().filter(is_author);
    let is_time = |line: &str| line.starts_with(|c: char| c.is_ascii_digit()) && line.contains(':');
    let mut rest = after.iter().map(|&at| lines[at]);
    Document {
        text: body(&lines[start..]),
        title: before.iter().rev().nth(author.is_some().into()).map(|&title| title.into()),
        date: rest.next().and_then(day),
        metadata: byline(rest.find(|line| !is_time(line)), author),
        ..Document::default()
    }
}
