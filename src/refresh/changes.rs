//! Compares what a scan found with what the archive has.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Scan;
use crate::index::Catalog;
use crate::model::{Stamp, State, Stream, hash, path_bytes};
use crate::settings::Settings;
use crate::sources::{FoundFile, Shape};

/// A file that must be read.
#[derive(Debug)]
pub(crate) struct Change {
    /// A position in [`Scan::sites`].
    pub site: usize,
    pub found: FoundFile,
    /// What the archive has of it, perhaps from before it was moved.
    pub known: Option<Stream>,
}

impl Change {
    /// About how many bytes are new.
    pub fn bytes(&self) -> u64 {
        let known = self.known.as_ref().map_or(0, |known| known.stamp.size);
        match self.found.stamp.size.checked_sub(known) {
            Some(growth) if growth > 0 || self.found.shape == Shape::Store => growth,
            _ if self.found.shape == Shape::Store => 0,
            _ => self.found.stamp.size,
        }
    }
}

/// Everything that differs between disk and archive.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub files: Vec<Change>,
    /// The streams whose files have been deleted.
    pub gone: Vec<Stream>,
    /// Whether files are compared in full, however their stamps look.
    pub thorough: bool,
}

impl Changes {
    pub fn between(settings: &Settings, scan: &Scan, catalog: &Catalog, thorough: bool) -> Self {
        let salt = exclusion_salt(settings);
        let streams = || {
            catalog.entries.iter().map(|entry| &entry.stream).filter(|stream| stream.state != State::Replaced)
        };
        // Each file's stream, and whether the scan has come across the file.
        let mut known = FxHashMap::with_capacity_and_hasher(catalog.entries.len(), FxBuildHasher);
        known.extend(
            streams()
                .filter(|stream| stream.chat.is_none())
                .map(|stream| (stream.path.as_os_str(), (Some(stream), false))),
        );

        let mut changes = Self { thorough, ..Self::default() };
        for (at, site) in scan.sites.iter().enumerate() {
            for found in &site.listing.files {
                let (stream, was_seen) = known.entry(found.path.as_os_str()).or_default();
                let is_current =
                    |stream: &Stream| is_current(stream, found.stamp, salt) && stream.machine == site.machine;
                if !std::mem::replace(was_seen, true) && (thorough || !stream.is_some_and(is_current)) {
                    changes.files.push(Change { site: at, found: found.clone(), known: stream.cloned() });
                }
            }
        }

        let unseen: FxHashSet<&OsStr> =
            known.iter().filter(|(_, (_, was_seen))| !was_seen).map(|(path, _)| *path).collect();
        let was_scanned = |stream: &Stream| scan.sites.iter().any(|site| site.root == stream.root);
        // The scan may be older than the archive, or have failed on a folder: only `stat` is proof.
        let is_deleted =
            |stream: &&Stream| was_scanned(stream) && matches!(stream.path.try_exists(), Ok(false));
        let missing = streams().filter(|stream| unseen.contains(stream.path.as_os_str()));
        let (long_gone, missing): (Vec<_>, Vec<_>) = missing.partition(|stream| stream.state == State::Gone);
        changes.gone = missing
            .into_iter()
            .filter(|stream| stream.state != State::Refused)
            .filter(is_deleted)
            .cloned()
            .collect();
        changes.find_moves(settings, scan, long_gone);
        changes
    }

    /// Gives a new file the stream of a vanished one with the same name, or the same inode and mtime.
    fn find_moves(&mut self, settings: &Settings, scan: &Scan, long_gone: Vec<&Stream>) {
        let mut new = self
            .files
            .iter_mut()
            .filter(|change| change.known.is_none() && change.found.shape != Shape::Store)
            .peekable();
        if new.peek().is_none() {
            return;
        }
        let (mut by_name, mut by_inode) = (FxHashMap::default(), FxHashMap::default());
        for stream in long_gone
            .into_iter()
            .chain(&self.gone)
            .filter(|stream| stream.chat.is_none() && stream.state != State::Store)
        {
            by_name.insert(name(&stream.path), stream);
            by_inode.insert((stream.stamp.inode, stream.stamp.modified), stream);
        }
        let mut moved = FxHashSet::default();
        for change in new {
            let FoundFile { path, stamp, .. } = &change.found;
            let source = settings.sources[scan.sites[change.site].source].name();
            let old = by_inode.get(&(stamp.inode, stamp.modified)).or_else(|| by_name.get(&name(path)));
            change.known =
                old.filter(|old| old.source == source && moved.insert(old.id)).map(|old| (*old).clone());
        }
        self.gone.retain(|stream| !moved.contains(&stream.id));
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.gone.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(Change::bytes).sum()
    }

    /// Keeps the newest files, up to `budget` bytes. Returns whether any was left out.
    pub fn keep_newest(&mut self, mut budget: u64) -> bool {
        let all = self.files.len();
        self.files.sort_by_key(|change| Reverse(change.found.stamp.modified));
        self.files.retain(|change| budget.checked_sub(change.bytes()).map(|rest| budget = rest).is_some());
        self.files.len() < all
    }
}

/// A file's name, whether or not it is compressed.
fn name(path: &Path) -> Option<&OsStr> {
    if path.extension().is_some_and(|extension| extension == "zst") {
        path.file_stem()
    } else {
        path.file_name()
    }
}

/// Whether a stream was read from a file with that stamp.
pub(super) fn is_current(stream: &Stream, stamp: Stamp, salt: u64) -> bool {
    match stream.state {
        State::Live => stream.stamp == stamp,
        State::Store | State::Refused => stream.stamp == stamp.salted(salt),
        State::Gone | State::Replaced => false,
    }
}

/// Goes into the stamps of what was not stored, so that it is looked at again when `exclude` changes.
pub(super) fn exclusion_salt(settings: &Settings) -> u64 {
    settings.config.exclude.0.iter().fold(0, |salt, project| hash(salt, path_bytes::encode(project)))
}
