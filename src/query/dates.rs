//! Dates and periods as people type them. All are local, and all look to the past.

use std::ops::Range;

use chrono::{Datelike, Days, Month, Months, NaiveDate, NaiveDateTime, NaiveTime, Weekday};

use crate::error::{Error, Result};
use crate::model::{Period, Time};

/// The most words in a time phrase, as in "on the 4th of March 2026".
const LONGEST_PHRASE: usize = 6;

/// The period that a `--since` or `--until` value names. An instant is a very short one.
pub(crate) fn when(text: &str, now: Time) -> Result<Period> {
    let lower = text.trim().to_lowercase().replace(',', " ");
    let words: Vec<&str> = lower.split_whitespace().collect();
    let calendar = Calendar::at(now);
    if let [word] = words[..]
        && let Some(date) = numeric_date(word)?
    {
        return day(date).ok_or_else(|| unknown(text));
    }
    let instant = instant(text.trim()).or_else(|| match words[..] {
        ["now"] => Some(now),
        [word] => word
            .split_at_checked(word.find(char::is_alphabetic)?)
            .and_then(|(count, unit)| calendar.before(count, unit)),
        [count, unit] => calendar.before(count, unit),
        _ => None,
    });
    let instant = instant.map(|start| Period { start, end: start.plus(1) });
    instant.or_else(|| calendar.phrase(&words, true)).ok_or_else(|| unknown(text))
}

fn unknown(text: &str) -> Error {
    Error::usage(format!(
        "`{text}` is no date; write 2026-03-04, \"4 March\", yesterday, \"last week\" or 3d"
    ))
}

/// The longest time phrase among a query's words, and the period that it names.
pub(super) fn find(words: &[&str], now: Time) -> Option<(Range<usize>, Period)> {
    let calendar = Calendar::at(now);
    let mut spans = (1..=LONGEST_PHRASE.min(words.len()))
        .rev()
        .flat_map(|length| (0..=words.len() - length).map(move |at| at..at + length));
    spans.find_map(|span| Some((span.clone(), calendar.phrase(&words[span], false)?)))
}

/// A date with a time of day: local, unless it names its zone.
fn instant(text: &str) -> Option<Time> {
    let (date, time) = text.split_once(['T', 't', ' '])?;
    let date = numeric_date(date).ok()??;
    match ["%H:%M:%S%.f", "%H:%M"]
        .iter()
        .find_map(|format| NaiveTime::parse_from_str(time.trim(), format).ok())
    {
        Some(time) => Time::from_local(NaiveDateTime::new(date, time)),
        None => Time::parse(text),
    }
}

/// A date in digits. With the year last, day and month must tell themselves apart.
fn numeric_date(word: &str) -> Result<Option<NaiveDate>> {
    let parts: Vec<&str> = word.split(['-', '/', '.']).collect();
    let Some(numbers) = parts.iter().map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>() else {
        return Ok(None);
    };
    let date = |year: u32, month, day| NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day);
    match numbers[..] {
        [all] if word.len() == 8 => Ok(date(all / 10_000, all / 100 % 100, all % 100)),
        [year, month, day] if parts[0].len() == 4 => Ok(date(year, month, day)),
        [a, b, year] if parts[2].len() == 4 => match (date(year, a, b), date(year, b, a)) {
            (Some(one), Some(other)) if one != other => {
                Err(Error::usage(format!("`{word}` is ambiguous: write {one} or {other}")))
            }
            (one, other) => Ok(one.or(other)),
        },
        [_, _, _] | [_, _] if parts.iter().all(|part| part.len() <= 2) => Err(Error::usage(format!(
            "`{word}` is ambiguous: write the year in full and first, as in 2026-03-04"
        ))),
        _ => Ok(None),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

impl Unit {
    fn named(word: &str) -> Option<Self> {
        Some(match word.strip_suffix('s').unwrap_or(word) {
            "min" | "minute" => Self::Minute,
            "h" | "hour" => Self::Hour,
            "d" | "day" => Self::Day,
            "w" | "week" => Self::Week,
            "mo" | "month" => Self::Month,
            "y" | "year" => Self::Year,
            _ => return None,
        })
    }

    fn millis(self) -> i64 {
        [60_000, Time::HOUR, Time::DAY, 7 * Time::DAY, 30 * Time::DAY, 365 * Time::DAY][self as usize]
    }
}

struct Calendar {
    now: Time,
    today: std::cell::LazyCell<NaiveDate, Box<dyn FnOnce() -> NaiveDate>>,
}

impl Calendar {
    /// Most queries name no time, so the time zone is looked up only when one does.
    fn at(now: Time) -> Self {
        Self { now, today: std::cell::LazyCell::new(Box::new(move || now.local().date())) }
    }

    /// The period that exactly these words name. Inside a query, "may" or "2024" alone is no time.
    fn phrase(&self, words: &[&str], is_certain: bool) -> Option<Period> {
        match *words {
            ["in" | "on" | "during" | "of" | "from" | "around", ref rest @ ..] => self.phrase(rest, true),
            ["the", ref rest @ ..] => self.phrase(rest, is_certain),
            ["today"] | ["this", "morning" | "afternoon" | "evening"] => self.ago(0, Unit::Day),
            ["yesterday"] | ["last", "night"] => self.ago(1, Unit::Day),
            ["this" | "last", word] => match Unit::named(word) {
                Some(Unit::Minute | Unit::Hour) => self.since_before("1", word),
                Some(unit) => self.ago(u32::from(words[0] == "last"), unit),
                None => self.named(word, words[0] == "last"),
            },
            ["past", unit] => self.since_before("1", unit),
            ["last" | "past", count, unit] => self.since_before(count, unit),
            [count, unit, "ago"]
            | ["a", count @ ("few" | "couple"), unit, "ago"]
            | ["a", count @ "couple", "of", unit, "ago"] => self.ago(number(count)?, Unit::named(unit)?),
            [word] if is_certain => self.named(word, false),
            [_, _, ..] => self.spelled_date(words),
            _ => None,
        }
    }

    fn before(&self, count: &str, unit: &str) -> Option<Time> {
        Some(self.now.plus(-i64::from(number(count)?).saturating_mul(Unit::named(unit)?.millis())))
    }

    fn since_before(&self, count: &str, unit: &str) -> Option<Period> {
        Some(Period { start: self.before(count, unit)?, end: self.now.plus(1) })
    }

    /// The day, week, month or year of the calendar that lies `count` before the present one.
    fn ago(&self, count: u32, unit: Unit) -> Option<Period> {
        let back = |from: NaiveDate, days: u64| from.checked_sub_days(Days::new(days * u64::from(count)));
        match unit {
            Unit::Minute | Unit::Hour => {
                let start = self.now.plus(-i64::from(count) * unit.millis());
                Some(Period { start, end: start.plus(unit.millis()) })
            }
            Unit::Day => day(back(*self.today, 1)?),
            Unit::Week => back(self.today.week(Weekday::Mon).first_day(), 7)
                .and_then(|monday| days(monday, monday + Days::new(7))),
            Unit::Month => months(self.today.with_day(1)?.checked_sub_months(Months::new(count))?, 1),
            Unit::Year => {
                months(NaiveDate::from_yo_opt(self.today.year().checked_sub(count.try_into().ok()?)?, 1)?, 12)
            }
        }
    }

    /// The latest weekday or month of that name, a year, or a date or month in digits.
    fn named(&self, word: &str, is_over: bool) -> Option<Period> {
        let latest = |current: u32, named: u32, cycle: u32| {
            (current + cycle - named - u32::from(is_over)) % cycle + u32::from(is_over)
        };
        if let Ok(weekday) = word.parse::<Weekday>() {
            return self.ago(latest(self.today.weekday() as u32, weekday as u32, 7), Unit::Day);
        }
        if let Some(month) = month(word) {
            return self.ago(latest(self.today.month(), month, 12), Unit::Month);
        }
        match word.split_once(['-', '/']) {
            None => months(NaiveDate::from_yo_opt(year(word)?, 1)?, 12),
            Some((first, rest)) if rest.len() <= 2 => {
                months(NaiveDate::from_ymd_opt(year(first)?, rest.parse().ok()?, 1)?, 1)
            }
            Some(_) => day(numeric_date(word).ok()??),
        }
    }

    /// A month's name with a day, a year or both.
    fn spelled_date(&self, words: &[&str]) -> Option<Period> {
        let words: Vec<&str> = words
            .iter()
            .enumerate()
            .filter(|&(at, word)| at != 1 || *word != "of")
            .map(|(_, word)| *word)
            .collect();
        let (name, day_of_month, in_year) = match words[..] {
            [name, last] if year(last).is_some() => {
                return months(NaiveDate::from_ymd_opt(year(last)?, month(name)?, 1)?, 1);
            }
            [a, b] | [a, b, _] if month(a).is_some() => (a, b, words.get(2)),
            [a, b] | [a, b, _] => (b, a, words.get(2)),
            _ => return None,
        };
        let (month, day_of_month) =
            (month(name)?, day_of_month.trim_end_matches(|c| "stndrh".contains(c)).parse().ok()?);
        let date = |year| NaiveDate::from_ymd_opt(year, month, day_of_month);
        match in_year {
            Some(word) => day(date(year(word)?)?),
            None => day((0..=8)
                .filter_map(|back| date(self.today.year() - back))
                .find(|date| *date <= *self.today)?),
        }
    }
}

fn number(word: &str) -> Option<u32> {
    const WORDS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    match word {
        "a" | "an" => Some(1),
        "couple" => Some(2),
        "few" => Some(3),
        _ => word.parse().ok().or_else(|| Some(WORDS.iter().position(|known| *known == word)? as u32 + 1)),
    }
}

fn month(word: &str) -> Option<u32> {
    let name = word.trim_end_matches('.');
    if name == "sept" { Some(9) } else { name.parse::<Month>().ok().map(|month| month.number_from_month()) }
}

fn year(word: &str) -> Option<i32> {
    word.parse().ok().filter(|year| (1970..=2100).contains(year))
}

fn day(date: NaiveDate) -> Option<Period> {
    days(date, date.succ_opt()?)
}

fn months(first: NaiveDate, count: u32) -> Option<Period> {
    days(first, first.checked_add_months(Months::new(count))?)
}

fn days(first: NaiveDate, after: NaiveDate) -> Option<Period> {
    Some(Period { start: Time::from_local(first.into())?, end: Time::from_local(after.into())? })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Wednesday, 4 March 2026, at noon.
    fn now() -> Time {
        Time::from_local("2026-03-04T12:00:00".parse().unwrap()).unwrap()
    }

    fn shown(period: Period) -> String {
        format!("{} {}", period.start.local().format("%F %R"), period.end.plus(-1).local().format("%F"))
    }

    #[test]
    fn dates_are_read_as_people_type_them() {
        let cases = [
            (
                "2026-02-13|2026/2/13|20260213|13.02.2026|2/13/2026|13 Feb|Feb 13th, 2026",
                "2026-02-13 00:00 2026-02-13",
            ),
            ("yesterday|1 day ago|tuesday", "2026-03-03 00:00 2026-03-03"),
            ("last wednesday", "2026-02-25 00:00 2026-02-25"),
            ("last week|a week ago", "2026-02-23 00:00 2026-03-01"),
            ("november|Nov 2025|2025-11|4 months ago", "2025-11-01 00:00 2025-11-30"),
            ("2025|last year", "2025-01-01 00:00 2025-12-31"),
            ("2d|48h|2 days|2026-03-02 12:00|2026-03-02T12:00:00", "2026-03-02 12:00 2026-03-02"),
        ];
        for (spellings, expected) in cases {
            for text in spellings.split('|') {
                assert_eq!(shown(when(text, now()).unwrap()), expected, "{text}");
            }
        }
    }

    #[test]
    fn an_ambiguous_or_impossible_date_gets_a_message() {
        let message = |text| when(text, now()).unwrap_err().to_string();
        assert_eq!(message("3/4/2026"), "`3/4/2026` is ambiguous: write 2026-03-04 or 2026-04-03");
        assert!(message("3/4/26").contains("ambiguous"));
        assert!(message("2026-02-30").contains("no date") && message("soon").contains("no date"));
    }

    #[test]
    fn a_query_names_a_time_only_where_it_clearly_does() {
        let found = |text: &str| {
            find(&text.split(' ').collect::<Vec<_>>(), now()).map(|(words, period)| (words, shown(period)))
        };
        assert_eq!(found("deploy in january failed"), Some((1..3, "2026-01-01 00:00 2026-01-31".to_owned())));
        assert_eq!(found("fix 3 days ago"), Some((1..4, "2026-03-01 00:00 2026-03-01".to_owned())));
        assert_eq!(found("it may fail with error 2024"), None);
    }
}
