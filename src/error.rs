//! What can go wrong: errors end a call, warnings travel with its answer.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::Serialize;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message that names its cause.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The classes of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request itself is wrong.
    Usage,
    /// No session or file goes by that name.
    NotFound,
    /// An id prefix fits several sessions.
    Ambiguous,
    /// The config file cannot be used.
    Config,
    /// Reading or writing failed.
    Io,
    /// The archive is damaged.
    DamagedArchive,
    /// A newer recall wrote the archive.
    NewerArchive,
    /// The index is damaged, or another process has replaced what it refers to.
    DamagedIndex,
    /// The request is understood, but cannot be met.
    Declined,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub(crate) fn declined(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Declined, message)
    }

    pub(crate) fn damaged_index(cause: impl Display) -> Self {
        Self::new(ErrorKind::DamagedIndex, format!("the index is damaged: {cause}"))
    }

    /// The class of this failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The stable name of the class, as JSON output gives it.
    pub fn code(&self) -> &'static str {
        match self.kind {
            ErrorKind::Usage => "usage",
            ErrorKind::NotFound => "not_found",
            ErrorKind::Ambiguous => "ambiguous",
            ErrorKind::Config => "config",
            ErrorKind::Io => "io",
            ErrorKind::DamagedArchive => "damaged_archive",
            ErrorKind::NewerArchive => "newer_archive",
            ErrorKind::DamagedIndex => "damaged_index",
            ErrorKind::Declined => "declined",
        }
    }
}

/// Says what was being done to which file when I/O failed.
pub(crate) trait Doing<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display())))
    }
}

/// A problem that cost part of an answer, not all of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name for the class of problem, such as `damaged_line`.
    pub code: &'static str,
    /// What happened, as a sentence.
    pub message: String,
    /// The agent whose history it concerns.
    pub source: Option<String>,
    /// The file that it concerns.
    pub file: Option<String>,
}

impl Warning {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), source: None, file: None }
    }

    pub(crate) fn about(code: &'static str, source: &str, file: impl Display, problem: impl Display) -> Self {
        let message = format!("{file}: {problem}");
        Self { code, message, source: Some(source.to_owned()), file: Some(file.to_string()) }
    }
}
