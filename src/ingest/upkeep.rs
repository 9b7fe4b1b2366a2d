//! Work on archive and index that is no part of an ordinary refresh: checks, repairs and erasure.

use std::time::Duration;

use rayon::prelude::*;

use super::snapshot::Target;
use super::{Backlog, Lock, Refresh, Snapshot};
use crate::archive::{self, Archive};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::index::Index;
use crate::model::Stream;
use crate::settings::Settings;

/// How long an erasure waits for the readers of the archive's log.
const PATIENCE: Duration = Duration::from_secs(30);

/// Lets `remove` take things out of the archive, and then leaves no trace of them in any file.
///
/// If this is cut short once the erasure is recorded, the next refresh finishes it.
pub(crate) fn erase(settings: &Settings, remove: impl FnOnce(&Snapshot) -> Result<()>) -> Result<()> {
    let _lock = Lock::take(settings, true)?;
    let caught_up = |target| worked_off(settings, Snapshot::load_for_writing(settings, true)?, target);
    let before = caught_up(Target::Memory)?;
    before.archive.write(|| remove(&before))?;
    drop(before);
    let mut after = caught_up(Target::Disk)?;
    after.finish_erasure(PATIENCE)?;
    if after.has_erasure {
        return Err(Error::declined(
            "it is out of the archive, but another reader keeps SQLite's log from being emptied",
        ));
    }
    Ok(())
}

/// Returns the history as archive and index have it, without looking at the agents' files.
pub(crate) fn as_it_stands(settings: &Settings) -> Result<Snapshot> {
    worked_off(settings, Snapshot::load(settings)?, Target::Memory)
}

fn worked_off(settings: &Settings, mut snapshot: Snapshot, target: Target) -> Result<Snapshot> {
    let backlog = Backlog::of(settings, &snapshot)?;
    snapshot.work_off(&Refresh::new(settings), backlog, target)?;
    Ok(snapshot)
}

/// Checks SQLite's structures and every chunk's checksum.
pub(crate) fn verify_archive(archive: &Archive) -> Result<()> {
    archive.check_structure()?;
    archive.position()?;
    let streams: Vec<Stream> = archive.news(0)?.into_values().flatten().collect();
    streams
        .par_iter()
        .try_for_each(|stream| archive.read(stream, 0..u64::MAX).try_for_each(|bytes| bytes.map(drop)))
}

/// Sets a damaged archive aside and keeps what can be read, unless another process already has.
pub(crate) fn repair_archive(settings: &Settings) -> Result<Option<Warning>> {
    let (_lock, file) = (Lock::take(settings, true)?, settings.archive_file());
    let damage =
        match Archive::open(&file).and_then(|archive| archive.as_ref().map_or(Ok(()), verify_archive)) {
            Err(error) if error.kind() == ErrorKind::DamagedArchive => error,
            other => return other.map(|()| None),
        };
    let salvage = archive::salvage(&file, settings.env.now())?;
    let mut message = format!(
        "{damage}. It is set aside as {}, and {} transcripts were kept",
        salvage.set_aside.display(),
        salvage.kept
    );
    if !salvage.incomplete.is_empty() {
        message += &format!(
            "; these only in part, unless their files still exist: {}",
            salvage.incomplete.join(", ")
        );
    }
    Ok(Some(Warning::new("damaged_archive", message)))
}

/// Checks every byte of the index on disk, if there is one.
pub(crate) fn verify_index(settings: &Settings) -> Result<()> {
    Index::verify(&settings.index_folder())
}
