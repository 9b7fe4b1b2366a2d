//! Archives what recall itself has had written about a session.

use std::io;
use std::path::PathBuf;

use super::{Lock, Snapshot};
use crate::archive::Chunker;
use crate::error::{Doing, Result};
use crate::model::Stream;
use crate::settings::Settings;
use crate::sources::summary::{self, Note};

/// Fails if a note could not be stored.
pub(crate) fn check_writable(settings: &Settings) -> Result<()> {
    Lock::take(settings, false).map(drop)
}

/// Stores a note in place of the session's last one, unless the session was forgotten meanwhile.
pub(crate) fn store(settings: &Settings, note: &Note) -> Result<()> {
    let _lock = Lock::take(settings, true)?;
    let snapshot = Snapshot::load_for_writing(settings, true)?;
    let archive = &snapshot.archive;
    if archive.forgotten()?.contains(&(note.agent.clone(), note.session.clone())) {
        return Ok(());
    }
    let (source, path) = (summary::NAME.to_owned(), PathBuf::from(note.name()));
    let chunks = Chunker::new(&note.to_json()[..], 0).collect::<io::Result<_>>().doing("compress", &path)?;
    let mut new = Stream { source, path, generation: 1, ..Stream::default() };
    archive.write_durably(|| {
        snapshot.streams_of(&new.path)?.iter().try_for_each(|old| archive.delete(old))?;
        archive.save(&mut new, chunks)
    })
}
