//! A JSON object, or a row of a table, as a document.

use std::io;

use factloom_core::{CharSpan, Document, Mention, MentionType, Offsets};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::part::Part;
use crate::{ReadOptions, dates};

pub(crate) type Fields = Map<String, Value>;

/// The keys or columns to read, where they are not the usual ones.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub text: Option<String>,
    pub id: Option<String>,
    pub title: Option<String>,
    pub date: Option<String>,
    pub url: Option<String>,
}

/// Each role's usual names, the best first, as [`bare`] gives them.
const USUAL: [&[&str]; 5] = [
    &[
        "text",
        "body",
        "content",
        "article",
        "fulltext",
        "articletext",
        "articlebody",
        "bodytext",
        "maintext",
        "story",
    ],
    &["id", "docid", "documentid", "articleid", "guid", "uuid"],
    &["title", "headline", "heading"],
    &[
        "date",
        "published",
        "publishedat",
        "publisheddate",
        "publishdate",
        "publicationdate",
        "pubdate",
        "datepublished",
        "datepublish",
        "datetime",
    ],
    &["url", "link", "weburl"],
];

fn bare(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Columns {
    fn named(&self) -> [Option<&str>; 5] {
        [&self.text, &self.id, &self.title, &self.date, &self.url].map(Option::as_deref)
    }

    /// Which of `keys` has the text, the id, the title, the date and the URL.
    pub(crate) fn find<'k>(&self, keys: impl Iterator<Item = &'k str>) -> [Option<&'k str>; 5] {
        let keys: Vec<(&str, String)> = keys.map(|key| (key, bare(key))).collect();
        let called = |name: &str| {
            let wanted = bare(name);
            let fitting = keys.iter().filter(|(_, own)| *own == wanted);
            fitting.map(|&(key, _)| key).min_by_key(|&key| key != name)
        };
        let named = self.named();
        std::array::from_fn(|role| match named[role] {
            Some(name) => called(name),
            None => USUAL[role].iter().find_map(|name| called(name)),
        })
    }

    pub(crate) fn no_text<'k>(&self, keys: impl Iterator<Item = &'k str>) -> String {
        let keys: Vec<&str> =
            keys.take(30).map(|key| &key[..key.floor_char_boundary(40)]).collect();
        let wanted = self.text.as_deref().unwrap_or("text");
        format!(
            "there is no {wanted:?} among the keys {}; name one with --text-column",
            keys.join(", ")
        )
    }
}

#[derive(Deserialize)]
struct GivenMention {
    start: u32,
    end: u32,
    #[serde(rename = "type")]
    kind: Option<MentionType>,
}

struct Record {
    document: Document,
    /// Which column went where.
    columns: String,
    /// What is wrong with it, though it can be used.
    flaw: Option<String>,
}

pub(crate) fn id_of(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].into()
}

/// An object of the form that JSON Lines have. Anything wrong with it is an error.
pub fn document_from_json(fields: Map<String, Value>) -> Result<Document, String> {
    let Record { mut document, flaw, .. } = read(fields, &ReadOptions::default())?;
    if document.id.is_empty() {
        document.id = id_of(&document.text);
    }
    flaw.map_or(Ok(document), Err)
}

impl Part<'_, '_> {
    pub fn record(&mut self, within: &str, fields: Fields) -> io::Result<()> {
        match read(fields, self.options()) {
            Ok(Record { document, columns, flaw }) => {
                if let Some(flaw) = flaw {
                    self.problem(within, format!("{flaw}. The document is read without a date"))?;
                }
                self.document(within, document, &columns)
            }
            Err(problem) => self.problem(within, problem),
        }
    }

    /// Fails if a table with these columns has no text, or lacks one that an option names.
    pub fn check_columns<'k>(&self, keys: impl Iterator<Item = &'k str> + Clone) -> io::Result<()> {
        let columns = &self.options().columns;
        let found = columns.find(keys.clone());
        let lacking = columns
            .named()
            .into_iter()
            .zip(found)
            .find_map(|(name, key)| name.filter(|_| key.is_none()));
        match (found[0], lacking) {
            (None, _) => Err(io::Error::other(columns.no_text(keys))),
            (_, Some(name)) => Err(io::Error::other(format!("there is no column {name:?}"))),
            _ => Ok(()),
        }
    }
}

fn read(mut fields: Fields, options: &ReadOptions) -> Result<Record, String> {
    let keys =
        options.columns.find(fields.keys().map(String::as_str)).map(|key| key.map(String::from));
    let used = keys
        .iter()
        .zip(USUAL)
        .filter_map(|(key, role)| Some(format!(", {} from {:?}", role[0], key.as_ref()?)));
    let columns: String = used.collect();
    let Some(text_key) = &keys[0] else {
        return Err(options.columns.no_text(fields.keys().map(String::as_str)));
    };
    let [id, title, date, url] = [1, 2, 3, 4].map(|role| {
        let Some(key) = &keys[role] else { return Ok(None) };
        match &fields[key] {
            Value::String(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
            Value::Number(number) => Ok(Some(number.to_string())),
            // Another name may only happen to be a usual one.
            other if other.is_null() || bare(key) != USUAL[role][0] => Ok(None),
            _ => Err(format!("{key:?} must be a string or a number")),
        }
    });
    let text = match fields.remove(text_key) {
        Some(Value::String(text)) => text,
        Some(Value::Null) | None => String::new(),
        Some(_) => return Err(format!("{text_key:?} must be a string")),
    };
    let given = fields.keys().find(|key| bare(key) == "mentions").cloned();
    let mentions = match given.and_then(|key| fields.remove(&key)) {
        Some(Value::Null) | None => None,
        Some(given) => Some(mentions(given, &text)?),
    };
    // A column with another name is also metadata, which keeps such things as the time of day.
    fields.retain(|key, value| {
        matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_))
            && !(1..5).any(|role| keys[role].as_ref() == Some(key) && bare(key) == USUAL[role][0])
    });
    let (id, title, url, metadata) =
        (id?.unwrap_or_default(), title?, url?, fields.into_iter().collect());
    let mut document = Document { id, title, url, metadata, mentions, text, ..Document::default() };
    let mut flaw = None;
    if let Some(written) = date? {
        match dates::read(&written, options.date_order) {
            Ok(date) => document.date = Some(date),
            Err(problem) => {
                flaw = Some(problem);
                document.metadata.insert("date".into(), written.into());
            }
        }
    }
    Ok(Record { document, columns, flaw })
}

fn mentions(given: Value, text: &str) -> Result<Vec<Mention>, String> {
    let given: Vec<GivenMention> = match given {
        Value::String(cell) => serde_json::from_str(&cell),
        list => serde_json::from_value(list),
    }
    .map_err(|error| format!("\"mentions\": {error}"))?;
    let offsets = Offsets::new(text);
    let mention = |GivenMention { start, end, kind }| {
        let span = offsets.bytes(CharSpan { start, end }).and_then(|span| span.trimmed(text));
        let missing = || {
            format!(
                "\"mentions\": there is no text from {start} to {end}; offsets count code points"
            )
        };
        span.map(|span| Mention { span, kind }).ok_or_else(missing)
    };
    let mut mentions: Vec<Mention> = given.into_iter().map(mention).collect::<Result<_, _>>()?;
    mentions.sort();
    mentions.dedup_by_key(|mention| mention.span);
    Ok(mentions)
}
