//! Which sessions share messages, and which of them had those first.

use rustc_hash::FxHashMap;

use super::{DEEPEST, message_keys, usage_keys};
use crate::index::{Catalog, Entry, Index};
use crate::model::Part;

/// Gives every session its family, its rank in that, and any title that another transcript has for it.
pub(super) fn find(index: &mut Index) {
    let catalog = &index.catalog;
    let sessions = 0..catalog.groups.len() as u32;
    let mut families = Families(sessions.clone().collect());
    let depths = join_declared(catalog, &mut families);
    join_sharing(index, &mut families);
    let mut titles = titles_from_elsewhere(index);

    // A fork that does not name its original has the same start, and went on later.
    let age = |&at: &u32| {
        let facts = catalog.members(&catalog.groups[at as usize]).map(|entry| &entry.facts);
        let (started, updated) =
            (facts.clone().filter_map(|facts| facts.started), facts.filter_map(|facts| facts.updated));
        (depths[at as usize], started.min(), updated.max())
    };
    let mut oldest_first: Vec<u32> = sessions.collect();
    oldest_first.sort_by_cached_key(age);
    for (at, rank) in oldest_first.into_iter().zip(0..) {
        let group = &mut index.catalog.groups[at as usize];
        (group.family, group.rank, group.title) = (families.of(at), rank, titles.remove(&at));
    }
}

/// Joins each fork with the session that it names. Returns how many forks deep each session is.
fn join_declared(catalog: &Catalog, families: &mut Families) -> Vec<usize> {
    let sessions = || catalog.groups.iter().zip(0..);
    let mut by_id: FxHashMap<(&str, &str), u32> =
        sessions().map(|(group, at)| ((&*group.agent, &*group.id), at)).collect();
    let original = |at: u32| {
        let group = &catalog.groups[at as usize];
        Some((&*group.agent, catalog.members(group).find_map(|entry| entry.facts.forked_from.as_deref())?))
    };
    let ancestors = |at| std::iter::successors(Some(at), |&at| by_id.get(&original(at)?).copied());
    let depths = sessions().map(|(_, at)| ancestors(at).take(DEEPEST).count()).collect();
    for (at, original) in sessions().filter_map(|(_, at)| Some((at, original(at)?))) {
        // Forks of a session that is gone still share its messages.
        families.join(at, *by_id.entry(original).or_insert(at));
    }
    depths
}

/// Joins sessions of which one starts with something that the other has.
fn join_sharing(index: &Index, families: &mut Families) {
    let mut firsts = FxHashMap::default();
    for (entry, session) in with_unique_ids(index) {
        for key in message_keys(index, entry).take(1).chain(usage_keys(index, entry).take(1)) {
            firsts.entry(key).or_insert(session);
        }
    }
    for (entry, session) in with_unique_ids(index) {
        let keys = message_keys(index, entry).chain(usage_keys(index, entry));
        keys.filter_map(|key| firsts.get(&key)).for_each(|&other| families.join(session, other));
    }
}

/// For each session, the title that was offered for the latest of its messages.
fn titles_from_elsewhere(index: &Index) -> FxHashMap<u32, String> {
    let offers = index.catalog.entries.iter().flat_map(|entry| &entry.facts.titles_elsewhere);
    let offered: FxHashMap<u64, &String> = offers.map(|(identity, title)| (*identity, title)).collect();
    let title = |entry| index.docs(entry).filter_map(|(_, detail)| offered.get(&detail.identity)).last();
    let pages =
        with_unique_ids(index).filter(|(entry, _)| !offered.is_empty() && entry.facts.part == Part::Main);
    pages.filter_map(|(entry, session)| Some((session, (*title(entry)?).clone()))).collect()
}

fn with_unique_ids(index: &Index) -> impl Iterator<Item = (&Entry, u32)> {
    index
        .catalog
        .entries
        .iter()
        .filter(|entry| entry.facts.unique_ids)
        .filter_map(|entry| Some((entry, entry.group?)))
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
