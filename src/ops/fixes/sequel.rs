//! The calls between a failure and its end.

use crate::calls::{Run, Verdict, shell};
use crate::model::{Exchange, Fix, Kind, Transcript};
use crate::ops::edits::{action, diff, relative};
use crate::text::{Redactor, one_line};

/// A fix is shown inside a search result, so it is a glimpse. `read-session` has the rest.
const STEPS: usize = 5;
const DIFF_LINES: usize = 12;
const LINE_LENGTH: usize = 120;

/// What followed a failed command or a pasted error.
pub(super) struct Sequel<'a> {
    failure: Option<Run>,
    calls: Vec<Exchange<'a>>,
    /// The run that showed the failure to be over.
    pass: Option<Run>,
    end: u32,
    /// Whether reading on would add nothing.
    pub is_complete: bool,
}

impl<'a> Sequel<'a> {
    /// What followed message `n`, if that is a prompt or the result of a check that failed.
    pub fn of(stretch: &'a Transcript, n: u32) -> Option<Self> {
        let mut calls = stretch.exchanges();
        let mut messages = stretch.messages.iter().filter(|message| message.n >= n && !message.abandoned);
        let failure = match messages.next().filter(|message| message.n == n)?.kind {
            Kind::User => None,
            _ => {
                let own = calls.iter().find(|call| call.result.is_some_and(|result| result.n == n))?;
                Some(Run::of(own).filter(|run| run.verdict == Verdict::Failed)?)
            }
        };
        calls.retain(|call| call.request.n > n && !call.request.abandoned);
        let pass = failure.as_ref().and_then(|failure| {
            calls
                .iter()
                .find_map(|call| Some((call.request.n, Run::of(call).filter(|run| run.settles(failure))?)))
        });
        let prompt = messages.find(|message| message.kind == Kind::User).map(|prompt| prompt.n - 1);
        let end = pass.as_ref().map(|(n, _)| *n).or(prompt).unwrap_or(stretch.messages.last()?.n);
        calls.retain(|call| call.request.n <= end);
        let is_complete = pass.is_some() || failure.is_none() && prompt.is_some();
        Some(Self { failure, calls, pass: pass.map(|(_, run)| run), end, is_complete })
    }

    /// The fix, unless nothing was changed and nothing passed.
    pub fn fix(&self, redactor: Redactor) -> Option<Fix> {
        let line = |text: &str| one_line(&redactor.clean(text), LINE_LENGTH);
        let command = |text: &str| one_line(&shell::gist(&redactor.clean(text)), LINE_LENGTH);
        let passed = self.pass.as_ref().map(|run| command(&run.command));
        let mut fix = Fix { passed, end: self.end, steps: Vec::new(), omitted: 0 };
        let mut room = DIFF_LINES;
        for exchange in &self.calls {
            let (n, edits) = (exchange.request.n, exchange.applied_edits(false));
            for edit in &edits {
                let is_shown = room > 0 && fix.steps.len() < STEPS;
                let changes = is_shown.then(|| diff::of_change(&edit.change, 0, redactor)).flatten();
                let file = relative(&edit.path, exchange.call.folder.as_deref());
                fix.add(n, action(&edit.change), line(file), changes.map(|diff| glimpse(&diff, &mut room)));
            }
            if edits.is_empty() && self.may_have_helped(exchange) {
                fix.add(n, "run", command(&exchange.call.command().unwrap_or_default()), None);
            }
        }
        fix.omitted = fix.steps.len().saturating_sub(STEPS);
        fix.steps.truncate(STEPS);
        (fix.passed.is_some() || !fix.steps.is_empty()).then_some(fix)
    }

    /// Whether a command changed files or, like `npm install`, did something other than the check.
    fn may_have_helped(&self, exchange: &Exchange<'_>) -> bool {
        let is_other = |run: &Run| self.failure.as_ref().is_none_or(|it| !run.covers(it) && !it.covers(run));
        match Run::of(exchange) {
            Some(run) if !is_other(&run) && exchange.request.n == self.end => false,
            Some(run) if is_other(&run) && run.verdict == Verdict::Passed => true,
            _ => {
                !exchange.shell_changes().is_empty()
                    || exchange.call.command().is_some_and(|command| shell::sweeps(&command))
            }
        }
    }
}

/// The first lines that a diff removes and adds, in at most half of all the `room`, to leave some.
/// What was added is the fix, so it gets the larger share.
fn glimpse(diff: &str, room: &mut usize) -> String {
    let side = |sign| -> Vec<&str> {
        diff.lines()
            .filter_map(|line| line.strip_prefix(sign))
            .filter(|line| !line.trim().is_empty())
            .collect()
    };
    let (removed, added, share) = (side('-'), side('+'), (*room).min(DIFF_LINES / 2));
    let added_count = added.len().min(share - removed.len().min(share / 3));
    let removed_count = removed.len().min(share - added_count);
    *room -= removed_count + added_count;
    let mut lines = Vec::new();
    for (sign, side, count) in [('-', removed, removed_count), ('+', added, added_count)] {
        lines.extend(side[..count].iter().map(|line| format!("{sign} {}", one_line(line, LINE_LENGTH))));
        lines.extend((count < side.len()).then(|| format!("{sign} …")));
    }
    lines.join("\n")
}
