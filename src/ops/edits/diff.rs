//! Differences between texts, as the hunks of a unified diff.

use std::time::Duration;

use similar::TextDiff;

use crate::calls::Change;
use crate::text::Redactor;

/// After this long, a longer diff than the shortest will do.
const PATIENCE: Duration = Duration::from_millis(100);

/// Both sides are masked first: a secret of several lines would not be recognised in a diff.
pub(crate) fn between(old: &str, new: &str, context: usize, redactor: Redactor) -> String {
    let (old, new) = (redactor.clean(old), redactor.clean(new));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&*old, &*new);
    diff.unified_diff().context_radius(context).missing_newline_hint(false).to_string()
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
