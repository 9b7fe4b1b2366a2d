//! Joins transcripts into sessions and sessions into families, and finds what they repeat.
//!
//! All of it is derived afresh from the entries, so the order in which files arrived cannot matter.

mod echoes;
mod families;
mod sessions;

use rustc_hash::FxHashSet;

use crate::index::{Catalog, Entry, Index};
use crate::settings::Settings;

/// Chains of subagents or forks are followed this far, which also ends any loop.
const DEEPEST: usize = 64;

/// Links everything.
pub(super) fn link(settings: &Settings, index: &mut Index) {
    sessions::group(settings, &mut index.catalog);
    sessions::find_folders(settings, &mut index.catalog);
    families::find(index);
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
        echoes::find(index, family.iter().map(|(.., group)| *group));
        family.iter().for_each(|(.., group)| echoes::find_previews(&mut index.catalog, *group));
    }
}

/// What each message has in common with its copies.
fn message_keys<'a>(index: &'a Index, entry: &'a Entry) -> impl Iterator<Item = u64> {
    index.docs(entry).map(|(_, detail)| detail.identity.rotate_left(1) ^ detail.fingerprint)
}

/// The same for each entry of usage.
fn usage_keys<'a>(index: &'a Index, entry: &'a Entry) -> impl Iterator<Item = u64> {
    index.usage(entry).map(|usage| usage.identity)
}
