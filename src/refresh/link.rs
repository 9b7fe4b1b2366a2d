//! Joins transcripts into sessions and sessions into families, and finds what they repeat.
//!
//! All of it is derived afresh from the entries, so the order in which files arrived cannot matter.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::index::{Catalog, Echo, Entry, Group, Index};
use crate::model::{Part, State};
use crate::settings::Settings;

/// Chains of subagents or forks are followed this far, which also ends any loop.
const DEEPEST: usize = 64;

/// Links everything.
pub(super) fn link(settings: &Settings, index: &mut Index) {
    group(settings, &mut index.catalog);
    find_folders(settings, &mut index.catalog);
    find_families(index);
    let all: Vec<usize> = (0..index.catalog.entries.len()).collect();
    relink(index, &all);
}

/// Finds again what is repeated in the families of entries that have only grown.
pub(super) fn relink(index: &mut Index, grown: &[usize]) {
    let Catalog { entries, groups, .. } = &index.catalog;
    let touched: FxHashSet<u32> =
        grown.iter().filter_map(|&at| entries[at].group).map(|at| groups[at as usize].family).collect();
    let members = groups.iter().zip(0..).filter(|(group, _)| touched.contains(&group.family));
    let mut members: Vec<(u32, u32, u32)> =
        members.map(|(group, at)| (group.family, group.rank, at)).collect();
    members.sort_unstable();
    for family in members.chunk_by(|a, b| a.0 == b.0) {
        find_echoes(index, family.iter().map(|(.., group)| *group));
        family.iter().for_each(|(.., group)| find_previews(&mut index.catalog, *group));
    }
}

fn group(settings: &Settings, catalog: &mut Catalog) {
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
fn find_folders(settings: &Settings, catalog: &mut Catalog) {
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
            let folders: std::collections::BTreeSet<&str> = folders.collect();
            folders
                .into_iter()
                .filter_map(|folder| Some((source.folder_key(folder)?, folder)))
                .collect::<FxHashMap<_, _>>()
        });
        groups[group as usize].folder = by_key.get(key).map(|folder| (*folder).to_owned());
    }
}

/// Sets of sessions that can be joined.
struct Families(Vec<u32>);

impl Families {
    fn of(&mut self, mut group: u32) -> u32 {
        while self.0[group as usize] != group {
            self.0[group as usize] = self.0[self.0[group as usize] as usize];
            group = self.0[group as usize];
        }
        group
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.of(a), self.of(b));
        self.0[a.max(b) as usize] = a.min(b);
    }
}

/// Joins sessions that name one another, and those of which one starts with something that the
/// other has. The same pass finds the messages that a title in another transcript points at.
fn find_families(index: &mut Index) {
    let Catalog { entries, groups, .. } = &index.catalog;
    let mut families = Families((0..groups.len() as u32).collect());
    let mut by_id: FxHashMap<(&str, &str), u32> =
        groups.iter().zip(0..).map(|(group, at)| ((&*group.agent, &*group.id), at)).collect();
    let declared =
        |group: &'_ Group| index.catalog.members(group).find_map(|entry| entry.facts.forked_from.clone());
    let declared: Vec<Option<String>> = groups.iter().map(declared).collect();
    let parent_of =
        |at: &u32| by_id.get(&(&*groups[*at as usize].agent, declared[*at as usize].as_deref()?)).copied();
    let depths: Vec<usize> = (0..groups.len() as u32)
        .map(|at| std::iter::successors(Some(at), parent_of).take(DEEPEST).count())
        .collect();
    for ((group, parent), at) in groups.iter().zip(&declared).zip(0..) {
        // Forks of a session that is gone still share its messages.
        parent
            .iter()
            .for_each(|parent| families.join(at, *by_id.entry((&group.agent, parent)).or_insert(at)));
    }

    let unique = || {
        entries.iter().filter(|entry| entry.facts.unique_ids).filter_map(|entry| Some((entry, entry.group?)))
    };
    let mut firsts = FxHashMap::default();
    for (entry, group) in unique() {
        for key in message_keys(index, entry).take(1).chain(usage_keys(index, entry).take(1)) {
            firsts.entry(key).or_insert(group);
        }
    }
    let offered: FxHashMap<u64, &String> = entries
        .iter()
        .flat_map(|entry| &entry.facts.titles_elsewhere)
        .map(|(leaf, title)| (*leaf, title))
        .collect();
    let mut titles = vec![None; groups.len()];
    for (entry, group) in unique() {
        let keys = message_keys(index, entry).chain(usage_keys(index, entry));
        keys.filter_map(|key| firsts.get(&key)).for_each(|&other| families.join(group, other));
        if !offered.is_empty() && entry.facts.part == Part::Main {
            let title = index.docs(entry).filter_map(|(_, detail)| offered.get(&detail.identity)).last();
            titles[group as usize] = title.map(|title| (*title).clone()).or(titles[group as usize].take());
        }
    }

    // A fork that does not name its original has the same start, and went on later.
    let age = |&at: &u32| {
        let facts = index.catalog.members(&groups[at as usize]).map(|entry| &entry.facts);
        (
            depths[at as usize],
            facts.clone().filter_map(|facts| facts.started).min(),
            facts.filter_map(|facts| facts.updated).max(),
        )
    };
    let mut oldest_first: Vec<u32> = (0..groups.len() as u32).collect();
    oldest_first.sort_by_cached_key(age);
    for (at, rank) in oldest_first.into_iter().zip(0..) {
        let group = &mut index.catalog.groups[at as usize];
        (group.family, group.rank, group.title) = (families.of(at), rank, titles[at as usize].take());
    }
}

fn message_keys<'a>(index: &'a Index, entry: &'a Entry) -> impl Iterator<Item = u64> {
    index.docs(entry).map(|(_, detail)| detail.identity.rotate_left(1) ^ detail.fingerprint)
}

fn usage_keys<'a>(index: &'a Index, entry: &'a Entry) -> impl Iterator<Item = u64> {
    index.usage(entry).map(|usage| usage.identity)
}

/// Marks what each transcript of a family repeats from one before it.
fn find_echoes(index: &mut Index, family: impl Iterator<Item = u32>) {
    let catalog = &index.catalog;
    let members = family
        .flat_map(|group| catalog.groups[group as usize].entries.iter().map(move |&at| (group, at as usize)));
    let members: Vec<(u32, usize)> = members.collect();
    let talks: Vec<_> = members.iter().filter(|(_, at)| catalog.entries[*at].is_conversation()).collect();
    let has_old_versions = talks.iter().any(|(_, at)| catalog.entries[*at].stream.state == State::Replaced);

    let (mut seen, mut found) = (FxHashMap::default(), Vec::new());
    for &&(group, at) in talks.iter().filter(|_| talks.len() > 1) {
        let entry = &catalog.entries[at];
        // A rewrite may give messages new identities, so between versions the text is enough.
        let texts = || index.docs(entry).map(|(_, detail)| detail.fingerprint ^ u64::from(group));
        let is_old = entry.stream.state == State::Replaced;
        let owners = message_keys(index, entry)
            .zip(texts())
            .map(|(key, text)| seen.get(&key).or(seen.get(&text).filter(|_| is_old)).copied());
        let echoes = runs(owners);
        let repeated_usage = runs(usage_keys(index, entry).map(|key| seen.get(&key).copied()));
        let chat = index
            .docs(entry)
            .zip(1..)
            .filter(|((doc, _), n)| doc.kind().is_chat() && Echo::find(&echoes, *n).is_some())
            .count();
        for key in message_keys(index, entry)
            .chain(usage_keys(index, entry))
            .chain(texts().take_while(|_| has_old_versions))
        {
            seen.entry(key).or_insert(group);
        }
        found.push((at, echoes, chat as u32, repeated_usage));
    }
    let nothing = members.iter().map(|&(_, at)| (at, Vec::new(), 0, Vec::new()));
    for (at, echoes, chat, repeated_usage) in nothing.chain(found) {
        let entry = &mut index.catalog.entries[at];
        (entry.echoes, entry.chat_echoes, entry.repeated_usage) = (echoes, chat, repeated_usage);
    }
}

/// The runs of positions, from 1, that have one owner.
fn runs(owners: impl Iterator<Item = Option<u32>>) -> Vec<Echo> {
    let mut runs: Vec<Echo> = Vec::new();
    for (of, n) in owners.zip(1..).filter_map(|(owner, n)| Some((owner?, n))) {
        match runs.last_mut() {
            Some(run) if run.of == of && run.range.end == n => run.range.end += 1,
            _ => runs.push(Echo { range: n..n + 1, of }),
        }
    }
    runs
}

/// Puts each spilled result in the place of its preview.
fn find_previews(catalog: &mut Catalog, group: u32) {
    let (members, entries) = (&catalog.groups[group as usize].entries, &mut catalog.entries);
    let mut previews = FxHashMap::default();
    for &at in members.iter().rev() {
        previews.extend(
            entries[at as usize]
                .facts
                .spills
                .iter()
                .map(|spill| (spill.name.clone(), (at, spill.n, spill.hidden))),
        );
    }
    let mut placed = FxHashSet::default();
    for &at in members {
        let entry = &mut entries[at as usize];
        let Part::Spill { name } = &entry.facts.part else { continue };
        let preview = previews.get(name).copied();
        let is_copy = entry.stream.state != State::Replaced && !placed.insert(name.clone());
        entry.shadowed = is_copy || preview.is_some_and(|(.., hidden)| hidden);
        entry.preview =
            preview.filter(|_| entry.stream.state != State::Replaced).map(|(holder, n, _)| (holder, n));
        if let Some((holder, n)) = entry.preview {
            let echoes = &mut entries[holder as usize].echoes;
            if Echo::find(echoes, n).is_none() {
                echoes.insert(
                    echoes.partition_point(|echo| echo.range.start < n),
                    Echo { range: n..n + 1, of: group },
                );
            }
        }
    }
}
