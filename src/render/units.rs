//! Numbers as people read them.

use serde::Serialize;

use super::json;
use crate::model::Time;
use crate::prices::Spending;

/// `1 session`, `1,204 sessions`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `29,184`.
pub(crate) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `950`, `12.3k`, `4.5M`.
pub(crate) fn rounded(count: u64) -> String {
    let units = [(1e9, 'B'), (1e6, 'M'), (1e3, 'k')];
    match units.into_iter().find(|(unit, _)| count as f64 >= unit * 0.99995) {
        Some((unit, letter)) => format!("{:.1}{letter}", count as f64 / unit),
        None => count.to_string(),
    }
}

/// `40ms`, `2.5s`, `3m 20s`, `1h 05m`.
pub(crate) fn duration(millis: i64) -> String {
    match millis / 1000 {
        ..1 => format!("{millis}ms"),
        1..60 => format!("{:.1}s", millis as f64 / 1e3),
        seconds @ 60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// `5m ago`, `3d ago`, and after a month the local date.
pub(crate) fn age(time: Time, now: Time) -> String {
    match (now.0 - time.0) / 60_000 {
        0 => "just now".to_owned(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..1440 => format!("{}h ago", minutes / 60),
        minutes @ 1440..43_200 => format!("{}d ago", minutes / 1440),
        _ => time.local().date().to_string(),
    }
}

/// `2026-03-04 10:00`, on local clocks.
pub(crate) fn minute(time: impl Into<Time>) -> String {
    time.into().local().format("%Y-%m-%d %H:%M").to_string()
}

pub(crate) fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.01 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// `$1.20`, with `~` before an estimate and `+` after a sum that leaves out unpriced tokens.
pub(crate) fn cost(spending: &Spending) -> String {
    let mark = |is_so: bool, mark| if is_so { mark } else { "" };
    match spending.dollars {
        Some(amount) => {
            [mark(spending.is_estimated, "~"), &dollars(amount), mark(spending.unpriced > 0, "+")].concat()
        }
        None if spending.unpriced > 0 => "unpriced".to_owned(),
        None => "-".to_owned(),
    }
}

/// A [`Spending`] as JSON gives it.
#[derive(Serialize)]
pub(super) struct Spent {
    tokens: Option<json::Tokens>,
    cache_hit_rate: Option<f64>,
    cost_usd: Option<f64>,
    cost_estimated: Option<bool>,
    unpriced_tokens: u64,
}

impl From<Option<Spending>> for Spent {
    fn from(recorded: Option<Spending>) -> Self {
        let (spending, round) = (recorded.unwrap_or_default(), |value: f64| (value * 1e6).round() / 1e6);
        Self {
            tokens: recorded.map(|spending| spending.tokens.into()),
            cache_hit_rate: spending.cache_hit_rate().map(round),
            cost_usd: spending.dollars.map(round),
            cost_estimated: spending.dollars.map(|_| spending.is_estimated),
            unpriced_tokens: spending.unpriced,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_change_at_their_bounds() {
        assert_eq!([999, 1000, 999_999, 4_500_000].map(rounded), ["999", "1.0k", "1.0M", "4.5M"]);
        assert_eq!([999, 1_002_003].map(grouped), ["999", "1,002,003"]);
        assert_eq!([40, 2500, 200_000, 3_900_000].map(duration), ["40ms", "2.5s", "3m 20s", "1h 05m"]);
        let ages = [59_000, Time::HOUR, 3 * Time::DAY].map(|millis| age(Time(0), Time(millis)));
        assert_eq!(ages, ["just now", "1h ago", "3d ago"]);
    }
}
