//! What a transcript repeats of another, so that it is shown and counted once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{message_keys, usage_keys};
use crate::index::{Catalog, Echo, Index};
use crate::model::{Part, State};

/// Marks what each transcript of a family repeats from one before it.
pub(super) fn find(index: &mut Index, family: impl Iterator<Item = u32>) {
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
pub(super) fn find_previews(catalog: &mut Catalog, group: u32) {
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
