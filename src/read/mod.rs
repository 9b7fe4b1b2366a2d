//! Opens the transcript that a name stands for: a file, a chat in a store, or a session.
//!
//! A [`Pick`] then chooses messages of it, and a [`Page`] holds them ready to be shown.

mod calls;
mod disk;
pub(crate) mod live;
mod overview;
mod page;
mod pick;

use std::ops::ControlFlow;
use std::path::Path;

pub(crate) use calls::ToolUse;

pub(crate) use overview::Overview;
pub(crate) use page::{Page, Shown};
pub(crate) use pick::Pick;

use self::disk::OnDisk;
use crate::error::{Doing, Error, ErrorKind, Result};
use crate::history::History;
use crate::index::Entry;
use crate::model::{Message, Part, Session, State, Transcript};
use crate::refresh::Effort;
use crate::view::View;

/// A transcript, and where it was found. Its text is as recorded: clean it before showing it.
pub(crate) struct Opened {
    pub transcript: Transcript,
    /// Its session, if it was found through the index.
    pub session: Option<Session>,
}

/// Drops, from the messages that have been parsed so far, those that will not be needed.
type Trim<'a> = &'a dyn Fn(&mut Vec<Message>);

/// What a name stands for in the archive.
#[derive(Clone, Copy)]
enum Kept<'a> {
    File(&'a Entry),
    Session(u32),
}

/// Reads `FILE`, `FILE#CHAT` or an id's start. A file that exists needs no index.
pub(crate) fn open(history: &mut History, name: &Path) -> Result<Opened> {
    open_for(history, name, &Pick::default())
}

/// The same, but messages far from those that `pick` is around may be left out.
pub(crate) fn open_for(history: &mut History, name: &Path, pick: &Pick) -> Result<Opened> {
    let trim = |messages: &mut Vec<Message>| pick.trim(messages);
    let on_disk = |file: OnDisk<'_>| Ok(Opened { transcript: file.transcript(&trim)?, session: None });
    locate(history, name, on_disk, |view, kept| match kept.pages(view)[..] {
        // A file that is still there has just been archived, and reading it spares expanding the copy.
        [page]
            if pick.around.is_some()
                && page.stream.state == State::Live
                && let Some(Ok(file)) = OnDisk::named(&view.settings, page.stream.name().as_ref()) =>
        {
            Ok(Opened { session: page.group.map(|session| view.describe(session)), ..on_disk(file)? })
        }
        _ => kept.open(view),
    })
}

/// Reads from the archive the transcript with that `file` name, or else the session with that `id`.
pub(crate) fn archived(view: &View, file: &str, id: &str) -> Result<Option<Opened>> {
    Kept::named(view, file, id)?.map(|kept| kept.open(view)).transpose()
}

/// A transcript's bytes as its agent wrote them, expanded if they are compressed.
pub(crate) fn raw(history: &mut History, name: &Path) -> Result<Vec<u8>> {
    fn onto(whole: &mut Vec<u8>) -> impl FnMut(&[u8]) -> ControlFlow<()> {
        |bytes| {
            whole.extend_from_slice(bytes);
            ControlFlow::Continue(())
        }
    }
    let on_disk = |file: OnDisk<'_>| {
        let mut whole = Vec::new();
        file.content()?.read(0, onto(&mut whole)).doing("read", &file.path)?;
        Ok(whole)
    };
    locate(history, name, on_disk, |view, kept| {
        let mut whole = Vec::new();
        for Entry { stream, .. } in kept.pages(view) {
            view.snapshot.archive.read(stream, 0..stream.length, onto(&mut whole))?;
        }
        Ok(whole)
    })
}

/// The session that a file belongs to, if there is an index and it knows the file.
pub(crate) fn session_of(history: &mut History, file: &str) -> Option<Session> {
    let describe =
        |view: &View| Ok(view.entry_named(file).and_then(|entry| Some(view.describe(entry.group?))));
    history.settings.archive_file().exists().then(|| history.recent(describe).ok())??
}

/// Looks for `name` on disk, and failing that in the archive.
fn locate<T>(
    history: &mut History,
    name: &Path,
    on_disk: impl FnOnce(OnDisk<'_>) -> Result<T>,
    in_archive: impl Fn(&View, Kept<'_>) -> Result<T>,
) -> Result<T> {
    let (path, text) = (history.settings.env.resolve(name), name.to_string_lossy());
    let failure = match OnDisk::named(&history.settings, name) {
        Some(Ok(file)) => return on_disk(file),
        Some(Err(error)) if error.kind() != ErrorKind::NotFound => return Err(error),
        Some(Err(error)) => error,
        None => Error::not_found(format!(
            "{text} is no file, and no archived transcript or session has that name"
        )),
    };
    history.fresh(Effort::Answer, |view| {
        in_archive(view, Kept::named(view, &path.to_string_lossy(), &text)?.ok_or_else(|| failure.clone())?)
    })
}

impl<'a> Kept<'a> {
    fn named(view: &'a View, file: &str, id: &str) -> Result<Option<Self>> {
        if let Some(entry) = view.entry_named(file).or_else(|| view.entry_named(id)) {
            return Ok(Some(Self::File(entry)));
        }
        let found = view.named(view.sessions(), id);
        (!found.is_empty()).then(|| view.only(id, &found).map(Self::Session)).transpose()
    }

    fn open(self, view: &View) -> Result<Opened> {
        let (transcript, session) = match self {
            Self::File(entry) => (view.transcript(entry)?, entry.group),
            Self::Session(session) => (view.conversation(session)?, Some(session)),
        };
        Ok(Opened { transcript, session: session.map(|session| view.describe(session)) })
    }

    /// The files of its conversation, in order. There is at least one.
    fn pages(self, view: &'a View) -> Vec<&'a Entry> {
        match self {
            Self::File(entry) => vec![entry],
            Self::Session(session) => pages(view, session),
        }
    }
}

/// The files of a session's conversation, in order. There is at least one.
pub(crate) fn pages(view: &View, session: u32) -> Vec<&Entry> {
    let is_page = |entry: &&Entry| entry.facts.part == Part::Main && entry.stream.state != State::Replaced;
    let pages: Vec<&Entry> = view.parts(session).filter(is_page).collect();
    if pages.is_empty() { vec![view.lead(session)] } else { pages }
}
