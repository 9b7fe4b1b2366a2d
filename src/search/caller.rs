//! Which session is asking. It is left out, since it would be the best match for its own question.
//!
//! Some agents name it, in a variable or in each MCP call. For the others it is the session that has just
//! written down a call of recall, and no answer.

use itertools::Itertools;

use crate::catalog::{Card, Label, SessionEntry};
use crate::error::Result;
use crate::model::{Kind, SessionId, State, Time, path};
use crate::view::View;

/// A session that has been still for longer is not the one, even if its call waited for approval.
const RECENT: i64 = Time::HOUR;

/// The sessions that this process, or this MCP call, comes from. One agent may have started another.
pub(super) fn callers(view: &View) -> Result<Vec<SessionId>> {
    let (env, call) = (&view.settings.env, view.settings.mcp_call.as_ref());
    let (mut callers, mut is_named) = (Vec::new(), false);
    for source in &view.settings.sources {
        let (agent, signs) = (source.agent(), source.signs());
        let in_call = call.zip(signs.call).and_then(|(call, field)| call.get(field)?.as_str());
        is_named |= in_call.is_some();
        callers.extend(match in_call.or_else(|| env.text(signs.session?)) {
            Some(id) if call.is_some() && in_call.is_none() => {
                since_start(view, agent, named(view, agent, id)?)?
            }
            Some(id) => named(view, agent, id)?,
            None if signs.agent.is_some_and(|name| env.var(name).is_some()) => asking(view, Some(agent))?,
            None => None,
        });
    }
    if call.is_some() && !is_named && !callers.iter().any(is_asking) {
        callers.extend(asking(view, None)?);
    }
    Ok(callers.iter().map(SessionEntry::id).collect())
}

/// The session that has this id, or has a subagent with it.
fn named(view: &View, agent: &str, id: &str) -> Result<Option<SessionEntry>> {
    let sessions =
        view.catalog().labelled(Label::Name, &id.to_ascii_lowercase()).map(|id| view.catalog().session(id));
    let is_it = |session: &SessionEntry| {
        session.agent == agent && session.transcripts.iter().any(|entry| entry.facts.id == id)
    };
    sessions.filter_ok(is_it).next().transpose()
}

/// The sessions that may be under way, the latest first.
fn recent(view: &View, agent: Option<&str>) -> Result<Vec<SessionEntry>> {
    let since = view.settings.env.now().plus(-RECENT);
    let is_recent = |card: &Card<'_>| card.span.end > since && agent.is_none_or(|agent| card.agent == agent);
    let cards = view.catalog().ending_from(since).map(|id| view.catalog().card(id));
    let cards: Vec<Card<'_>> = cards.filter_ok(is_recent).try_collect()?;
    cards.iter().sorted_by_key(|card| card.recency()).map(|card| view.catalog().session(card.id)).collect()
}

fn is_asking(session: &SessionEntry) -> bool {
    session.parts().any(|entry| {
        entry.facts.awaits_recall && entry.stream.state == State::Live && entry.stream.machine.is_none()
    })
}

/// The session that waits for recall. Of several, it is the latest that works here, or else the latest.
fn asking(view: &View, agent: Option<&str>) -> Result<Option<SessionEntry>> {
    let here = view.settings.env.cwd.to_string_lossy();
    let is_elsewhere =
        |session: &SessionEntry| !session.folders().any(|(folder, _)| path::is_within(&here, folder));
    Ok(recent(view, agent)?.into_iter().filter(is_asking).min_by_key(is_elsewhere))
}

/// The session that is asking a server which was started for the session `first`.
///
/// A server keeps its variables while the user clears the chat or resumes another.
fn since_start(view: &View, agent: &str, first: Option<SessionEntry>) -> Result<Option<SessionEntry>> {
    let Some(first) = first else { return asking(view, Some(agent)) };
    let folder = |session: &SessionEntry| session.folders().next().map(|(folder, _)| folder.to_owned());
    let mut later = recent(view, Some(agent))?;
    later.retain(|other| other.updated() > first.updated() && folder(other) == folder(&first));
    if is_asking(&first) || later.is_empty() {
        return Ok(Some(first));
    }
    // The call may not be on disk yet. A session that only overlaps with the first may be running beside it.
    let is_successor = |other: &&SessionEntry| other.started() >= first.updated();
    let successor = later.iter().find(|other| is_asking(other)).or_else(|| later.iter().find(is_successor));
    let last = view.index().rows(first.lead().id()).iter().last().map(|row| row.kind());
    Ok(successor.or(Some(&first).filter(|_| last != Some(Kind::Assistant))).cloned())
}
