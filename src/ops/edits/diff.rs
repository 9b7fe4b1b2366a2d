//! Differences between texts, as the hunks of a unified diff.

use itertools::Itertools;

use crate::calls::Change;
use crate::text::{self, Redactor};

/// Both sides are masked first: a secret of several lines would not be recognised in a diff.
pub(crate) fn between(old: &str, new: &str, context: usize, redactor: Redactor) -> String {
    let texts = [old, new].map(|text| redactor.clean(text));
    let [old, new] = texts.each_ref().map(|text| text.split_inclusive('\n').collect_vec());
    let hunks = text::hunks(&old, &new, context);
    hunks.iter().map(|hunk| format!("{}\n{}\n", hunk.heading, hunk.lines.join("\n"))).collect()
}

/// The diff of a change to a file whose content is not known. Its hunks have no line numbers.
pub(crate) fn of_change(change: &Change, context: usize, redactor: Redactor) -> Option<String> {
    let (old, new) = match change {
        Change::Write { content } => ("", content),
        Change::Replace { old, new, .. } => (old.as_str(), new),
        _ => return None,
    };
    let ended = |text: &str| {
        if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
    };
    let diff = between(&ended(old), &ended(new), context, redactor);
    Some(diff.lines().flat_map(|line| [if line.starts_with("@@") { "@@" } else { line }, "\n"]).collect())
}
