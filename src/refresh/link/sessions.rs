//! Which transcripts make up each session, and where it worked.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::DEEPEST;
use crate::index::{Catalog, Entry, Group};
use crate::model::{Part, State};
use crate::settings::Settings;

/// Gives every parsed entry its session: its own id's or, for a subagent, its oldest ancestor's.
pub(super) fn group(settings: &Settings, catalog: &mut Catalog) {
    let entries = &catalog.entries;
    let agent = |entry: &'_ Entry| {
        entry.facts.agent.clone().unwrap_or_else(|| settings.agent(&entry.stream).to_owned())
    };
    let parent = |entry: &'_ Entry| {
        if let Part::Subagent { parent } = &entry.facts.part { Some(parent.clone()) } else { None }
    };
    let parents: FxHashMap<_, _> = entries
        .iter()
        .filter_map(|entry| Some(((agent(entry), entry.facts.id.clone()), parent(entry)?)))
        .collect();

    let mut members: FxHashMap<(String, String), Vec<u32>> = FxHashMap::default();
    for (entry, at) in entries.iter().zip(0..).filter(|(entry, _)| !entry.pieces.is_empty()) {
        let mut key = (agent(entry), parent(entry).unwrap_or_else(|| entry.facts.id.clone()));
        for _ in 0..DEEPEST {
            let Some(parent) = parents.get(&key) else { break };
            key.1.clone_from(parent);
        }
        members.entry(key).or_default().push(at);
    }
    catalog.groups = members
        .into_iter()
        .map(|((agent, id), entries)| Group { agent, id, entries, ..Group::default() })
        .collect();
    catalog.groups.sort_unstable_by(|a, b| (&a.agent, &a.id).cmp(&(&b.agent, &b.id)));

    catalog.entries.iter_mut().for_each(|entry| entry.group = None);
    for (group, at) in catalog.groups.iter_mut().zip(0..) {
        let entries = &mut catalog.entries;
        group.entries.sort_by(|&a, &b| standing(&entries[a as usize]).cmp(&standing(&entries[b as usize])));
        let forms = group.entries.iter().map(|&member| &entries[member as usize].facts);
        let best = forms
            .filter(|facts| facts.part == Part::Main && facts.messages > 0)
            .map(|facts| facts.fidelity)
            .max();
        for &member in &group.entries {
            let entry = &mut entries[member as usize];
            (entry.group, entry.shadowed) =
                (Some(at), entry.facts.part == Part::Main && Some(entry.facts.fidelity) < best);
        }
    }
}

/// The order of a session's entries. Of two copies, the one that comes first has the originals.
fn standing(Entry { stream, facts, .. }: &Entry) -> impl Ord {
    let part = match facts.part {
        Part::Main => 0,
        Part::Subagent { .. } => 1,
        Part::Spill { .. } => 2,
        Part::Side => 3,
    };
    let copy = (
        stream.state == State::Gone,
        Reverse(facts.messages),
        &stream.machine,
        &stream.path,
        Reverse(stream.generation),
    );
    (part, Reverse(facts.fidelity), stream.state == State::Replaced, facts.started, copy)
}

/// Lists the known projects, and finds among them those that sessions name only by a key.
pub(super) fn find_folders(settings: &Settings, catalog: &mut Catalog) {
    let Catalog { entries, groups, projects, .. } = catalog;
    let local =
        entries.iter().filter(|entry| entry.stream.machine.is_none()).flat_map(|entry| &entry.facts.folders);
    *projects = local
        .map(|folder| folder.project())
        .collect::<FxHashSet<_>>()
        .into_iter()
        .map(str::to_owned)
        .collect();
    projects.sort_unstable();

    let mut by_source = FxHashMap::default();
    for entry in entries.iter().filter(|entry| entry.facts.folders.is_empty()) {
        let (Some(key), Some(group), Some(source)) =
            (&entry.facts.folder_key, entry.group, settings.source(&entry.stream))
        else {
            continue;
        };
        let by_key = by_source.entry(source.name()).or_insert_with(|| {
            let folders = entries
                .iter()
                .flat_map(|entry| &entry.facts.folders)
                .flat_map(|folder| [&*folder.path, folder.project()]);
            let folders: BTreeSet<&str> = folders.collect();
            folders
                .into_iter()
                .filter_map(|folder| Some((source.folder_key(folder)?, folder)))
                .collect::<FxHashMap<_, _>>()
        });
        groups[group as usize].folder = by_key.get(key).map(|folder| (*folder).to_owned());
    }
}
