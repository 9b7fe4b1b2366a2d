//! Copies what has changed on disk into the archive.

mod store;
mod versions;

use std::io;

use rayon::prelude::*;

use super::changes::{self, ChangedFile, Changes};
use super::exclusions::{Admission, Exclusions};
use super::{Content, Refresh, Scan, Snapshot};
use crate::archive::{Archive, Chunk, Chunker, Extent};
use crate::error::{Error, Result, Warning};
use crate::model::{Stamp, State, Stream, TranscriptId};
use crate::mutex::locked;
use crate::sources::Shape;

/// A file that has grown is taken to be appended to if its first and last chunks are as they were.
/// Up to this size, where it costs next to nothing, every chunk is compared.
const COMPARED_IN_FULL: u64 = 1 << 20;
/// How many chunks are written at a time.
const CHUNKS_AT_ONCE: usize = 32;

/// Archives the changes, and tells the snapshot.
pub(super) fn capture(
    refresh: &Refresh<'_>,
    snapshot: &mut Snapshot,
    scan: &Scan,
    changes: Changes,
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let (archive, meter) = (&snapshot.archive, refresh.meter("Reading", changes.bytes()));
    let exclusions = Exclusions::new(refresh.settings, snapshot)?;
    let salt = changes::exclusion_salt(refresh.settings);
    let capture = Capture { refresh, snapshot, scan, exclusions, salt, thorough: changes.thorough };
    if !changes.gone.is_empty() {
        archive.write_durably(|| changes.gone.iter().try_for_each(|stream| capture.mark_gone(stream)))?;
    }
    archive.write_for_index(|| {
        let (stores, files): (Vec<_>, Vec<_>) =
            changes.files.iter().partition(|change| change.found.shape == Shape::Store);
        // What belongs to a session waits until it is known whether the session is refused.
        let attempt = |change: &&ChangedFile, is_last| {
            capture.file(change, is_last).inspect(|done| meter(u64::from(*done) * change.bytes()))
        };
        let done: Vec<bool> = files.par_iter().map(|change| attempt(change, false)).collect::<Result<_>>()?;
        files
            .par_iter()
            .zip(done)
            .filter(|(_, done)| !done)
            .try_for_each(|(change, _)| attempt(change, true).map(drop))?;
        stores.par_iter().try_for_each(|change| capture.store(change).map(|()| meter(change.bytes())))
    })?;
    snapshot.read_news()
}

/// Why a transcript was not captured. One that cannot be read costs only itself.
enum Failure {
    Unreadable(io::Error),
    Fatal(Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

struct Capture<'a> {
    refresh: &'a Refresh<'a>,
    snapshot: &'a Snapshot,
    scan: &'a Scan,
    exclusions: Exclusions<'a>,
    salt: u64,
    thorough: bool,
}

impl Capture<'_> {
    fn archive(&self) -> &Archive {
        &self.snapshot.archive
    }

    fn mark_gone(&self, stream: &Stream) -> Result<()> {
        // What was archived before an exclusion stays, and is hidden for as long as that lasts.
        let refused = stream.note.as_ref().filter(|_| stream.state == State::Refused);
        if stream.length == 0 || refused.is_some_and(|session| self.exclusions.is_forgotten(stream, session))
        {
            return self.archive().delete(stream);
        }
        let note = stream.note.clone().filter(|_| refused.is_none());
        self.archive().save(&mut Stream { state: State::Gone, note, ..stream.clone() }, Vec::new())
    }

    /// The stream that a file would be if it were new.
    fn stream_for(&self, change: &ChangedFile) -> Stream {
        let site = &self.scan.sites[change.site];
        let source = &self.refresh.settings.sources[site.source];
        Stream {
            source: source.name().to_owned(),
            machine: site.machine.clone(),
            root: site.root.clone(),
            path: change.found.path.clone(),
            generation: 1,
            stamp: change.found.stamp,
            context: source.context(&change.found.path).or_else(|| change.known.as_ref()?.context.clone()),
            ..Stream::default()
        }
    }

    /// Captures a file that is one transcript. Returns false if it must wait for the last round.
    fn file(&self, change: &ChangedFile, is_last: bool) -> Result<bool> {
        let (mut stream, known) = (self.stream_for(change), change.known.as_ref());
        let attempt = Content::open(&stream.path).map_err(Failure::from);
        let error = match attempt.and_then(|content| self.transcript(&mut stream, known, &content, is_last)) {
            Ok(done) => return Ok(done),
            Err(Failure::Fatal(error)) => return Err(error),
            Err(Failure::Unreadable(error)) if error.kind() == io::ErrorKind::NotFound => return Ok(true),
            Err(Failure::Unreadable(error)) => error,
        };
        // The system's refusal may pass, so it is tried again. Bad data stays until the file changes.
        let stamp = if error.raw_os_error().is_some() { Stamp::default() } else { change.found.stamp };
        let mut stream = if stream.id == TranscriptId::NEW {
            known.filter(|known| known.path == stream.path).cloned().unwrap_or(stream)
        } else {
            stream
        };
        let note = Some(error.to_string());
        if known.is_none_or(|known| known.note != note) {
            self.warn(&stream, &error);
        }
        (stream.state, stream.stamp, stream.note) = (State::Live, stamp, note);
        if known != Some(&stream) {
            self.archive().save(&mut stream, Vec::new())?;
        }
        Ok(true)
    }

    fn warn(&self, stream: &Stream, error: &io::Error) {
        self.refresh.warn(Warning::about(
            "unreadable",
            self.refresh.settings.agent(stream),
            stream.name(),
            error,
        ));
    }

    /// Captures `content` as the continuation of `known` if it is one, else as a new `stream`.
    fn transcript(
        &self,
        stream: &mut Stream,
        known: Option<&Stream>,
        content: &Content<'_>,
        is_last: bool,
    ) -> Result<bool, Failure> {
        let last = known.map(|known| self.continuation(known, stream, content)).transpose()?.flatten();
        let resume_at = last.map(Extent::resume_at);
        stream.encoding = known.and_then(|known| known.encoding).filter(|_| last.is_some());
        let previous = known.filter(|known| resume_at.is_some() || known.path == stream.path);
        match self.exclusions.judge(stream, previous, content, resume_at.unwrap_or(0), is_last)? {
            Admission::Admit => {}
            Admission::Wait => return Ok(false),
            Admission::Refuse { session } => {
                let (stamp, mut refused) =
                    (stream.stamp.salted(self.salt), previous.unwrap_or(stream).clone());
                (refused.path, refused.state, refused.stamp, refused.note) =
                    (stream.path.clone(), State::Refused, stamp, Some(session));
                return Ok(self.archive().save(&mut refused, Vec::new()).map(|()| true)?);
            }
        }
        let mut replaced = None;
        match (known, last) {
            // That chunk is longer than is known if the lock's holder has just appended to it.
            (Some(known), Some(last)) => {
                (stream.id, stream.generation, stream.length) = (known.id, known.generation, last.end());
            }
            (Some(known), None) if known.path == stream.path => {
                stream.generation = known.generation + 1;
                self.archive()
                    .save(replaced.insert(Stream { state: State::Replaced, ..known.clone() }), Vec::new())?;
            }
            // It only had the name of a file that is gone.
            (Some(known), None) => self.mark_gone(known)?,
            (None, _) => {}
        }
        self.append(stream, content, resume_at.unwrap_or(0))?;
        known.map_or(Ok(()), |known| self.prune_versions(known, replaced, stream))?;
        Ok(true)
    }

    /// The last chunk, if `content` starts with all that the archive has of `known`.
    fn continuation(
        &self,
        known: &Stream,
        now: &Stream,
        content: &Content<'_>,
    ) -> Result<Option<Extent>, Failure> {
        let has_grown = now.path == known.path
            && now.stamp.inode == known.stamp.inode
            && now.stamp.size > known.stamp.size;
        let extents =
            self.archive().extents(known, self.thorough || !has_grown || known.length <= COMPARED_IN_FULL)?;
        Ok(content.matches(&extents)?.then(|| extents.last().copied().unwrap_or_default()))
    }

    fn append(&self, stream: &mut Stream, content: &Content<'_>, start: u64) -> Result<(), Failure> {
        // Until the last chunk is in, the stream has no stamp, and so is not taken for complete.
        let (stamp, had) = (std::mem::take(&mut stream.stamp), stream.length);
        let (mut chunks, mut outcome): (Vec<Chunk>, _) = (Vec::new(), Ok(()));
        for chunk in Chunker::new(content.from(start)?, start) {
            match chunk {
                // A file that shrinks while it is read must not shorten what the archive has.
                Ok(chunk) => chunks.extend(Some(chunk).filter(|chunk| chunk.extent.end() > had)),
                Err(error) => {
                    outcome = Err(error.into());
                    break;
                }
            }
            if chunks.len() == CHUNKS_AT_ONCE {
                self.archive().save(stream, std::mem::take(&mut chunks))?;
            }
        }
        stream.stamp = stamp;
        self.archive().save(stream, chunks)?;
        if stream.length > had {
            locked(&self.refresh.fresh).insert(stream.id, had);
        }
        outcome
    }
}
