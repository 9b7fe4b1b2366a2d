//! A shell command as a check: what it tests, and whether it passed.
//!
//! The exit state alone says little. Agents pipe most checks into `head` or `grep`, which hides a
//! failure, and a `grep` that finds nothing looks like one.

use super::failure::{error_line, is_unfinished};
use super::shell::{self, Step};
use crate::model::{Exchange, Outcome, path};

/// Programs that only look, wait or move about. How they end says nothing about the work.
const LOOKUPS: &str = "cd pushd popd echo printf grep egrep rg ag find fd ls tree cat head tail sed awk wc sort \
                       nl cut diff which type pwd stat file test [ [[ true sleep export set source jq ps pgrep \
                       lsof for done fi }";
const GIT_LOOKUPS: [&str; 8] = ["status", "diff", "log", "show", "grep", "blame", "branch", "rev-parse"];
/// Programs that prepare for a check, and are no part of it.
const CHORES: [&str; 6] = ["mkdir", "cp", "mv", "rm", "touch", "chmod"];
/// How many of its last lines can overrule the good exit state of a command that hides nothing.
const LAST_LINES: usize = 3;

/// How a check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Passed,
    Failed,
    /// It was stopped, or what is left of its output does not tell.
    Unknown,
}

/// One run of a command that does more than look.
#[derive(Debug, Clone)]
pub(crate) struct Run {
    pub command: String,
    pub verdict: Verdict,
    /// The words of each program of substance: no `cd`, pipes or redirections.
    check: Vec<Vec<String>>,
    /// Where it ran, if that is known.
    folder: Option<String>,
}

impl Run {
    pub fn of(exchange: &Exchange<'_>) -> Option<Self> {
        let command = exchange.call.command().filter(|_| !exchange.request.hidden)?;
        let steps = shell::steps(&command);
        let mut work: Vec<&Step> = steps.iter().filter(|step| !step.piped && !is_lookup(step)).collect();
        if !work.iter().all(|step| is_chore(step)) {
            work.retain(|step| !is_chore(step));
        }
        let last = *work.last()?;
        let (before, after) = steps.split_at(steps.iter().rposition(|step| std::ptr::eq(step, last))? + 1);
        let moves = before.iter().filter(|step| step.program() == "cd").filter_map(|cd| cd.operands().next());
        let folder =
            moves.fold(exchange.call.working_folder(), |from, to| Some(path::resolve(from.as_deref(), to)));
        let folder = folder.filter(|folder| path::is_absolute(folder) && !folder.contains('$'));
        let verdict = exchange.result.map_or(Verdict::Unknown, |result| {
            verdict(after, &result.text, result.outcome == Some(Outcome::Failed))
        });
        Some(Self { check: work.into_iter().map(words).collect(), command, verdict, folder })
    }

    /// Whether this run tests all that `other` did, as `cargo test` does `cargo test pool`.
    pub fn covers(&self, other: &Self) -> bool {
        let is_narrowing = |rest: &[String]| rest.iter().all(|word| word == "--" || !word.starts_with('-'));
        // The same script in a sibling package is another check. One above or below may be the same.
        let is_near = self
            .folder
            .as_ref()
            .zip(other.folder.as_ref())
            .is_none_or(|(ours, theirs)| path::is_within(ours, theirs) || path::is_within(theirs, ours));
        is_near
            && other.check.iter().all(|theirs| {
                self.check.iter().any(|ours| theirs.strip_prefix(&ours[..]).is_some_and(is_narrowing))
            })
    }

    /// Whether this run shows that `failure` is over.
    pub fn settles(&self, failure: &Self) -> bool {
        self.verdict == Verdict::Passed && self.covers(failure)
    }
}

fn is_lookup(step: &Step) -> bool {
    match step.program() {
        "" => true,
        "git" => step.operands().take(2).any(|word| GIT_LOOKUPS.contains(&word)),
        program => LOOKUPS.split(' ').any(|lookup| lookup == program),
    }
}

fn is_chore(step: &Step) -> bool {
    CHORES.contains(&step.program()) || step.program() == "git" && step.operands().next() == Some("add")
}

/// A step's words, without those that change only how long it may take or how much it prints.
fn words(step: &Step) -> Vec<String> {
    let limit = if step.program() == "timeout" && step.words.len() > 2 { 2 } else { 0 };
    let is_volume = |word: &str| {
        matches!(word, "-q" | "--quiet" | "--silent" | "-v" | "-vv" | "--verbose" | "--nocapture")
    };
    step.words.iter().skip(limit).filter(|word| !is_volume(word)).cloned().collect()
}

/// `after` are the steps that follow the check. If there are any, the exit state is theirs.
fn verdict(after: &[Step], output: &str, is_marked_failed: bool) -> Verdict {
    let has_error = |text| error_line(text).is_some();
    let is_grep = |step: &Step| matches!(step.program(), "grep" | "egrep" | "rg");
    match after.last() {
        _ if is_unfinished(output) => Verdict::Unknown,
        None if is_marked_failed || output.trim_end().lines().rev().take(LAST_LINES).any(has_error) => {
            Verdict::Failed
        }
        None => Verdict::Passed,
        Some(_) if has_error(output) => Verdict::Failed,
        Some(last) if is_marked_failed && !is_grep(last) => Verdict::Failed,
        Some(last) if is_marked_failed && !last.piped => Verdict::Unknown,
        Some(_) => {
            let hides_errors = |step: &Step| match step.program() {
                _ if is_grep(step) => !seeks_errors(step),
                "head" => output.lines().count() >= line_limit(step),
                program => !matches!(program, "tail" | "tee" | "cat" | "sort"),
            };
            let is_hidden = after.iter().filter(|step| step.piped).any(hides_errors);
            if is_hidden { Verdict::Unknown } else { Verdict::Passed }
        }
    }
}

/// Whether a `grep` would let a report of failure through.
fn seeks_errors(grep: &Step) -> bool {
    let line = grep.words.join(" ").to_lowercase();
    let has = |flag: &str| grep.words.iter().any(|word| word == flag);
    !has("-c") && !has("-q") && has("-v") != ["error", "fail"].iter().any(|word| line.contains(word))
}

fn line_limit(head: &Step) -> usize {
    head.words.iter().find_map(|word| word.trim_start_matches(['-', 'n']).parse().ok()).unwrap_or(10)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::tests::call;
    use super::Verdict::{Failed, Passed, Unknown};
    use super::*;
    use crate::model::{Kind, Message};

    fn run(command: &str, output: &str, failed: bool) -> Option<Run> {
        let result =
            Message { outcome: Some(Outcome::failed_if(failed)), ..Message::new(Kind::ToolResult, output) };
        let (request, call) = (Message::new(Kind::ToolCall, ""), call("Bash", json!({"command": command})));
        Run::of(&Exchange { request: &request, call: &call, result: Some(&result) })
    }

    #[test]
    fn the_verdict_comes_from_exit_state_pipes_and_output() {
        let cases = [
            ("make", "", true, Some(Failed)),
            ("make", "Error: expected by the test\na\nb\nok", false, Some(Passed)),
            ("make 2>&1 | tail -5", "error: no", false, Some(Failed)),
            ("make || true", "error: no", false, Some(Failed)),
            ("make | grep error", "", true, Some(Passed)),
            ("make | grep pool.rs", "", true, Some(Unknown)),
            ("make | grep error | wc -l", "7", false, Some(Unknown)),
            ("make | head -2", "a\nb", false, Some(Unknown)),
            ("make | head -n 3", "a\nb", false, Some(Passed)),
            ("make", "Command aborted", true, Some(Unknown)),
            ("cd a && grep x b", "", true, None),
            ("cat log", "error: old", false, None),
        ];
        for (command, output, failed, expected) in cases {
            assert_eq!(run(command, output, failed).map(|run| run.verdict), expected, "{command}");
        }
    }

    #[test]
    fn a_check_is_the_same_whatever_surrounds_it() {
        let covers = |a, b| run(a, "", false).unwrap().covers(&run(b, "", false).unwrap());
        assert!(covers("cd x && timeout 60 cargo test -q 2>&1 | tail", "cargo test > log"));
        assert!(covers("cargo test", "cargo test pool"));
        assert!(!covers("cd api && make", "cd web && make"));
        assert!(!covers("cargo test pool", "cargo test"));
        assert!(!covers("cargo test", "cargo test --release"));
        assert!(!covers("cargo build", "cargo build && cargo test"));
    }
}
