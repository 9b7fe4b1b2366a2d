//! Where a message stands, and what it is.

use crate::error::{Error, Result};
use crate::model::{Kind, Outcome, Time};
use crate::view::View;

/// A message of an answer.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Place {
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
    /// For a call or a result, whether the call worked, if the transcript tells.
    pub outcome: Option<Outcome>,
}

impl Place {
    /// That of message `n` of the entry at position `at` of the catalog.
    pub(super) fn of(view: &View, at: u32, n: u32, outcome: Option<Outcome>) -> Result<Self> {
        let (entry, index) = (&view.catalog().entries[at as usize], view.index());
        let (doc, detail) =
            index.doc(entry, n).ok_or_else(|| Error::damaged_index("a hit has no document"))?;
        Ok(Self {
            file: entry.stream.name(),
            entry: at,
            n,
            kind: doc.kind(),
            tool: index.tool(entry, n).map(|tool| view.settings.redactor.clean(tool).into_owned()),
            time: detail.time(),
            abandoned: entry.facts.is_abandoned(n),
            outcome,
        })
    }
}
