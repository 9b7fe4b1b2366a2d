//! What a search gives back. Every text in it is safe to show.

use std::ops::Range;

use super::{Highlighter, Place};
use crate::error::{Result, Warning};
use crate::model::{Fix, Session};
use crate::view::View;

/// One page of sessions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Answer {
    pub sessions: Vec<Matched>,
    /// How many sessions match, on all pages.
    pub total: usize,
    /// The query as it was searched. It is empty for a listing.
    pub query: String,
    /// What finds the matches in its passages.
    pub highlighter: Highlighter,
    pub stale: bool,
    pub indexed_sessions: usize,
    pub indexed_messages: u64,
    pub warnings: Vec<Warning>,
    /// Fallbacks, corrections and staleness, as sentences.
    pub notes: Vec<String>,
}

impl Answer {
    /// An answer with no sessions, and all that there is to say about the history itself.
    pub fn empty(view: &View) -> Result<Self> {
        let (totals, report) = (view.totals_without(view.excluded())?, &view.report);
        let mut answer = Self {
            stale: report.stale,
            indexed_sessions: totals.sessions as usize,
            indexed_messages: totals.chat,
            warnings: report.warnings.clone(),
            ..Self::default()
        };
        answer.notes.extend(view.report.stale_note(&view.settings));
        if totals.sessions == 0 {
            let roots: Vec<_> = report.roots.iter().map(|root| root.to_string_lossy()).collect();
            answer.warnings.push(Warning::new(
                "no_transcripts",
                format!("no transcripts found; looked in {}", roots.join(", ")),
            ));
        }
        Ok(answer)
    }

    /// The note that says how many of its sessions match only in part, if any do.
    pub(super) fn partial_note(&self) -> Option<String> {
        let whose = match self.sessions.iter().filter(|matched| matched.how == Match::Partial).count() {
            0 => return None,
            all if all == self.sessions.len() => "these are".to_owned(),
            some => format!("{some} of these are"),
        };
        Some(format!("{whose} partial matches, which lack some of the words (--strict leaves them out)."))
    }

    /// Keeps some of its sessions, and its notes true.
    pub fn retain(&mut self, is_kept: impl FnMut(&Matched) -> bool) {
        let outdated = self.partial_note();
        self.sessions.retain(is_kept);
        if let Some(at) = self.notes.iter().position(|note| Some(note) == outdated.as_ref()) {
            self.notes.splice(at..=at, self.partial_note());
        }
    }
}

/// How a session came to be in an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Match {
    All,
    Partial,
    Corrected,
    #[cfg_attr(not(feature = "semantic"), expect(dead_code))]
    Semantic,
}

impl Match {
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Partial => "partial",
            Self::Corrected => "corrected",
            Self::Semantic => "semantic",
        }
    }
}

/// A session, and why it matched.
#[derive(Debug, Clone)]
pub(crate) struct Matched {
    pub session: Session,
    /// Whether no other agent has a session with its id.
    pub is_id_unique: bool,
    pub how: Match,
    pub score: f32,
    /// How many of its messages match.
    pub hit_count: usize,
    /// The best of them, best first.
    pub hits: Vec<Hit>,
    /// What else may answer the query, best first: what stands next to a match, and further matches.
    pub passages: Vec<(Place, Passage)>,
}

impl Matched {
    /// Its hits' passages, then the others.
    pub(super) fn all_passages(&mut self) -> impl Iterator<Item = (&Place, &mut Passage)> {
        let own = self.hits.iter_mut().filter_map(|hit| Some((&hit.place, hit.passage.as_mut()?)));
        own.chain(self.passages.iter_mut().map(|(place, passage)| (&*place, passage)))
    }
}

/// A matching message.
#[derive(Debug, Clone)]
pub(crate) struct Hit {
    pub place: Place,
    /// One line from around the match.
    pub text: String,
    /// The stretches of `text` that match, and those of them that its own Markdown leaves free.
    pub highlights: Vec<Range<usize>>,
    pub emphases: Vec<Range<usize>>,
    /// As for a passage, but whether or not another has the same text.
    pub worth: f32,
    /// Missing only if a budget left no room for it.
    pub passage: Option<Passage>,
    /// What put it right, if it is a failure.
    pub fix: Option<Fix>,
}

/// A part of a message that can be read alone.
#[derive(Debug, Clone)]
pub(crate) struct Passage {
    /// With `…` where it had to be cut inside a sentence, a command or a block of code.
    pub text: String,
    /// How likely it is to answer, against the others of its page. A repeat has none.
    pub worth: f32,
}
