//! What a transcript repeats of another, so that it is shown and counted once.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Keys;
use crate::catalog::{Duplicates, SessionEntry, TranscriptEntry};
use crate::model::{Part, SessionId, State};

/// Marks what each transcript of a family repeats from one before it, and which are searched.
pub(super) fn find(keys: Keys<'_>, sessions: &mut [SessionEntry], family: &[usize]) {
    let talks =
        || family.iter().flat_map(|&at| &sessions[at].transcripts).filter(|entry| entry.is_conversation());
    let has_copies = talks().nth(1).is_some();
    let has_old_versions = talks().any(|entry| entry.stream.state == State::Replaced);
    let mut owners = FxHashMap::default();
    for &at in family {
        let session = &mut sessions[at];
        for entry in session.transcripts.iter_mut().filter(|entry| has_copies && entry.is_conversation()) {
            mark(keys, entry, &mut owners, has_old_versions);
        }
        place_spills(&mut session.transcripts);
        let is_listed = session.is_listed();
        session
            .transcripts
            .iter_mut()
            .for_each(|entry| entry.place.is_searched = is_listed && !entry.place.is_shadowed);
    }
}

/// Marks what has an owner already, and gives the transcript's session the rest.
fn mark(
    keys: Keys<'_>,
    entry: &mut TranscriptEntry,
    owners: &mut FxHashMap<u64, SessionId>,
    has_old_versions: bool,
) {
    let (messages, usage) = (keys.of_messages(entry), keys.of_usage(entry));
    let (rows, session) = (keys.index.rows(entry.id()), entry.place.session);
    // A rewrite may give messages new identities, so between versions the text is enough.
    let texts: Vec<u64> =
        rows.iter().take_while(|_| has_old_versions).map(|row| row.fingerprint() ^ session.0).collect();
    let by_text = |at: usize| owners.get(texts.get(at).filter(|_| entry.stream.state == State::Replaced)?);
    let place = &mut entry.place;
    place.duplicates =
        runs(messages.iter().enumerate().map(|(at, key)| owners.get(key).or_else(|| by_text(at))));
    place.duplicate_usage = runs(usage.iter().map(|key| owners.get(key)));
    let repeated = place.duplicates.iter().flat_map(|run| rows.from(run.range.start).take(run.range.len()));
    place.duplicate_chat = repeated.filter(|row| row.kind().is_chat()).count() as u32;
    for key in messages.into_iter().chain(usage).chain(texts) {
        owners.entry(key).or_insert(session);
    }
}

/// The runs of positions, from 1, that have one owner.
fn runs<'a>(owners: impl Iterator<Item = Option<&'a SessionId>>) -> Vec<Duplicates> {
    let mut runs: Vec<Duplicates> = Vec::new();
    for (&of, n) in owners.zip(1..).filter_map(|(owner, n)| Some((owner?, n))) {
        match runs.last_mut() {
            Some(run) if run.of == of && run.range.end == n => run.range.end += 1,
            _ => runs.push(Duplicates { range: n..n + 1, of }),
        }
    }
    runs
}

/// Puts each spilled result of a session in the place of its preview.
fn place_spills(entries: &mut [TranscriptEntry]) {
    let mut previews = FxHashMap::default();
    for (at, entry) in entries.iter().enumerate().rev() {
        previews
            .extend(entry.facts.spills.iter().map(|spill| (spill.name.clone(), (at, spill.n, spill.hidden))));
    }
    let mut placed = FxHashSet::default();
    for at in 0..entries.len() {
        let entry = &mut entries[at];
        let Part::Spill { name } = &entry.facts.part else { continue };
        let (preview, is_current) = (previews.get(name).copied(), entry.stream.state != State::Replaced);
        let is_copy = is_current && !placed.insert(name.clone());
        entry.place.is_shadowed = is_copy || preview.is_some_and(|(.., hidden)| hidden);
        if let Some((holder, n, _)) = preview.filter(|_| is_current) {
            entries[at].place.preview = Some(entries[holder].id().message(n));
            let place = &mut entries[holder].place;
            if Duplicates::find(&place.duplicates, n).is_none() {
                let at = place.duplicates.partition_point(|run| run.range.start < n);
                place.duplicates.insert(at, Duplicates { range: n..n + 1, of: place.session });
            }
        }
    }
}
