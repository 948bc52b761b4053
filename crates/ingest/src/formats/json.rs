//! JSON Lines, a JSON array, and an object that wraps one, as news APIs give.

use std::fmt;
use std::io::{self, BufRead, Read};

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use crate::part::{Part, too_long};
use crate::record::Fields;
use crate::{DOCUMENT_BYTES, decode};

/// How deep in an object its list of articles may be, as in `{"response": {"results": […]}}`.
const WRAPPERS: usize = 3;

pub(super) fn read(part: &mut Part, start: &str, reader: impl BufRead) -> io::Result<()> {
    let first = start.lines().next().unwrap_or_default().trim();
    let one_line = part.extension().as_deref() == Some("json") && !start.trim_end().contains('\n');
    let unclosed = !first.ends_with('}') && !start.contains("\n{\"");
    if first.starts_with('[')
        || one_line
        || (first.starts_with('{') && unclosed && start.contains('\n'))
    {
        values(part, reader)
    } else {
        lines(part, reader)
    }
}

/// A bad line spoils only itself.
fn lines(part: &mut Part, mut reader: impl BufRead) -> io::Result<()> {
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if reader.by_ref().take(DOCUMENT_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let within = format!(":{number}");
        if line.len() as u64 > DOCUMENT_BYTES {
            if !line.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            part.problem(&within, too_long())?;
            continue;
        }
        let objects = decode::text(&line).and_then(|line| {
            let line = line.trim().trim_start_matches('\u{feff}');
            let objects = serde_json::Deserializer::from_str(line).into_iter::<Fields>();
            objects.collect::<Result<Vec<_>, _>>().map_err(|error| {
                format!("not a JSON object: {error}").replace(" at line 1 column ", " at column ")
            })
        });
        match objects {
            Ok(objects) => {
                objects.into_iter().try_for_each(|fields| object(part, &within, fields))?
            }
            Err(problem) => part.problem(&within, problem)?,
        }
    }
    Ok(())
}

fn values(part: &mut Part, reader: impl BufRead) -> io::Result<()> {
    let mut json = serde_json::Deserializer::from_reader(reader);
    while json.end().is_err() {
        json.deserialize_any(Articles(part)).map_err(|error| {
            io::Error::other(format!("{error}; the rest of this JSON is not read"))
        })?;
    }
    Ok(())
}

fn object(part: &mut Part, within: &str, fields: Fields) -> io::Result<()> {
    match wrapped(part, &fields, WRAPPERS) {
        Some(list) => {
            (1..).zip(list).try_for_each(|(nth, value)| item(part, within, nth, value.clone()))
        }
        None => part.record(within, fields),
    }
}

fn wrapped<'f>(part: &Part, fields: &'f Fields, depth: usize) -> Option<&'f Vec<Value>> {
    let has_text = |fields: &Fields| {
        let [text, ..] = part.options().columns.find(fields.keys().map(String::as_str));
        text.is_some_and(|key| !fields[key].is_array() && !fields[key].is_object())
    };
    fields.values().filter(|_| depth > 0 && !has_text(fields)).find_map(|value| match value {
        Value::Array(list) => has_text(list.first()?.as_object()?).then_some(list),
        Value::Object(inner) => wrapped(part, inner, depth - 1),
        _ => None,
    })
}

fn item(part: &mut Part, within: &str, nth: usize, value: Value) -> io::Result<()> {
    let within = format!("{within}, item {nth}");
    match value {
        Value::Object(fields) => part.record(&within, fields),
        _ => part.problem(&within, "not a JSON object"),
    }
}

/// Takes an array's items one at a time, so that it need not fit in memory.
struct Articles<'p, 's, 'a>(&'p mut Part<'s, 'a>);

impl<'de> Visitor<'de> for Articles<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or an array of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for nth in 1.. {
            let Some(value) = items.next_element()? else { break };
            item(self.0, "", nth, value).map_err(de::Error::custom)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        object(self.0, "", Fields::deserialize(MapAccessDeserializer::new(map))?)
            .map_err(de::Error::custom)
    }
}
