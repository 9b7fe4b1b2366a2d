//! Counts sessions, messages, calls and spending from the index, without reading any text.

mod counter;

use std::collections::BTreeSet;

use rayon::prelude::*;

use self::counter::{Counter, Table};
use crate::catalog::SessionEntry;
use crate::error::Result;
use crate::model::SessionId;
use crate::prices::Spending;
use crate::search::{Match, Ranking, Request, Selection};
use crate::text::one_line;
use crate::view::{UNNAMED, View};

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
