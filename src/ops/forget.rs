//! Removes a session from recall for good.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use crate::catalog::{Label, SessionEntry};
use crate::error::{Error, Result};
use crate::ingest::Snapshot;
use crate::model::{SessionId, State};
use crate::text::one_line;
use crate::view::View;

/// What is to be forgotten.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wish<'a> {
    pub id: &'a str,
    /// Only the versions that rewrites of its transcripts have replaced.
    pub old_versions: bool,
    /// Whether the start of an id will do.
    pub is_confirmed: bool,
}

/// What was forgotten, and where its text may still be.
#[derive(Debug, Serialize)]
pub(crate) struct Forgotten {
    pub id: String,
    pub source: String,
    pub old_versions: bool,
    /// How many transcripts left the archive.
    pub transcripts: usize,
    /// The sessions that share messages with it.
    pub forks: Vec<String>,
    /// The agent's own files, which recall never deletes.
    pub files: Vec<String>,
    /// Damaged archives that were set aside, which it never deletes either.
    pub set_aside: Vec<PathBuf>,
}

/// What the wish would take away.
pub(crate) fn plan(view: &View, wish: Wish<'_>) -> Result<Forgotten> {
    // A session of an excluded project is shown nowhere, but may have been stored before that.
    let session = view.only(wish.id, &view.named_if(wish.id, |_| true)?)?;
    let described = view.describe(&session)?;
    if session.name != wish.id && !wish.is_confirmed {
        let label = one_line(&described.title.or(described.first_prompt).unwrap_or_default(), 60);
        let advice = "forgetting cannot be undone, so give the whole id or add --yes";
        return Err(Error::usage(format!(
            "{} is the start of {} ({label}); {advice}",
            wish.id, described.id
        )));
    }
    let streams = session.transcripts.iter().map(|entry| &entry.stream);
    let on_disk = streams
        .clone()
        .filter(|stream| !wish.old_versions && stream.path.is_absolute() && stream.state == State::Live);
    let data = std::fs::read_dir(&view.settings.data_dir).into_iter().flatten().flatten();
    let is_set_aside = |file: &PathBuf| {
        file.to_string_lossy().contains("archive.damaged-") && file.extension().is_some_and(|end| end == "db")
    };
    Ok(Forgotten {
        id: session.name.clone(),
        source: described.source,
        old_versions: wish.old_versions,
        transcripts: streams.filter(|stream| !wish.old_versions || stream.state == State::Replaced).count(),
        forks: forks(view, &session)?,
        files: on_disk.map(|stream| stream.name()).collect(),
        set_aside: data.map(|file| file.path()).filter(is_set_aside).collect(),
    })
}

/// The ids of the sessions that it repeats, that repeat it, or that repeat the same original.
fn forks(view: &View, session: &SessionEntry) -> Result<Vec<String>> {
    let sources = |session: &SessionEntry| -> Vec<SessionId> {
        let duplicates = session.transcripts.iter().flat_map(|entry| &entry.place.duplicates);
        duplicates.map(|run| run.of).chain([session.id()]).collect()
    };
    let (catalog, own) = (view.catalog(), sources(session));
    let family = session
        .links
        .family
        .iter()
        .flat_map(|family| catalog.labelled(Label::Family, &Label::number(family.0)));
    let others = family.filter(|&other| other != session.id()).map(|other| catalog.session(other));
    let shares = |other: &SessionEntry| sources(other).iter().any(|source| own.contains(source));
    let forks = others.filter_map_ok(|other| shares(&other).then_some(other.name));
    forks.process_results(|forks| forks.sorted().collect())
}

/// The session is looked up again, since another process may have written meanwhile.
pub(crate) fn remove(Snapshot { archive, catalog, .. }: &Snapshot, forgotten: &Forgotten) -> Result<()> {
    let Forgotten { id, source, old_versions, .. } = forgotten;
    archive.begin_erasure(source, id, !old_versions)?;
    let key = SessionId::of(source, id);
    let session = catalog.labelled(Label::Name, &id.to_ascii_lowercase()).find(|session| *session == key);
    for entry in session.map(|it| catalog.session(it)).transpose()?.into_iter().flat_map(|it| it.transcripts)
    {
        if !old_versions {
            // A subagent has an id of its own, by which its own subagents know it.
            [id, &entry.facts.id].into_iter().try_for_each(|id| archive.forget(source, id))?;
        }
        if !old_versions || entry.stream.state == State::Replaced {
            archive.delete(&entry.stream)?;
        }
    }
    Ok(())
}
