//! Opens a transcript: [`OnDisk`] or as the archive has [`Kept`] it.
//!
//! A [`Pick`] then chooses messages of it, and a [`Page`] holds them ready to be shown.

mod calls;
mod disk;
mod kept;
pub(crate) mod live;
mod overview;
mod page;
mod pick;

pub(crate) use self::calls::ToolUse;
pub(crate) use self::disk::OnDisk;
pub(crate) use self::kept::Kept;
pub(crate) use self::overview::Overview;
pub(crate) use self::page::{Page, Shown};
pub(crate) use self::pick::Pick;
use crate::model::{Session, Transcript};

/// A transcript, and where it was found. Its text is as recorded: clean it before showing it.
pub(crate) struct Opened {
    pub transcript: Transcript,
    /// Its session, if it was found through the index.
    pub session: Option<Session>,
}
