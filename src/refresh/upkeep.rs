//! Work on archive and index that is no part of an ordinary refresh: checks, repairs and erasure.

use std::ops::ControlFlow;
use std::time::Duration;

use rayon::prelude::*;

use super::{Lock, Run, Snapshot, flush};
use crate::archive::{self, Archive};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::index::{Index, Layer};
use crate::settings::Settings;

/// Lets `remove` take things out of the archive, and then leaves no trace of them in any file.
pub(crate) fn erase(settings: &Settings, remove: impl FnOnce(&Snapshot) -> Result<()>) -> Result<()> {
    let (_lock, run) = (Lock::take(settings, true)?, Run::new(settings));
    let mut snapshot = Snapshot::load_for_writing(settings)?;
    snapshot.catch_up(&run)?;
    // Any layer may still have words of an old version. The index goes first, so that a crash
    // cannot leave it behind.
    snapshot.index.remove_files()?;
    snapshot.archive.write(|| remove(&snapshot))?;
    let is_log_empty = snapshot.archive.empty_log(Duration::from_secs(30))?;
    snapshot.sync()?;
    snapshot.index.truncate(0)?;
    flush::flush(&run, &mut snapshot)?;
    if is_log_empty {
        return Ok(());
    }
    Err(Error::declined("it is out of the archive, but another reader keeps SQLite's log from being emptied"))
}

/// Returns the history as archive and index have it, without looking at the agents' files.
pub(crate) fn as_it_stands(settings: &Settings) -> Result<Snapshot> {
    let mut snapshot = Snapshot::load(settings)?;
    snapshot.catch_up(&Run::new(settings))?;
    Ok(snapshot)
}

/// Checks SQLite's structures and every chunk's checksum.
pub(crate) fn verify_archive(archive: &Archive) -> Result<()> {
    archive.check_structure()?;
    archive.position()?;
    let read = |stream| archive.read(stream, 0..u64::MAX, |_| ControlFlow::Continue(()));
    archive.streams(0)?.par_iter().try_for_each(read)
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
    Index::open(&settings.data_dir).map_or(Ok(()), |index| index.layers.iter().try_for_each(Layer::verify))
}
