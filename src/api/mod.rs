//! The public library. Its types are its own, so that the engine's are free to change.

mod builder;
mod options;
mod records;
mod source;

pub use self::builder::Builder;
pub use self::options::Options;
pub use self::records::{Found, Hit, Message, Refreshed, Results, Session};
pub use self::source::{Recorder, Source};
use crate::error::{Error, Result};
use crate::refresh::Effort;

/// The history of a user's coding agents.
///
/// Each call first takes in whatever the agents have written since the last one. No lock is held
/// between calls, so other programs and the `recall` command can use the same data meanwhile.
pub struct History(crate::history::History);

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
    pub fn refresh(&mut self) -> Result<Refreshed> {
        self.0.fresh(Effort::Archive, |view| Ok(Refreshed::of(&view.report)))
    }

    /// Builds the index anew. Call it once after changing how a [`Source`] parses.
    pub fn reindex(&mut self) -> Result<Refreshed> {
        self.0.fresh(Effort::Rebuild, |view| Ok(Refreshed::of(&view.report)))
    }

    /// Finds sessions, best first. The query is written as for the `recall` command.
    pub fn search(&mut self, query: &str, options: &Options) -> Result<Results> {
        let request = options.request(query);
        self.0.fresh(Effort::Answer, |view| crate::search::search(view, &request).map(Results::of))
    }

    /// Lists sessions, latest first.
    pub fn list(&mut self, options: &Options) -> Result<Results> {
        self.search("", options)
    }

    /// Reads every message of a [`Hit::file`], or of the session whose id is or starts with `name`.
    ///
    /// It reads from the archive, so the agent may have deleted the transcript.
    pub fn read(&mut self, name: &str) -> Result<Vec<Message>> {
        self.0.fresh(Effort::Answer, |view| {
            let unknown = || Error::not_found(format!("no transcript or session is named {name}"));
            let messages = crate::read::archived(view, name, name)?.ok_or_else(unknown)?.transcript.messages;
            Ok(messages.iter().map(|message| Message::of(message, view.settings.redactor)).collect())
        })
    }
}

impl std::fmt::Debug for History {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("History").field("data_dir", &self.0.settings.data_dir).finish_non_exhaustive()
    }
}
