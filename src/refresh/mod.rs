//! Brings archive and index up to date with the agents' files.
//!
//! There is one order: [`scan`] the disk, find the [`changes`], [`capture`] them in the archive,
//! [`replay`] the archive into the index, and [`link`](mod@link) transcripts into sessions. A first run, an
//! append, `--reindex` and recovery from a crash differ only in how much there is to do.

mod capture;
mod changes;
mod content;
mod exclusions;
mod flush;
mod link;
mod lock;
#[cfg(feature = "summarize")]
pub(crate) mod notes;
mod projects;
mod replay;
mod rewrite;
mod scan;
mod snapshot;
mod upkeep;

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use content::Content;
pub(crate) use rewrite::each_message;
pub(crate) use scan::Scan;
pub(crate) use snapshot::Snapshot;
pub(crate) use upkeep::{as_it_stands, erase, repair_archive, verify_archive, verify_index};

use self::changes::Changes;
use self::lock::Lock;
use crate::error::{ErrorKind, Result, Warning};
use crate::model::Time;
use crate::mutex::locked;
use crate::settings::{Progress, Settings};

/// With less than this to read, a caller that finds the lock taken works in memory, and does not wait.
const SMALL_BACKLOG: u64 = 4 << 20;
/// The most that a caller who cannot write reads into memory, newest first.
const READ_ONLY_BUDGET: u64 = 128 << 20;

/// How thorough a refresh is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    /// Enough for a fresh answer, as fast as possible.
    Answer,
    /// Waits for the lock, so that everything is archived. It is an error if nothing can be.
    Archive,
    /// Also compares every file in full, and builds the index anew.
    Rebuild,
}

/// What a refresh did and found.
#[derive(Debug, Clone, Default)]
pub(crate) struct Report {
    pub warnings: Vec<Warning>,
    /// Whether there may be history that the snapshot lacks.
    pub stale: bool,
    /// How many sessions had something new.
    pub indexed: usize,
    pub took: Duration,
    /// The folders in which sources were looked for.
    pub roots: Vec<std::path::PathBuf>,
}

/// What the steps of one refresh share.
struct Run<'a> {
    settings: &'a Settings,
    warnings: Mutex<Vec<Warning>>,
    /// For each stream that this run has read from disk, where its new bytes start.
    fresh: Mutex<FxHashMap<i64, u64>>,
    /// The time of the oldest message in those bytes.
    oldest_fresh: Mutex<Option<Time>>,
}

impl<'a> Run<'a> {
    fn new(settings: &'a Settings) -> Self {
        Self { settings, warnings: Mutex::default(), fresh: Mutex::default(), oldest_fresh: Mutex::default() }
    }

    fn warn(&self, warning: Warning) {
        locked(&self.warnings).push(warning);
    }

    /// A function that adds to the progress of `work`.
    fn meter(&self, work: &'static str, total: u64) -> impl Fn(u64) + Sync {
        let done = AtomicU64::new(0);
        move |more| {
            (self.settings.progress)(Progress {
                work,
                done: done.fetch_add(more, Ordering::Relaxed) + more,
                total,
            })
        }
    }
}

/// Returns the history as it is now.
pub(crate) fn refresh(settings: &Settings, effort: Effort) -> Result<(Snapshot, Report)> {
    let (started, run) = (Instant::now(), Run::new(settings));
    let (mut scan, snapshot) = rayon::join(|| Scan::homes(settings), || Snapshot::load(settings));
    let mut snapshot = snapshot?;
    scan.add_projects(settings, &snapshot.index.catalog.projects);
    let mut stale = update(&run, &scan, &mut snapshot, effort)?;
    // A project that has only now become known may hold more history.
    if scan.add_projects(settings, &snapshot.index.catalog.projects) {
        stale |= update(&run, &scan, &mut snapshot, effort.min(Effort::Archive))?;
    }

    let fresh = locked(&run.fresh);
    let entries = snapshot.index.catalog.entries.iter();
    let renewed = entries.filter(|entry| effort == Effort::Rebuild || fresh.contains_key(&entry.stream.id));
    let indexed = renewed
        .filter(|entry| entry.facts.searchable > 0)
        .filter_map(|entry| entry.group)
        .collect::<FxHashSet<_>>()
        .len();
    let mut warnings = scan.warnings(settings);
    warnings.append(&mut locked(&run.warnings));
    warnings.sort_by(|a, b| a.file.cmp(&b.file));
    warnings.dedup();
    Ok((snapshot, Report { warnings, stale, indexed, took: started.elapsed(), roots: scan.roots() }))
}

/// Takes in what has changed. Returns whether the snapshot is stale even so.
fn update(run: &Run<'_>, scan: &Scan, snapshot: &mut Snapshot, effort: Effort) -> Result<bool> {
    let settings = run.settings;
    let find_changes = |snapshot: &Snapshot| {
        Changes::between(settings, scan, &snapshot.index.catalog, effort == Effort::Rebuild)
    };
    let mut changes = find_changes(snapshot);
    let is_quiet = changes.is_empty() && effort != Effort::Rebuild;
    if is_quiet && (!snapshot.is_on_disk() || !flush::is_due(snapshot)) {
        return snapshot.catch_up(run).map(|_| false);
    }
    let patient = effort != Effort::Answer
        || changes.bytes() + snapshot.backlog() > SMALL_BACKLOG
        || !snapshot.is_on_disk();
    match Lock::take(settings, patient) {
        Ok(Some(_lock)) => {
            if !snapshot.is_current()? {
                *snapshot = Snapshot::load_for_writing(settings)?;
                changes = find_changes(snapshot);
            }
            if effort == Effort::Rebuild {
                snapshot.index.truncate(0)?;
            }
            capture::capture(run, snapshot, scan, changes)?;
            if effort == Effort::Rebuild || flush::is_due(snapshot) || snapshot.catch_up(run)? {
                flush::flush(run, snapshot)?;
            }
            Ok(false)
        }
        Ok(None) => update_in_memory(run, scan, snapshot, changes),
        Err(error) if error.kind() == ErrorKind::Declined && effort == Effort::Answer => {
            let stale = update_in_memory(run, scan, snapshot, changes)? || !snapshot.is_on_disk();
            let week_ago = settings.env.now().plus(-7 * Time::DAY);
            if let Some(oldest) = locked(&run.oldest_fresh).filter(|oldest| *oldest < week_ago) {
                let advice = "run `recall --refresh` where it can write, before an agent deletes it";
                run.warn(Warning::new(
                    "unarchived",
                    format!("{error}, so text from {} on is not archived: {advice}", oldest.local().date()),
                ));
            }
            Ok(stale)
        }
        Err(error) => Err(error),
    }
}

fn update_in_memory(
    run: &Run<'_>,
    scan: &Scan,
    snapshot: &mut Snapshot,
    mut changes: Changes,
) -> Result<bool> {
    let is_cut = changes.keep_newest(READ_ONLY_BUDGET);
    snapshot.archive.keep_changes_in_memory();
    capture::capture(run, snapshot, scan, changes)?;
    let is_cut = snapshot.skip_oldest(2 * READ_ONLY_BUDGET) || is_cut;
    snapshot.catch_up(run).map(|_| is_cut)
}
