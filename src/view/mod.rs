//! The history at one moment, as sessions and messages.
//!
//! A session is named here by its position in the catalog, which holds for this view alone.

mod describe;
mod messages;

use std::sync::Arc;

use self::messages::Chunks;
pub(crate) use self::messages::Fetcher;
use crate::error::{Error, ErrorKind, Result};
use crate::index::{Catalog, Entry, Group, Index};
use crate::model::{Part, State};
use crate::refresh::{Report, Snapshot};
use crate::settings::Settings;
use crate::text::one_line;

/// How many sessions an ambiguous id's message lists.
const CANDIDATES: usize = 10;

/// A refreshed history.
pub(crate) struct View {
    pub settings: Arc<Settings>,
    pub snapshot: Snapshot,
    pub report: Report,
    chunks: Chunks,
}

impl View {
    pub fn new(settings: &Arc<Settings>, snapshot: Snapshot, report: Report) -> Self {
        Self { settings: Arc::clone(settings), snapshot, report, chunks: Chunks::default() }
    }

    pub fn index(&self) -> &Index {
        &self.snapshot.index
    }

    pub fn catalog(&self) -> &Catalog {
        &self.snapshot.index.catalog
    }

    pub fn group(&self, session: u32) -> &Group {
        &self.catalog().groups[session as usize]
    }

    /// Every entry of a session, whatever its part.
    pub fn entries(&self, session: u32) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        self.catalog().members(self.group(session))
    }

    /// The entries that are read and searched: all but worse forms of the same.
    pub fn parts(&self, session: u32) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        self.entries(session).filter(|entry| !entry.shadowed)
    }

    /// The entry that stands for a session: its conversation's first page, on disk if possible.
    pub fn lead(&self, session: u32) -> &Entry {
        let talks = self.parts(session).filter(|entry| entry.facts.searchable > 0);
        let on_disk =
            talks.clone().find(|entry| entry.stream.state == State::Live && entry.facts.part == Part::Main);
        on_disk
            .or_else(|| talks.clone().next())
            .unwrap_or(&self.catalog().entries[self.group(session).entries[0] as usize])
    }

    /// The sessions in which something was said, and that are not excluded.
    pub fn sessions(&self) -> impl Iterator<Item = u32> {
        let has_talk = |session| {
            self.parts(session).any(|entry| entry.facts.searchable > 0 && entry.facts.part != Part::Side)
        };
        (0..self.catalog().groups.len() as u32)
            .filter(move |&session| has_talk(session) && !self.is_excluded(session))
    }

    /// Whether it worked in a project that the config file excludes.
    pub fn is_excluded(&self, session: u32) -> bool {
        let config = &self.settings.config;
        !config.exclude.0.is_empty()
            && self
                .folders(session)
                .any(|(folder, project)| config.excludes(folder) || config.excludes(project))
    }

    /// How many sessions there are, and how many chat messages.
    pub fn size(&self) -> (usize, u64) {
        self.sessions().fold((0, 0), |(sessions, messages), session| {
            (sessions + 1, messages + u64::from(self.chat(session)))
        })
    }

    /// Those of `sessions` with that id or, if there are none, with an id that starts so.
    pub fn named(&self, sessions: impl Iterator<Item = u32>, id: &str) -> Vec<u32> {
        let starts = |whole: &str| {
            !id.is_empty() && whole.get(..id.len()).is_some_and(|start| start.eq_ignore_ascii_case(id))
        };
        let mut found: Vec<u32> = sessions.filter(|&session| starts(&self.group(session).id)).collect();
        if found.iter().any(|&session| self.group(session).id == id) {
            found.retain(|&session| self.group(session).id == id);
        }
        found
    }

    /// The one session with that id, or with an id that starts so.
    pub fn find(&self, id: &str) -> Result<u32> {
        self.only(id, &self.named(self.sessions(), id))
    }

    /// The only one of the sessions `found` under `id`. Otherwise the error lists them.
    pub fn only(&self, id: &str, found: &[u32]) -> Result<u32> {
        match *found {
            [session] => Ok(session),
            [] => Err(Error::not_found(format!("no session has the id {id}"))),
            _ => {
                let mut message = format!("{} sessions have an id that starts with {id}:", found.len());
                for session in found.iter().take(CANDIDATES).map(|&session| self.describe(session)) {
                    let label = session.title.or(session.first_prompt).unwrap_or_default();
                    message += &format!("\n  {} [{}] {}", session.id, session.source, one_line(&label, 60));
                }
                Err(Error::new(ErrorKind::Ambiguous, message))
            }
        }
    }
}
