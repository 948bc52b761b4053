//! One line of JSON as a document.

use factloom_core::{CharSpan, Document, Mention, MentionType, Offsets};
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
struct GivenMention {
    start: u32,
    end: u32,
    #[serde(rename = "type")]
    kind: Option<MentionType>,
}

/// The id of a document that has none. It stays the same when lines move or the file does.
pub(crate) fn id_of(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].into()
}

/// The document, and what is wrong with it if it can be used all the same.
pub(crate) fn read(line: &str, source: &str) -> Result<(Document, Option<String>), String> {
    let mut fields: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        let cause = error.to_string();
        format!("not a JSON object: {}", cause.replace(" at line 1 column ", " at column "))
    })?;
    let keys = fields.keys().cloned().collect::<Vec<_>>().join(", ");
    let text = match take(&mut fields, "text") {
        Some(Value::String(text)) => text,
        Some(Value::Null) => String::new(),
        Some(_) => return Err("\"text\" must be a string".into()),
        None => return Err(format!("there is no \"text\"; the keys are: {keys}")),
    };
    let mentions = take(&mut fields, "mentions")
        .filter(|given| !given.is_null())
        .map(|given| mentions(given, &text))
        .transpose()?;
    let [id, title, url, date] =
        ["id", "title", "url", "date"].map(|key| plain(take(&mut fields, key), key));
    let mut document = Document {
        source: source.into(),
        id: id?.unwrap_or_else(|| id_of(&text)),
        title: title?,
        url: url?,
        date: None,
        metadata: fields
            .into_iter()
            .filter(|(_, value)| {
                matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_))
            })
            .collect(),
        mentions,
        text,
    };
    let mut flaw = None;
    if let Some(written) = date? {
        match written.parse() {
            Ok(date) => document.date = Some(date),
            Err(problem) => {
                flaw = Some(format!("{problem}. The document is read without a date"));
                document.metadata.insert("date".into(), written.into());
            }
        }
    }
    Ok((document, flaw))
}

/// Removes a key that is written in any letter case; the exact spelling goes first.
fn take(fields: &mut Map<String, Value>, key: &str) -> Option<Value> {
    fields.remove(key).or_else(|| {
        let found = fields.keys().find(|given| given.trim().eq_ignore_ascii_case(key))?.clone();
        fields.remove(&found)
    })
}

fn plain(value: Option<Value>, key: &str) -> Result<Option<String>, String> {
    match value {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text).filter(|text| !text.trim().is_empty())),
        Some(Value::Number(number)) => Ok(Some(number.to_string())),
        Some(_) => Err(format!("{key:?} must be a string or a number")),
    }
}

fn mentions(given: Value, text: &str) -> Result<Vec<Mention>, String> {
    let given: Vec<GivenMention> =
        serde_json::from_value(given).map_err(|error| format!("\"mentions\": {error}"))?;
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
