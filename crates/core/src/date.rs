//! Calendar dates, known to the day, the month or the year, and how people write them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::Date as Day;
use regex::Regex;
use serde::{Deserialize, Serialize};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Words that leave the date that they stand beside as it is.
const FILLERS: [&str; 13] = [
    "on",
    "in",
    "of",
    "the",
    "early",
    "earlier",
    "late",
    "mid",
    "morning",
    "afternoon",
    "evening",
    "night",
    "at",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Date {
    pub year: i16,
    pub month: Option<i8>,
    pub day: Option<i8>,
}

impl Date {
    fn new(year: i16, month: Option<i8>, day: Option<i8>) -> Option<Date> {
        let real = Day::new(year, month.unwrap_or(1), day.unwrap_or(1)).is_ok();
        (real && (month.is_some() || day.is_none())).then_some(Date { year, month, day })
    }

    /// Whether all of this date comes after all of `other`: May 2020 is not after 2020.
    pub fn is_after(self, other: Date) -> bool {
        (self.year, self.month.unwrap_or(0), self.day.unwrap_or(0))
            > (other.year, other.month.unwrap_or(13), other.day.unwrap_or(32))
    }

    /// Whether `text` is a date such as "3 May", whose year only the context gives.
    pub fn lacks_year(text: &str) -> bool {
        let in_year = |year| Date::from_mention(text, Date::new(year, Some(12), Some(31)));
        let named_month = MONTHS.iter().any(|month| text.to_lowercase().contains(&month[..3]));
        let relative = ["last", "this"].iter().any(|word| text.to_lowercase().contains(word));
        named_month && !relative && in_year(2000) != in_year(2004)
    }

    /// A regular expression for the dates that news is written with.
    pub fn pattern() -> String {
        let month = "(?:January|February|March|April|May|June|July|August|September|October|November|December)";
        let (day, year) = ("[0-9]{1,2}(?:st|nd|rd|th)?", "(?:1[5-9]|20)[0-9]{2}");
        let weekday = "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day";
        let relative =
            format!("[Yy]esterday|[Tt]oday|[Ll]ast (?:night|week|month|year|{month}|{weekday})");
        let written = format!(r"(?:{day} (?:of )?{month}|{month}(?: {day}\b)?)(?:,? {year})?");
        format!("(?:{written}|{weekday}|{relative}|{year})")
    }

    fn as_day(self) -> Option<Day> {
        Day::new(self.year, self.month?, self.day?).ok()
    }

    /// The past date that `text` names in a document written on `written`. `None` where the
    /// text and that date do not settle it: a date is never guessed.
    pub fn from_mention(text: &str, written: Option<Date>) -> Option<Date> {
        let text = text.to_lowercase();
        let words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let today = written.and_then(Date::as_day);
        let kept: Vec<&str> =
            words.iter().copied().filter(|word| !FILLERS.contains(word)).collect();
        match (kept.as_slice(), words.last().copied()) {
            (["today" | "tonight"], _) | (["this"], Some("morning" | "afternoon" | "evening")) => {
                today.map(Date::from)
            }
            (["yesterday"], _) | (["last"], Some("night" | "evening")) => {
                today?.yesterday().ok().map(Date::from)
            }
            (["this", "year"], _) => Date::new(written?.year, None, None),
            (["last", "year"], _) => Date::new(written?.year - 1, None, None),
            (["this", "month"], _) => Date::new(written?.year, Some(written?.month?), None),
            (["last", "month"], _) => {
                Some(Date { day: None, ..today?.checked_sub(1.month()).ok()?.into() })
            }
            _ => numeric(&text).or_else(|| Parts::read(&kept, written)?.resolve(written)),
        }
    }
}

/// The pieces of a date that is written with words.
#[derive(Default)]
struct Parts {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
    weekday: Option<i8>,
    /// "Last Monday" is never today.
    last: bool,
}

impl Parts {
    fn read(words: &[&str], written: Option<Date>) -> Option<Parts> {
        let mut parts = Parts::default();
        let position = |names: &[&str], word: &str| {
            names.iter().position(|name| word.len() >= 3 && name.starts_with(word)).map(|i| i as i8)
        };
        for &word in words {
            let digits =
                ["st", "nd", "rd", "th"].iter().find_map(|s| word.strip_suffix(s)).unwrap_or(word);
            let repeated = if let Some(month) = position(&MONTHS, word) {
                parts.month.replace(month + 1).is_some()
            } else if let Some(weekday) = position(&WEEKDAYS, word) {
                parts.weekday.replace(weekday).is_some()
            } else if word == "last" || word == "this" {
                parts.last = word == "last";
                false
            } else if word == "year" {
                parts.year.replace(written?.year - i16::from(parts.last)).is_some()
            } else if digits.len() == 4 {
                parts.year.replace(digits.parse().ok()?).is_some()
            } else {
                parts.day.replace(digits.parse().ok()?).is_some()
            };
            if repeated {
                return None;
            }
        }
        Some(parts)
    }

    fn resolve(self, written: Option<Date>) -> Option<Date> {
        match self {
            Parts { year: Some(year), month, day, .. } => Date::new(year, month, day),
            Parts { month: Some(month), day, last, .. } => {
                let written = written?;
                let now = written.month?;
                // A day's slack, as the event may be in a time zone ahead of the writer's.
                let ahead = day.zip(written.day).map_or(last, |(day, today)| day > today + 1);
                let passed = month < now || (month == now && !ahead);
                Date::new(written.year - i16::from(!passed), Some(month), day)
            }
            Parts { weekday: Some(weekday), day: None, last, .. } => {
                let today = written?.as_day()?;
                let back = (today.weekday().to_monday_zero_offset() - weekday).rem_euclid(7);
                let back = if back == 0 && last { 7 } else { back };
                today.checked_sub(back.days()).ok().map(Date::from)
            }
            _ => None,
        }
    }
}

/// A date in digits alone. Day and month in an order that cannot be told give `None`.
fn numeric(text: &str) -> Option<Date> {
    static YEAR_FIRST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?|([0-9]{2})([0-9]{2}))$")
            .expect("a valid pattern")
    });
    if let Some(found) = YEAR_FIRST.captures(text) {
        let part = |a, b| found.get(a).or(found.get(b)).and_then(|m| m.as_str().parse().ok());
        return Date::new(found[1].parse().ok()?, part(2, 4), part(3, 5));
    }
    let (year, a, b) = year_last(text)?;
    match (Date::new(year, Some(b), Some(a)), Date::new(year, Some(a), Some(b))) {
        // Only countries that put the day first write dates with full stops.
        (day_first, _) if text.contains('.') => day_first,
        (Some(one), Some(other)) => (one == other).then_some(one),
        (one, other) => one.or(other),
    }
}

fn year_last(text: &str) -> Option<(i16, i8, i8)> {
    let [a, b, year] = text.split(['-', '/', '.']).collect::<Vec<_>>()[..] else { return None };
    (year.len() == 4).then_some((year.parse().ok()?, a.parse().ok()?, b.parse().ok()?))
}

impl FromStr for Date {
    type Err = String;

    /// A document's date, in any usual spelling. A time of day after it is ignored.
    fn from_str(text: &str) -> Result<Date, String> {
        static TIME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?:T|,? )(?:[0-9]{1,2}:[0-9]{2}|[0-9]{6}).*$").expect("a valid pattern")
        });
        let day = TIME.replace(text.trim(), "");
        Date::from_mention(&day, None).ok_or_else(|| match year_last(&day) {
            Some((_, 1..=12, 1..=12)) => format!(
                "the date {text:?} could have the day or the month first; write it as YYYY-MM-DD"
            ),
            _ => format!("{text:?} is not a date; write it as YYYY-MM-DD"),
        })
    }
}

impl From<Day> for Date {
    fn from(day: Day) -> Date {
        Date { year: day.year(), month: Some(day.month()), day: Some(day.day()) }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:04}", self.year)?;
        [self.month, self.day].into_iter().flatten().try_for_each(|part| write!(f, "-{part:02}"))
    }
}

impl From<Date> for String {
    fn from(date: Date) -> String {
        date.to_string()
    }
}

impl TryFrom<String> for Date {
    type Error = String;

    fn try_from(text: String) -> Result<Date, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_date_may_be_spelled_in_any_usual_way() {
        for text in [
            "2019-01-14",
            "2019/1/14",
            "20190114",
            "2019-01-14T23:30:00-05:00",
            "2019-01-14 08:00",
            "14 January 2019",
            "Jan. 14th, 2019",
            "14-Jan-2019",
            "Mon, 14 Jan 2019 10:00:00 GMT",
            "14/01/2019",
            "1/14/2019",
            "14.01.2019",
            " JANUARY 14, 2019 at 3:05 PM",
        ] {
            assert_eq!(text.parse::<Date>().map(String::from), Ok("2019-01-14".into()), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_date_is_refused() {
        assert!("01/02/2019".parse::<Date>().unwrap_err().contains("day or the month first"));
        for text in ["2019-02-30", "soon", "Monday", "", "2019-13"] {
            assert!(text.parse::<Date>().unwrap_err().contains("is not a date"), "{text}");
        }
    }

    #[test]
    fn mentions_are_read_against_the_document_date() {
        let friday = "2019-01-04".parse().ok();
        for (text, expected) in [
            ("Monday", Some("2018-12-31")),
            ("Friday night", Some("2019-01-04")),
            ("last Friday", Some("2018-12-28")),
            ("last night", Some("2019-01-03")),
            ("this morning", Some("2019-01-04")),
            ("December 30", Some("2018-12-30")),
            ("Wednesday, January 2", Some("2019-01-02")),
            ("last month", Some("2018-12")),
            ("March last year", Some("2018-03")),
            ("June 1968", Some("1968-06")),
            ("1922", Some("1922")),
            ("the 1960s", None),
            ("last week", None),
            ("1914-1918", None),
        ] {
            assert_eq!(
                Date::from_mention(text, friday).map(String::from).as_deref(),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn without_a_document_date_none_is_invented() {
        for text in ["Monday", "yesterday", "3 May", "last year"] {
            assert_eq!(Date::from_mention(text, None), None, "{text}");
        }
    }
}
