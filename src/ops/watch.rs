//! Waits until there may be something new to archive.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::error::Warning;
use crate::ingest::Scan;
use crate::view::View;

/// An agent writes in bursts, which one refresh can take in together.
const SETTLE: Duration = Duration::from_millis(300);
/// How often the disk is looked at when the system will not tell of changes.
const POLL: Duration = Duration::from_secs(2);
/// Network file systems accept watches and then say nothing.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// Watches the folders in which sources look.
pub(crate) struct Watcher {
    /// Gone once it has failed, which leaves polling.
    system: Option<RecommendedWatcher>,
    failure: Option<notify::Error>,
    events: Receiver<Event>,
    watched: BTreeSet<PathBuf>,
    /// Whether any of those is new, and may have changed unseen.
    has_new: bool,
}

impl Watcher {
    pub fn new() -> Self {
        let (sender, events) = mpsc::channel();
        let forward = move |event: notify::Result<Event>| {
            // Reading a file is an event too, and a refresh must not set off the next.
            let event = event.unwrap_or_default();
            if !matches!(event.kind, EventKind::Access(_)) {
                let _ = sender.send(event);
            }
        };
        let (system, failure) = notify::recommended_watcher(forward)
            .map_or_else(|error| (None, Some(error)), |system| (Some(system), None));
        Self { system, failure, events, watched: BTreeSet::new(), has_new: false }
    }

    /// Watches every folder that matters now.
    pub fn follow(&mut self, view: &View) {
        let Some(system) = &mut self.system else { return };
        let mut scan = Scan::homes(&view.settings);
        scan.add_projects(&view.settings, view.catalog());
        // For a folder that does not exist yet, the nearest one above tells when it comes.
        let folders = scan
            .sites
            .iter()
            .flat_map(|site| &site.listing.folders)
            .chain(view.settings.config.homes.values());
        let wanted: BTreeSet<&Path> =
            folders.filter_map(|folder| folder.ancestors().find(|above| above.is_dir())).collect();
        for folder in self.watched.extract_if(.., |folder| !wanted.contains(&**folder)) {
            // This fails if the folder is gone, and then so is the watch.
            let _ = system.unwatch(&folder);
        }
        for folder in wanted.into_iter().filter(|folder| self.watched.insert(folder.to_path_buf())) {
            self.has_new = true;
            if let Err(error) = system.watch(folder, RecursiveMode::NonRecursive)
                && folder.is_dir()
            {
                (self.system, self.failure) = (None, Some(error));
                break;
            }
        }
    }

    /// Why it has fallen back to polling, once.
    pub fn warning(&mut self) -> Option<Warning> {
        let cause = self.failure.take()?;
        Some(Warning::new(
            "polling",
            format!("cannot watch for changes ({cause}); looking every {} seconds", POLL.as_secs()),
        ))
    }

    /// Sleeps until something may have changed.
    pub fn wait(&mut self) {
        if std::mem::take(&mut self.has_new) {
            return;
        }
        if self.system.is_none() {
            return std::thread::sleep(POLL);
        }
        let first = self.events.recv_timeout(LONGEST_SILENCE);
        std::thread::sleep(SETTLE);
        // A folder that is deleted and made again has lost its watch.
        for path in first.into_iter().chain(self.events.try_iter()).flat_map(|event| event.paths) {
            self.watched.remove(&path);
        }
    }
}
