//! The public library: the service, with requests that can be built and replies that can only grow.

mod builder;
mod options;
mod records;
mod source;

pub use self::builder::Builder;
pub use self::options::Options;
pub use self::records::{Found, Hit, Message, Refreshed, Results};
pub use self::source::{Recorder, Source};
use super::{Pick, Service};
use crate::error::{Error, Result};
use crate::ops::edits::Edits;
use crate::ops::status::Status;

/// The history of a user's coding agents.
///
/// Each call first takes in whatever the agents have written since the last one. No lock is held
/// between calls, so other programs and the `recall` command can use the same data meanwhile.
/// Any number of threads may share one.
pub struct History(Service);

impl History {
    /// Opens the history that the `recall` command would: same variables, config file and data.
    pub fn open() -> Result<Self> {
        Self::builder().open()
    }

    /// Starts choosing other folders, or more sources.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Archives and indexes all that is new, waiting for another writer if there is one.
    pub fn refresh(&self) -> Result<Refreshed> {
        self.0.refresh().with_report().map(|((), report)| Refreshed::of(report))
    }

    /// Builds the index anew.
    pub fn reindex(&self) -> Result<Refreshed> {
        self.0.reindex().with_report().map(|((), report)| Refreshed::of(report))
    }

    /// Finds sessions, best first. The query is written as for the `recall` command.
    pub fn search(&self, query: &str, options: &Options) -> Result<Results> {
        self.0.search(&options.request(query)).body.map(Results::of)
    }

    /// Lists sessions, latest first.
    pub fn list(&self, options: &Options) -> Result<Results> {
        self.search("", options)
    }

    /// Reads every message of a [`Hit::file`], or of the session whose id is or starts with `name`.
    ///
    /// It reads from the archive, so the agent may have deleted the transcript.
    pub fn read(&self, name: &str) -> Result<Vec<Message>> {
        let unknown = || Error::not_found(format!("no transcript or session is named {name}"));
        let messages =
            self.0.read_archived(name, &Pick::default()).body?.ok_or_else(unknown)?.transcript.messages;
        Ok(messages.iter().map(|message| Message::of(message, self.0.settings.redactor)).collect())
    }

    /// Tells where work left off in [`Options::project`], or else in the project that this process is in.
    pub fn status(&self, options: &Options) -> Result<Status> {
        self.0.status(&options.request("")).body
    }

    /// The latest edits to the file whose path is or ends with `path`. Limit and offset count edits.
    pub fn edits(&self, path: &str, options: &Options) -> Result<Edits> {
        self.0.edits(&options.clone().file(path).request("")).body
    }

    /// Makes the vectors that [`Options::semantic`] needs. Returns how many messages got theirs.
    ///
    /// The first use downloads the models.
    pub fn embed(&self, options: &Options) -> Result<usize> {
        self.0.embed(&options.request("").filter).body.map(|done| done.embedded)
    }
}

impl std::fmt::Debug for History {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("History").field("data_dir", &self.0.settings.data_dir).finish_non_exhaustive()
    }
}
