//! Adds sessions up, into a table for each key.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Key, Row};
use crate::catalog::{SessionEntry, TranscriptEntry};
use crate::model::{Kind, Part, Period, SessionId, Time};
use crate::prices::Spending;
use crate::view::{UNNAMED, View};

/// Every time zone is a whole number of these from UTC, so one never spans two local days.
const QUARTER_HOUR: i64 = Time::HOUR / 4;

pub(super) struct Counter<'a> {
    view: &'a View,
    period: Period,
    pub total: Row,
    pub tables: Vec<Table>,
    /// Whether it matters when a message was written.
    needs_times: bool,
    pub unpriced: BTreeSet<&'a str>,
}

impl<'a> Counter<'a> {
    pub fn new(view: &'a View, period: Period, keys: &[Key]) -> Self {
        let table = |&key| Table { key, rows: Vec::new(), places: FxHashMap::default(), latest: None };
        let needs_times = period != Period::ALWAYS || keys.iter().any(|key| key.calendar().is_some());
        let (total, unpriced) = Default::default();
        Self { view, period, total, tables: keys.iter().map(table).collect(), needs_times, unpriced }
    }

    /// Adds the figures of other sessions.
    pub fn merge(&mut self, other: Self) {
        self.total.add(&other.total);
        self.unpriced.extend(other.unpriced);
        for (table, more) in self.tables.iter_mut().zip(other.tables) {
            for more in more.rows {
                let at = table.place(&more.name);
                let row = &mut table.rows[at];
                row.add(&more);
                (row.sessions, row.title) = (row.sessions + more.sessions, more.title);
            }
        }
    }

    pub fn session(&mut self, entry: &SessionEntry) {
        let (view, session, mut own) = (self.view, entry.id(), Row::default());
        // What has no time of its own falls on the session's last day.
        let last = entry.span().end.plus(-1);
        let is_orphan = entry.is_orphan();
        entry
            .parts()
            .for_each(|part| self.messages(part, is_orphan || part.facts.part == Part::Main, last, &mut own));
        self.replies(entry, last, &mut own);
        for table in &mut self.tables {
            for name in table.key.of_session(view, entry) {
                let is_session = table.key == Key::Session;
                let row = table.named(&name, session);
                row.add(&own);
                row.title = entry.headline().filter(|_| is_session).map(str::to_owned);
            }
        }
        self.total.add(&own);
    }

    /// Replies in a row mostly have one model and one quarter hour, and are added to the tables as one.
    fn replies(&mut self, entry: &SessionEntry, last: Time, own: &mut Row) {
        let (mut meter, mut runs) = (self.view.settings.prices.meter(), Vec::<(_, Spending)>::new());
        for usage in self.view.usage(entry).filter(|it| it.time.is_none_or(|time| self.period.contains(time)))
        {
            let run = (usage.model.unwrap_or(UNNAMED), self.quarter(usage.time.unwrap_or(last)));
            match runs.last_mut() {
                Some((latest, spending)) if *latest == run => spending,
                _ => &mut runs.push_mut((run, Spending::default())).1,
            }
            .add(&usage, meter(&usage));
        }
        for ((model, quarter), spending) in runs {
            self.unpriced.extend((spending.unpriced > 0).then_some(model));
            let figures = Row { spending: Some(spending), ..Row::default() };
            self.split(entry.id(), (Key::Model, Some(model)), quarter, &figures);
            own.add(&figures);
        }
    }

    fn messages(&mut self, entry: &TranscriptEntry, has_chat: bool, last: Time, own: &mut Row) {
        let mut counts: FxHashMap<_, u64> = FxHashMap::default();
        for message in self.view.index().rows(entry.id()).iter() {
            let kind = message.kind();
            if !(kind == Kind::ToolCall || kind.is_chat() && has_chat)
                || entry.original_of(message.n).is_some()
            {
                continue;
            }
            let time = if self.needs_times { message.time() } else { None };
            if time.is_none_or(|time| self.period.contains(time)) {
                let tool = (kind == Kind::ToolCall).then(|| message.tool().unwrap_or(UNNAMED));
                *counts.entry((tool, self.quarter(time.unwrap_or(last)))).or_default() += 1;
            }
        }
        for ((tool, quarter), count) in counts {
            let (calls, messages) = if tool.is_some() { (count, 0) } else { (0, count) };
            let figures = Row { calls, messages, ..Row::default() };
            self.split(entry.place.session, (Key::Tool, tool), quarter, &figures);
            own.add(&figures);
        }
    }

    /// The start of the quarter hour, if that matters.
    fn quarter(&self, time: Time) -> Time {
        Time(if self.needs_times { time.0.saturating_sub(time.0.rem_euclid(QUARTER_HOUR)) } else { 0 })
    }

    /// Adds a part of a session to the tables of periods, and under a `name` to that of one `key`.
    fn split(&mut self, session: SessionId, (key, name): (Key, Option<&str>), quarter: Time, figures: &Row) {
        let rows = self.tables.iter_mut().filter_map(|table| match name {
            Some(name) if table.key == key => Some(table.named(name, session)),
            _ => table.dated(quarter, session),
        });
        rows.for_each(|row| row.add(figures));
    }
}

/// The rows for one key.
pub(super) struct Table {
    pub key: Key,
    pub rows: Vec<Row>,
    places: FxHashMap<String, usize>,
    /// The last quarter hour that was looked up, and its row. Asking the time zone is slow.
    latest: Option<(Time, usize)>,
}

impl Table {
    fn named(&mut self, name: &str, session: SessionId) -> &mut Row {
        let at = self.place(name);
        self.visit(at, session)
    }

    /// The row for that quarter hour, if the rows are periods.
    fn dated(&mut self, quarter: Time, session: SessionId) -> Option<&mut Row> {
        let format = self.key.calendar()?;
        let known = self.latest.filter(|(latest, _)| *latest == quarter).map(|(_, at)| at);
        let at = known.unwrap_or_else(|| self.place(&quarter.local().format(format).to_string()));
        self.latest = Some((quarter, at));
        Some(self.visit(at, session))
    }

    fn place(&mut self, name: &str) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.to_owned(), self.rows.len());
            self.rows.push(Row { name: name.to_owned(), ..Row::default() });
            self.rows.len() - 1
        })
    }

    fn visit(&mut self, at: usize, session: SessionId) -> &mut Row {
        let row = &mut self.rows[at];
        row.sessions += u64::from(row.last_session.replace(session) != Some(session));
        row
    }
}
