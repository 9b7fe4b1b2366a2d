//! What a search gives back. Every text in it is safe to show.

use std::ops::Range;

use crate::error::Warning;
use crate::model::{Fix, Kind, Session, Time};
use crate::view::View;

/// One page of sessions.
#[derive(Debug, Clone, Default)]
pub(crate) struct Answer {
    pub sessions: Vec<Matched>,
    /// How many sessions match, on all pages.
    pub total: usize,
    /// The query as it was searched. It is empty for a listing.
    pub query: String,
    pub stale: bool,
    pub indexed_sessions: usize,
    pub indexed_messages: u64,
    pub warnings: Vec<Warning>,
    /// Fallbacks, corrections and staleness, as sentences.
    pub notes: Vec<String>,
}

impl Answer {
    /// An answer with no sessions, and all that there is to say about the history itself.
    pub fn empty(view: &View) -> Self {
        let ((indexed_sessions, indexed_messages), report) = (view.size(), &view.report);
        let mut answer = Self {
            stale: report.stale,
            indexed_sessions,
            indexed_messages,
            warnings: report.warnings.clone(),
            ..Self::default()
        };
        if report.stale {
            let folder = view.settings.data_dir.display();
            answer.notes.push(format!(
                "stale: {folder} cannot be written, so only the newest transcripts were read."
            ));
        }
        if indexed_sessions == 0 {
            let roots: Vec<_> = report.roots.iter().map(|root| root.to_string_lossy()).collect();
            answer.warnings.push(Warning::new(
                "no_transcripts",
                format!("no transcripts found; looked in {}", roots.join(", ")),
            ));
        }
        answer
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
    /// What the view that gave this answer calls the session.
    pub key: u32,
    pub how: Match,
    pub score: f32,
    /// How many of its messages match.
    pub hit_count: usize,
    /// The best of them, best first.
    pub hits: Vec<Hit>,
}

/// A matching message.
#[derive(Debug, Clone)]
pub(crate) struct Hit {
    /// The transcript that holds it, in a form that `read-session` accepts.
    pub file: String,
    /// That transcript's position in the catalog of the view that gave this answer.
    pub entry: u32,
    pub n: u32,
    pub kind: Kind,
    /// The tool that was called or that answered; for a summary, the field.
    pub tool: Option<String>,
    pub time: Option<Time>,
    /// Whether it is on a branch of the conversation that was rewound.
    pub abandoned: bool,
    /// One line from around the match.
    pub text: String,
    /// The stretches of `text` that match.
    pub highlights: Vec<Range<usize>>,
    /// What put it right, if it is a failure.
    pub fix: Option<Fix>,
}
