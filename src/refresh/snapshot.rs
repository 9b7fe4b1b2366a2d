//! Archive and index, opened together and kept in step.

use std::cmp::Reverse;

use super::replay::{self, Target};
use super::{Run, link};
use crate::archive::Archive;
use crate::error::Result;
use crate::index::{Entry, Index};
use crate::model::{Stamp, Stream};
use crate::settings::Settings;

/// How often the index is opened before it is taken for damaged, not for being replaced just then.
const ATTEMPTS: usize = 3;

/// The history at one moment.
pub(crate) struct Snapshot {
    pub archive: Archive,
    pub index: Index,
    /// The archive's file and its inode, unless the archive is only in memory.
    file: Option<(std::path::PathBuf, u64)>,
    /// How many changed streams the catalog on disk does not know of.
    pub(super) unlisted: usize,
    /// Whether transcripts have come, gone or changed their role since they were last linked.
    pub(super) needs_linking: bool,
    /// Whether the catalog on disk is missing, or no longer has the right sessions.
    pub(super) is_outdated: bool,
}

impl Snapshot {
    /// Opens what there is. Without an archive the history is empty, and nothing is created.
    pub(super) fn load(settings: &Settings) -> Result<Self> {
        Self::with(settings, Archive::open(&settings.archive_file())?)
    }

    /// Opens what there is, or starts an archive. The caller holds the lock.
    pub(super) fn load_for_writing(settings: &Settings) -> Result<Self> {
        let file = settings.archive_file();
        Self::with(settings, Some(Archive::open(&file)?.map_or_else(|| Archive::create(&file), Ok)?))
    }

    fn with(settings: &Settings, archive: Option<Archive>) -> Result<Self> {
        let file =
            archive.as_ref().and_then(|_| Some((settings.archive_file(), inode(&settings.archive_file())?)));
        let archive = archive.map_or_else(Archive::in_memory, Ok)?;
        let index = (0..ATTEMPTS).find_map(|_| Index::open(&settings.data_dir).ok());
        // An index that is ahead of the archive belongs to a later state, as after restoring a backup.
        let head = archive.position()?;
        let index =
            index.filter(|index| index.catalog.archive == head.id && index.catalog.changes <= head.changes);
        let is_outdated = index.is_none();
        let mut index = index.unwrap_or_else(|| Index::empty(&settings.data_dir));
        index.catalog.archive = head.id;
        let mut snapshot =
            Self { archive, index, file, unlisted: 0, needs_linking: is_outdated, is_outdated };
        snapshot.sync()?;
        Ok(snapshot)
    }

    pub fn is_on_disk(&self) -> bool {
        self.file.is_some()
    }

    /// Whether there is an index on disk that belongs to this archive.
    pub fn has_index(&self) -> bool {
        self.index.is_on_disk()
    }

    /// Whether nobody has written since it was loaded.
    pub(super) fn is_current(&self) -> Result<bool> {
        let is_same_file = self.file.as_ref().is_some_and(|(file, was)| inode(file) == Some(*was));
        Ok(is_same_file
            && self.index.is_current()
            && self.archive.position()?.changes == self.index.catalog.changes)
    }

    /// Brings the catalog's streams up to date with the archive's.
    pub(super) fn sync(&mut self) -> Result<()> {
        let unsaved = self.archive.unsaved_streams();
        if unsaved.is_empty() {
            let (head, seen) = (self.archive.position()?, self.index.catalog.changes);
            let since = if head.deletion > seen { 0 } else { seen };
            let mut streams = if head.changes > seen { self.archive.streams(since)? } else { Vec::new() };
            streams.sort_unstable_by_key(|stream| stream.id);
            if head.deletion > seen {
                self.index.catalog.entries.retain(|entry| {
                    streams.binary_search_by_key(&entry.stream.id, |stream| stream.id).is_ok()
                });
                self.restructure();
            }
            streams.into_iter().for_each(|stream| self.note(stream));
            self.index.catalog.changes = head.changes;
        }
        unsaved.into_iter().for_each(|stream| self.note(stream));
        Ok(())
    }

    fn note(&mut self, stream: Stream) {
        self.unlisted += 1;
        let entries = &mut self.index.catalog.entries;
        match entries.binary_search_by_key(&stream.id, |entry| entry.stream.id) {
            Ok(at) => {
                let old = std::mem::replace(&mut entries[at].stream, stream);
                let new = &entries[at].stream;
                let reads_the_same =
                    (&old.path, &old.context) == (&new.path, &new.context) && new.state.is_transcript();
                let is_the_same = (old.state, &old.machine) == (new.state, &new.machine);
                if !reads_the_same && old.state.is_transcript() {
                    entries[at].roll_back(0, None);
                } else if is_the_same {
                    return;
                }
            }
            Err(at) => entries.insert(at, Entry { stream, ..Entry::default() }),
        }
        self.restructure();
    }

    fn restructure(&mut self) {
        (self.needs_linking, self.is_outdated) = (true, true);
    }

    /// How many archived bytes the index has yet to take in.
    pub(super) fn backlog(&self) -> u64 {
        self.index.catalog.entries.iter().map(replay::backlog).sum()
    }

    /// Leaves the oldest transcripts unindexed, so that the rest fit in `budget`. Returns whether any is.
    pub(super) fn skip_oldest(&mut self, mut budget: u64) -> bool {
        let mut behind: Vec<&mut Entry> =
            self.index.catalog.entries.iter_mut().filter(|entry| entry.is_behind()).collect();
        behind.sort_by_key(|entry| Reverse(entry.stream.stamp.modified));
        behind.retain(|entry| budget.checked_sub(replay::backlog(entry)).map(|rest| budget = rest).is_none());
        behind.iter_mut().for_each(|entry| entry.parsed = Some(entry.stream.length));
        !behind.is_empty()
    }

    /// Indexes the backlog in memory. Returns whether that took more than adding to known sessions.
    pub(super) fn catch_up(&mut self, run: &Run<'_>) -> Result<bool> {
        let replayed = replay::replay(run, self, Target::Memory)?;
        if std::mem::take(&mut self.needs_linking) {
            link::link(run.settings, &mut self.index);
        } else {
            link::relink(&mut self.index, &replayed);
        }
        Ok(self.is_outdated)
    }
}

fn inode(file: &std::path::Path) -> Option<u64> {
    Some(Stamp::of(&file.metadata().ok()?).inode)
}
