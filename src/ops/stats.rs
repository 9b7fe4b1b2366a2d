//! Counts sessions, messages, calls and spending from the index, without reading any text.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::catalog::{SessionEntry, TranscriptEntry};
use crate::error::Result;
use crate::model::{Kind, Part, Period, SessionId, Time};
use crate::prices::Spending;
use crate::search::{Match, Ranking, Request, Selection};
use crate::text::one_line;
use crate::view::{UNNAMED, View};

/// Every time zone is a whole number of these from UTC, so one never spans two local days.
const QUARTER_HOUR: i64 = Time::HOUR / 4;
/// How many sessions a thread counts at once. It is fixed, so that dollars add up the same on every machine.
const SHARE: usize = 256;

/// What the figures can be broken down by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Key {
    Day,
    Week,
    Month,
    Project,
    Repository,
    Machine,
    Session,
    Source,
    Model,
    Tool,
    Branch,
    Topic,
    Tag,
    Type,
    Language,
    Outcome,
}

impl Key {
    /// For a period, the format of its name.
    pub fn calendar(self) -> Option<&'static str> {
        match self {
            Self::Day => Some("%Y-%m-%d"),
            Self::Week => Some("%G-W%V"),
            Self::Month => Some("%Y-%m"),
            _ => None,
        }
    }

    pub fn is_model_written(self) -> bool {
        matches!(self, Self::Topic | Self::Tag | Self::Type | Self::Language | Self::Outcome)
    }

    /// The rows to which a whole session belongs. Other keys split it, and have none.
    fn of_session(self, view: &View, session: &SessionEntry) -> BTreeSet<String> {
        let one = |name: Option<&str>| [name.unwrap_or(UNNAMED).to_owned()].into();
        let written = match (self, session.summary()) {
            (Self::Project, _) => return one(view.project(session).as_deref()),
            (Self::Repository, _) => {
                return one(view.repository(session).or_else(|| view.project(session)).as_deref());
            }
            (Self::Machine, _) => return one(session.lead().stream.machine.as_deref().or(Some("local"))),
            (Self::Branch, _) => return one(session.branch()),
            (Self::Session, _) => std::slice::from_ref(&session.name),
            (Self::Source, _) => std::slice::from_ref(&session.agent),
            (Self::Topic, Some(summary)) => &summary.topics,
            (Self::Tag, Some(summary)) => &summary.tags,
            (Self::Language, Some(summary)) => &summary.languages,
            (Self::Type, Some(summary)) => std::slice::from_ref(&summary.kind),
            (Self::Outcome, Some(summary)) => std::slice::from_ref(&summary.outcome),
            _ => &[],
        };
        written.iter().filter(|name| !name.is_empty()).cloned().collect()
    }
}

/// The figures of all the sessions that match. Its texts are safe to show.
#[derive(Debug)]
pub(crate) struct Stats {
    pub total: Row,
    /// For each key its rows: periods in order, others with the largest first.
    pub tables: Vec<(Key, Vec<Row>)>,
    pub unpriced_models: BTreeSet<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    pub name: String,
    /// For a session, its title.
    pub title: Option<String>,
    pub sessions: u64,
    /// Chat messages.
    pub messages: u64,
    pub calls: u64,
    /// Missing if no tokens are recorded.
    pub spending: Option<Spending>,
    last_session: Option<SessionId>,
}

impl Row {
    fn add(&mut self, other: &Self) {
        self.messages += other.messages;
        self.calls += other.calls;
        other.spending.into_iter().for_each(|spending| self.spending.get_or_insert_default().merge(spending));
    }

    /// What its bar shows, and what it is sorted by.
    pub fn size(&self, key: Key) -> u64 {
        match key {
            Key::Tool => self.calls,
            _ if key.is_model_written() => self.sessions,
            _ => self.spending.map_or(0, |spending| spending.tokens.total()),
        }
    }
}

/// The figures for every session that `request` matches, on whatever page.
pub(crate) fn stats(view: &View, request: &Request, keys: &[Key]) -> Result<Stats> {
    let (sessions, notes) = matching(view, request)?;
    let count = |sessions: &[SessionId]| {
        let mut counter = Counter::new(view, request.filter.period, keys);
        sessions
            .iter()
            .try_for_each(|&id| view.catalog().session(id).map(|entry| counter.session(&entry)))?;
        Ok(counter)
    };
    let mut counter = Counter::new(view, request.filter.period, keys);
    sessions
        .par_chunks(SHARE)
        .map(count)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .for_each(|it| counter.merge(it));
    let total = Row { sessions: sessions.len() as u64, ..counter.total };
    let clean = |name: &str| one_line(&view.settings.redactor.clean(name), usize::MAX);
    let finish = |Table { key, mut rows, .. }| {
        rows.iter_mut()
            .flat_map(|row: &mut Row| [&mut row.name].into_iter().chain(&mut row.title))
            .for_each(|text| *text = clean(text));
        rows.sort_by(|a, b| a.name.cmp(&b.name));
        if key.calendar().is_none() {
            rows.sort_by_key(|row| std::cmp::Reverse(row.size(key)));
        }
        (key, rows)
    };
    let unpriced_models = counter.unpriced.into_iter().map(clean).collect();
    Ok(Stats { total, tables: counter.tables.into_iter().map(finish).collect(), unpriced_models, notes })
}

/// The sessions that a search would give, the caller's included, and what must be said about them.
fn matching(view: &View, request: &Request) -> Result<(Vec<SessionId>, Vec<String>)> {
    let mut request = Request { offset: 0, limit: usize::MAX, hits: 0, ..request.clone() };
    request.filter.include_caller = true;
    if request.semantic {
        let mut answer = super::search(view, &request)?;
        answer.retain(|matched| matched.how != Match::Partial);
        return Ok((answer.sessions.iter().map(|matched| matched.session.key).collect(), answer.notes));
    }
    let selection = Selection::new(view, &request.filter)?;
    let ranking = Ranking::in_full(&selection, &request)?;
    Ok((
        ranking.sessions.iter().map(|ranked| ranked.session).collect(),
        ranking.into_answer(Vec::new())?.notes,
    ))
}

struct Counter<'a> {
    view: &'a View,
    period: Period,
    total: Row,
    tables: Vec<Table>,
    /// Whether it matters when a message was written.
    needs_times: bool,
    unpriced: BTreeSet<&'a str>,
}

impl<'a> Counter<'a> {
    fn new(view: &'a View, period: Period, keys: &[Key]) -> Self {
        let table = |&key| Table { key, rows: Vec::new(), places: FxHashMap::default(), latest: None };
        let needs_times = period != Period::ALWAYS || keys.iter().any(|key| key.calendar().is_some());
        let (total, unpriced) = Default::default();
        Self { view, period, total, tables: keys.iter().map(table).collect(), needs_times, unpriced }
    }

    /// Adds the figures of other sessions.
    fn merge(&mut self, other: Self) {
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

    fn session(&mut self, entry: &SessionEntry) {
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
struct Table {
    key: Key,
    rows: Vec<Row>,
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
