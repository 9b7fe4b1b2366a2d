//! Instants and periods.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, Local, NaiveDateTime, SecondsFormat, TimeZone, Utc};
use serde::{Deserialize, Serialize};

/// An instant, in milliseconds since 1970. It displays as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Time(pub i64);

impl Time {
    pub const HOUR: i64 = 3_600_000;
    pub const DAY: i64 = 24 * Self::HOUR;
    const YEAR_10000: i64 = 253_402_300_800_000;

    /// Reads RFC 3339, the same with no zone (taken as UTC), or a count since 1970.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let zoned = DateTime::parse_from_rfc3339(text).or_else(|_| text.parse());
        let utc = zoned.map(|time| time.naive_utc()).or_else(|_| text.replacen(' ', "T", 1).parse());
        match utc {
            Ok(time) => Self::plausible(time.and_utc().timestamp_millis()),
            Err(_) => Self::from_count(text.parse().ok()?),
        }
    }

    /// Reads a count since 1970, whose size tells its unit: seconds down to nanoseconds.
    pub fn from_count(count: f64) -> Option<Self> {
        let scale = [(1e11, 1e3), (1e14, 1.0), (1e17, 1e-3)].into_iter().find(|(limit, _)| count < *limit);
        Self::plausible((count * scale.map_or(1e-6, |(_, scale)| scale)) as i64)
    }

    /// The instant at which local clocks show `time`, or the hour after if they skip it.
    pub fn from_local(time: NaiveDateTime) -> Option<Self> {
        let at = |time| Local.from_local_datetime(&time).earliest();
        let local = at(time).or_else(|| at(time.checked_add_signed(chrono::TimeDelta::hours(1))?))?;
        Some(Self(local.timestamp_millis()))
    }

    fn plausible(millis: i64) -> Option<Self> {
        (1..Self::YEAR_10000).contains(&millis).then_some(Self(millis))
    }

    /// What local clocks show.
    pub fn local(self) -> NaiveDateTime {
        self.utc().with_timezone(&Local).naive_local()
    }

    fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0.clamp(0, Self::YEAR_10000)).unwrap_or_default()
    }

    pub fn plus(self, millis: i64) -> Self {
        Self(self.0.saturating_add(millis))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64))
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        UNIX_EPOCH + Duration::from_millis(time.0.clamp(0, Time::YEAR_10000) as u64)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

/// The time from `start` up to, but without, `end`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Period {
    pub start: Time,
    pub end: Time,
}

impl Period {
    pub const ALWAYS: Self = Self { start: Time(i64::MIN), end: Time(i64::MAX) };

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn contains(self, time: Time) -> bool {
        self.start <= time && time < self.end
    }
}

impl Default for Period {
    fn default() -> Self {
        Self::ALWAYS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_instant_reads_the_same() {
        let spellings = [
            "2026-03-04T10:00:00Z",
            "2026-03-04T11:00:00.000+01:00",
            "2026-03-04T11:00:00+0100",
            "2026-03-04 10:00:00",
            "1772618400",
            "1772618400000",
            "1772618400000000",
        ];
        for text in spellings {
            assert_eq!(Time::parse(text).unwrap().to_string(), "2026-03-04T10:00:00Z", "{text}");
        }
    }

    #[test]
    fn impossible_instants_are_no_time() {
        for text in ["", "soon", "0", "-5", "1e300", "NaN", "0001-01-01T00:00:00Z"] {
            assert_eq!(Time::parse(text), None, "{text}");
        }
    }
}
