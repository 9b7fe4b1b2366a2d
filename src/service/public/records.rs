//! What the library gives back.

use std::ops::Range;
use std::time::SystemTime;

use crate::error::Warning;
use crate::ingest::Report;
use crate::model::{self, Fix, Kind, Session};
use crate::search;
use crate::text::Redactor;

/// One page of a search or listing.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Results {
    /// Best first or, in a listing, latest first.
    pub sessions: Vec<Found>,
    /// How many sessions match, on all pages.
    pub total: usize,
    /// Whether there may be history that was not searched, since the data cannot be written.
    pub stale: bool,
    /// Corrections and fallbacks, as sentences to show the user.
    pub notes: Vec<String>,
    /// What could not be read.
    pub warnings: Vec<Warning>,
}

/// A session, and why it matched.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Found {
    /// The session.
    pub session: Session,
    /// How many of its messages match.
    pub hit_count: usize,
    /// The best of them, best first.
    pub hits: Vec<Hit>,
}

/// A message that matches.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Hit {
    /// Its transcript, as [`History::read`](crate::History::read) takes it. It may be a subagent's.
    pub file: String,
    /// Its [`Message::n`] in that transcript.
    pub n: u32,
    /// What it is.
    pub kind: Kind,
    /// One line from around the match.
    pub excerpt: String,
    /// The bytes of `excerpt` that match.
    pub highlights: Vec<Range<usize>>,
    /// The few hundred bytes of it that answer best, cut so that they can be read alone.
    pub passage: String,
    /// What put it right, if it is a failure.
    pub fix: Option<Fix>,
}

/// One thing that was said or done.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Message {
    /// Its position in its transcript, from 1. It may change between releases.
    pub n: u32,
    /// What it is.
    pub kind: Kind,
    /// The tool that was called, or that answered.
    pub tool: Option<String>,
    /// When it was written.
    pub time: Option<SystemTime>,
    /// Its whole text, without terminal escapes.
    pub text: String,
    /// Whether it is on a branch of the conversation that was rewound.
    pub abandoned: bool,
}

/// What a refresh did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Refreshed {
    /// How many sessions had something new.
    pub sessions: usize,
    /// What could not be read.
    pub warnings: Vec<Warning>,
}

impl Results {
    pub(super) fn of(answer: search::Answer) -> Self {
        let search::Answer { sessions, total, stale, notes, warnings, .. } = answer;
        Self { sessions: sessions.into_iter().map(Found::of).collect(), total, stale, notes, warnings }
    }
}

impl Found {
    fn of(search::Matched { session, hit_count, hits, .. }: search::Matched) -> Self {
        let hit = |search::Hit { place, text, highlights, passage, fix, .. }| Hit {
            file: place.file,
            n: place.n,
            kind: place.kind,
            excerpt: text,
            highlights,
            passage: passage.map(|passage| passage.text).unwrap_or_default(),
            fix,
        };
        Self { session, hit_count, hits: hits.into_iter().map(hit).collect() }
    }
}

impl Message {
    pub(super) fn of(message: &model::Message, redactor: Redactor) -> Self {
        let model::Message { n, kind, time, abandoned, .. } = *message;
        let clean = |text: &String| redactor.clean(text).into_owned();
        Self {
            n,
            kind,
            tool: message.tool.as_ref().map(clean),
            time: time.map(Into::into),
            text: clean(&message.text),
            abandoned,
        }
    }
}

impl Refreshed {
    pub(super) fn of(report: Report) -> Self {
        Self { sessions: report.indexed, warnings: report.warnings }
    }
}
