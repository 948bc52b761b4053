//! A document's date, as programs and spreadsheets write it.

use std::sync::LazyLock;

use factloom_core::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, civil};
use regex::Regex;

/// Which comes first in a date such as 03/04/2019.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

pub(crate) fn read(written: &str, order: Option<DateOrder>) -> Result<Date, String> {
    static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^([0-9]{1,2})([-/. ])([0-9]{1,2}|[A-Za-z]{3})[-/. ]([0-9]{4}|[0-9]{2})(?:$|[ ,T])",
        )
        .expect("a valid pattern")
    });
    let written = written.trim();
    let Some(found) = YEAR_LAST.captures(written) else {
        return written.parse().or_else(|problem| counted(written).ok_or(problem));
    };
    let (_, [first, mark, second, year]) = found.extract();
    // The century is POSIX's.
    let century = if year.len() == 4 {
        ""
    } else if year < "69" {
        "20"
    } else {
        "19"
    };
    let whole = match order.filter(|_| second.len() < 3) {
        Some(DateOrder::DayFirst) => format!("{century}{year}-{second}-{first}"),
        Some(DateOrder::MonthFirst) => format!("{century}{year}-{first}-{second}"),
        None => format!("{first}{mark}{second}{mark}{century}{year}"),
    };
    whole.parse().map_err(|problem: String| {
        let advice =
            if problem.contains("first") { ", or give --day-first or --month-first" } else { "" };
        problem.replace(&whole, written) + advice
    })
}

/// A spreadsheet's count of days, Unix time in any unit, or digits down to the second. Their
/// lengths tell them apart for the years that news comes from.
fn counted(written: &str) -> Option<Date> {
    let digits = written.split('.').next()?;
    let count: i64 = digits.parse().ok().filter(|&count| count > 0)?;
    let nanoseconds = match digits.len() {
        5 => return civil::date(1899, 12, 30).checked_add(count.days()).ok().map(Date::from),
        14 => return digits[..8].parse().ok(),
        length @ (9 | 10 | 12 | 13 | 15 | 16 | 18 | 19) => {
            i128::from(count) * 1000i128.pow(6 - length as u32 / 3)
        }
        _ => return None,
    };
    Some(TimeZone::UTC.to_datetime(Timestamp::from_nanosecond(nanoseconds).ok()?).date().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn programs_and_spreadsheets_give_the_same_day() {
        for written in [
            "1547460000",
            "1547460000000",
            "1547460000000000000",
            "43479",
            "43479.5",
            "20190114093000",
            "1/14/19",
            "14-Jan-19",
            "14/01/19 09:30",
            "14.1.19",
            "2019-01-14 09:30:00.000 +00:00",
        ] {
            assert_eq!(read(written, None).map(String::from), Ok("2019-01-14".into()), "{written}");
        }
    }

    #[test]
    fn two_readings_need_an_order() {
        assert!(read("03/04/19", None).unwrap_err().contains("\"03/04/19\" could have"));
        assert_eq!(read("03/04/19", Some(DateOrder::DayFirst)), "2019-04-03".parse());
        assert_eq!(read("03/04/2019", Some(DateOrder::MonthFirst)), "2019-03-04".parse());
        assert!(read("14/01/2019", Some(DateOrder::MonthFirst)).is_err());
    }
}
