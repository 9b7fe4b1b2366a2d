//! How much a passage looks like an answer, whatever words it has.

use super::reading::{Pick, Reading};
use super::role::Role;
use crate::calls;
use crate::model::Outcome;
use crate::query::Intent;
use crate::text::Seam;

/// What is left of the score of a passage that starts inside a paragraph, and inside code or a sentence.
/// Data that has to be cut between words at its end is no better.
const MID_PARAGRAPH: f32 = 0.96;
const MID_CODE: f32 = 0.9;
/// What a passage loses whose first match is at its very end, and so is cut off from what follows.
const LATE_MATCH: f32 = 0.04;
/// What an agent says in fewer bytes than this is often an announcement: "Let me check the logs."
const SUBSTANTIAL: f32 = 300.0;
const SLIGHT: f32 = 0.15;
/// What the first passage of a turn's last message gains: agents put the answer first.
const OPENING: f32 = 0.08;
/// What a passage gains that gives a reason, where one is wanted.
const EXPLAINS: f32 = 0.1;
const REASONS: [&str; 12] = [
    "because",
    "cause",
    "reason",
    "why",
    "due to",
    " since ",
    "issue is",
    "problem is",
    "issue was",
    "problem was",
    "so that",
    "which means",
];
/// What an output gains where it reports an error or, having none, where it ends.
const VERDICT: f32 = 0.06;
/// What is left for a call that failed.
const FAILED: f32 = 0.7;
/// What is left for a command that only looks, and for what it shows.
const LOOKUP: f32 = 0.8;
const LOOKED_UP: f32 = 0.85;
/// What is left for a part of a long command, which is mostly a script or a text that it is given.
const PART_OF_COMMAND: f32 = 0.8;

/// What is known of a message that bears on all its passages.
pub(super) struct Likeness {
    role: Role,
    length: usize,
    /// What is left of the score of any of them.
    share: f32,
    /// The places that a passage gains by holding, and how much.
    signs: Vec<usize>,
    gain: f32,
}

impl Likeness {
    pub fn of(Reading { lead, work, text, .. }: &Reading, intent: Intent) -> Self {
        let (role, text) = (lead.role, text.text.trim_end());
        let (signs, gain) = match role {
            Role::Output => {
                let error = calls::error_line(text).and_then(|line| text.find(line));
                (vec![error.unwrap_or(text.len().saturating_sub(1))], VERDICT)
            }
            Role::Remark | Role::Conclusion | Role::Thought
                if matches!(intent, Intent::Reason | Intent::Remedy) =>
            {
                let text = text.to_ascii_lowercase();
                (
                    REASONS.iter().flat_map(|sign| text.match_indices(sign)).map(|(at, _)| at).collect(),
                    EXPLAINS,
                )
            }
            _ => (Vec::new(), 0.0),
        };
        let share = match role {
            Role::Command | Role::Call if work.outcome == Some(Outcome::Failed) && !work.is_lookup => FAILED,
            Role::Command if work.is_lookup => LOOKUP,
            Role::Output if work.is_lookup => LOOKED_UP,
            _ => 1.0,
        };
        Self { role, length: text.len(), share, signs, gain }
    }

    /// What a passage's score is multiplied by.
    pub fn factor(&self, Pick { cut, first, .. }: &Pick) -> f32 {
        let (span, length) = (&cut.span, cut.span.len().max(1) as f32);
        let opening = match if cut.closes == Seam::Word { Seam::Word } else { cut.opens } {
            Seam::Word | Seam::Tied => MID_CODE,
            Seam::Sentence | Seam::Line => MID_PARAGRAPH,
            Seam::Paragraph | Seam::Section => 1.0,
        };
        let lateness = first.map_or(0.0, |first| (first - span.start) as f32 / length);
        let substance = 1.0 - SLIGHT * (1.0 - length / SUBSTANTIAL).max(0.0);
        let for_role = match self.role {
            Role::Conclusion if span.start == 0 => 1.0 + OPENING,
            Role::Conclusion | Role::Remark | Role::Thought | Role::Result => substance,
            Role::Command if span.len() < self.length => PART_OF_COMMAND,
            _ => 1.0,
        };
        let has_sign = self.signs.iter().any(|at| span.contains(at));
        self.share
            * opening
            * (1.0 - LATE_MATCH * lateness)
            * for_role
            * if has_sign { 1.0 + self.gain } else { 1.0 }
    }
}
