//! The history of a file: the edits that took effect, in every session that touched it.

pub(super) mod diff;
mod replay;
mod trace;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

pub(crate) use self::replay::{Replay, replay};
pub(crate) use self::trace::Event;
use self::trace::Trace;
use crate::calls::Change;
use crate::error::{Error, Result};
use crate::model::Time;
use crate::search::{Answer, FileName, Filter, Ranking, Request, Selection};
use crate::view::View;

/// One page of a file's history. Pages count back from the latest edit.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct Edits {
    /// Oldest first.
    pub edits: Vec<Edited>,
    /// How many there are on all pages.
    pub total: usize,
    pub notes: Vec<String>,
}

/// An edit, and the session that made it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct Edited {
    pub session: String,
    pub source: String,
    /// The transcript in which `n` counts.
    pub file: String,
    #[serde(flatten)]
    pub event: Event,
}

/// The edits to the request's file. A query narrows the sessions that are looked at.
pub(crate) fn edits(view: &View, request: &Request) -> Result<Edits> {
    let typed = request.filter.file.as_deref().filter(|file| !file.trim().is_empty());
    let name = FileName::new(view, typed.ok_or_else(|| Error::usage("name the file whose edits to show"))?);
    let filter = Filter { kinds: Vec::new(), include_caller: true, ..request.filter.clone() };
    let selection = Selection::new(view, &filter)?;
    let ranking = Ranking::in_full(view, &selection, request)?;
    let of_each =
        ranking.sessions.par_iter().map(|ranked| in_session(view, &selection, ranked.session, &name));
    let mut all: Vec<(Time, Edited)> = of_each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    all.sort_by_key(|(time, _)| *time);
    let (total, end) = (all.len(), all.len().saturating_sub(request.offset));
    let page = all.drain(end.saturating_sub(request.limit)..end).map(|(_, edited)| edited);
    Ok(Edits { edits: page.collect(), total, notes: [ranking.notes, Answer::empty(view).notes].concat() })
}

/// A session's edits, each with the time by which to order it.
fn in_session(
    view: &View,
    selection: &Selection,
    session: u32,
    name: &FileName,
) -> Result<Vec<(Time, Edited)>> {
    let (group, redactor, mut found) = (view.group(session), view.settings.redactor, Vec::new());
    for entry in view.parts(session).filter(|entry| entry.is_conversation() && entry.facts.calls > 0) {
        let (transcript, is_wanted) = (view.transcript(entry)?, |file: &str| name.matches(file));
        let events = Trace::of(&transcript, &is_wanted, u32::MAX, redactor).events;
        for event in events.into_iter().filter(|event| selection.admits(view, entry, event.n)) {
            let (id, time) =
                (redactor.clean(&group.id), event.time.unwrap_or_else(|| view.span(session).start));
            let (source, file) = (group.agent.clone(), transcript.file.clone());
            found.push((time, Edited { session: id.into_owned(), source, file, event }));
        }
    }
    Ok(found)
}

/// The word by which output names a change.
pub(super) fn action(change: &Change) -> &'static str {
    match change {
        Change::Write { .. } => "write",
        Change::Replace { .. } | Change::Unknown => "edit",
        Change::Delete => "delete",
        Change::Move { .. } => "move",
    }
}

/// A file's path from `folder`, if it lies under it.
pub(super) fn relative<'a>(file: &'a str, folder: Option<&str>) -> &'a str {
    folder.and_then(|folder| file.strip_prefix(folder)?.strip_prefix('/')).unwrap_or(file)
}

pub(super) fn serialize_time<S: Serializer>(time: &Option<Time>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.to_string()).serialize(serializer)
}
