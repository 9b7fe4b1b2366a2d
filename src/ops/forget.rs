//! Removes a session from recall for good.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::history::History;
use crate::model::State;
use crate::refresh::{self, Effort, Snapshot};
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

pub(crate) fn forget(history: &mut History, wish: Wish<'_>) -> Result<Forgotten> {
    let forgotten = history.fresh(Effort::Archive, |view| plan(view, wish))?;
    refresh::erase(&history.settings, |snapshot| remove(snapshot, &forgotten))?;
    history.fresh(Effort::Archive, crate::semantic::prune)?;
    Ok(forgotten)
}

fn plan(view: &View, wish: Wish<'_>) -> Result<Forgotten> {
    // A session of an excluded project is shown nowhere, but may have been stored before that.
    let everything = || 0..view.catalog().groups.len() as u32;
    let session = view.only(wish.id, &view.named(everything(), wish.id))?;
    let described = view.describe(session);
    if view.group(session).id != wish.id && !wish.is_confirmed {
        let label = one_line(&described.title.or(described.first_prompt).unwrap_or_default(), 60);
        let advice = "forgetting cannot be undone, so give the whole id or add --yes";
        return Err(Error::usage(format!(
            "{} is the start of {} ({label}); {advice}",
            wish.id, described.id
        )));
    }
    let repeats =
        |copy, original| view.entries(copy).any(|entry| entry.echoes.iter().any(|echo| echo.of == original));
    let shares = |other| {
        let has_common_original = |third| repeats(other, third) && repeats(session, third);
        repeats(other, session) || repeats(session, other) || everything().any(has_common_original)
    };
    let family = everything()
        .filter(|&other| other != session && view.group(other).family == view.group(session).family);
    let streams = view.entries(session).map(|entry| &entry.stream);
    let on_disk = streams
        .clone()
        .filter(|stream| !wish.old_versions && stream.path.is_absolute() && stream.state == State::Live);
    let data = std::fs::read_dir(&view.settings.data_dir).into_iter().flatten().flatten();
    let is_set_aside = |file: &PathBuf| {
        file.to_string_lossy().contains("archive.damaged-") && file.extension().is_some_and(|end| end == "db")
    };
    Ok(Forgotten {
        id: view.group(session).id.clone(),
        source: described.source,
        old_versions: wish.old_versions,
        transcripts: streams.filter(|stream| !wish.old_versions || stream.state == State::Replaced).count(),
        forks: family.filter(|&other| shares(other)).map(|other| view.group(other).id.clone()).collect(),
        files: on_disk.map(|stream| stream.name()).collect(),
        set_aside: data.map(|file| file.path()).filter(is_set_aside).collect(),
    })
}

/// The session is looked up again, since another process may have written meanwhile.
fn remove(Snapshot { archive, index, .. }: &Snapshot, forgotten: &Forgotten) -> Result<()> {
    let groups = index
        .catalog
        .groups
        .iter()
        .filter(|group| group.agent == forgotten.source && group.id == forgotten.id);
    for entry in groups.flat_map(|group| index.catalog.members(group)) {
        if !forgotten.old_versions {
            // A subagent has an id of its own, by which its own subagents know it.
            [&forgotten.id, &entry.facts.id]
                .into_iter()
                .try_for_each(|id| archive.forget(&forgotten.source, id))?;
        }
        if !forgotten.old_versions || entry.stream.state == State::Replaced {
            archive.delete(&entry.stream)?;
        }
    }
    Ok(())
}
