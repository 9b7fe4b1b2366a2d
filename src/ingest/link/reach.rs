//! Which sessions a change may bear on.

use rustc_hash::FxHashSet;

use crate::catalog::{Catalog, Label, SessionEntry, TranscriptEntry};
use crate::error::Result;
use crate::ingest::replay::Update;
use crate::model::SessionId;
use crate::settings::Settings;

/// The sessions that have anything in common with what is updated, and the rest of their families.
pub(super) fn sessions(
    settings: &Settings,
    catalog: &Catalog,
    updates: &[Update],
) -> Result<Vec<SessionEntry>> {
    if catalog.cards().next().is_none() {
        return Ok(Vec::new());
    }
    let (mut reached, mut new_ties) = (FxHashSet::default(), FxHashSet::default());
    for Update { old, new, parsed_from } in updates {
        for entry in old.iter().chain(new).filter(|entry| entry.parsed.is_some()) {
            reached.extend(
                entry.names().flat_map(|name| catalog.labelled(Label::Name, &name.to_ascii_lowercase())),
            );
        }
        let Some((new, offset)) = new.as_ref().zip(*parsed_from) else { continue };
        reached.extend(awaiting_folders(settings, catalog, new));
        // Until a transcript shows that its identities are unique, none of them was looked up.
        let before = old.as_ref().filter(|old| old.facts.unique_ids == new.facts.unique_ids);
        for identity in catalog
            .identities_from(new.id(), before.map_or(0, |_| offset))
            .take_while(|_| new.facts.unique_ids)
        {
            reached.extend(catalog.labelled(Label::Tie, &Label::number(identity)));
        }
        let old_ties: FxHashSet<u64> =
            before.filter(|_| offset > 0).into_iter().flat_map(|old| old.ties()).collect();
        new_ties.extend(new.ties().filter(|tie| !old_ties.contains(tie)));
    }
    if !new_ties.is_empty() {
        for holder in catalog.holders(|identity| new_ties.contains(&identity)) {
            reached.extend(catalog.placement(holder)?.map(|place| place.session));
        }
    }

    let mut sessions: Vec<SessionEntry> =
        reached.iter().map(|&id| catalog.session(id)).collect::<Result<_>>()?;
    let families: FxHashSet<SessionId> = sessions.iter().filter_map(|session| session.links.family).collect();
    let relatives =
        families.iter().flat_map(|family| catalog.labelled(Label::Family, &Label::number(family.0)));
    for relative in relatives.filter(|id| !reached.contains(id)) {
        sessions.push(catalog.session(relative)?);
    }
    Ok(sessions)
}

/// The sessions that know their folder only by a key which stands for one that is new with `entry`.
fn awaiting_folders(settings: &Settings, catalog: &Catalog, entry: &TranscriptEntry) -> Vec<SessionId> {
    let folders = entry.facts.folders.iter().flat_map(|folder| [&*folder.path, folder.project()]);
    let new = folders.filter(|folder| catalog.labelled(Label::Folder, folder).next().is_none());
    let keys =
        new.flat_map(|folder| settings.sources.iter().filter_map(move |source| source.folder_key(folder)));
    keys.flat_map(|key| catalog.labelled(Label::FolderKey, &key)).collect()
}
