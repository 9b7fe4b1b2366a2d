//! What git's own output says about commits and branches.

/// A commit, as git reports it on making it: `[main 1a2b3c4] Subject`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Commit<'a> {
    pub branch: Option<&'a str>,
    pub hash: &'a str,
    pub subject: &'a str,
}

/// Whether a command runs git, so that its output can be trusted to be git's.
pub(crate) fn runs_git(command: &str) -> bool {
    command.contains("git") && super::shell::steps(command).iter().any(|step| step.program() == "git")
}

/// The commits that the output of a git command reports as made.
pub(crate) fn commits(output: &str) -> impl Iterator<Item = Commit<'_>> {
    output.lines().filter_map(commit)
}

fn commit(line: &str) -> Option<Commit<'_>> {
    let (head, subject) = line.trim_start().strip_prefix('[')?.split_once("] ")?;
    let (place, hash) = head.rsplit_once(' ')?;
    let branch = place.split(' ').next().filter(|_| !place.starts_with("detached HEAD"));
    let is_hash = (7..=64).contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some(Commit { branch, hash, subject: subject.trim() })
}

/// The branch that the output of a git command last says the work is on.
pub(crate) fn branch(output: &str) -> Option<&str> {
    const LEADS: [&str; 4] =
        ["On branch ", "Switched to branch '", "Switched to a new branch '", "Already on '"];
    output.lines().rev().find_map(|line| {
        let stated = LEADS.iter().find_map(|lead| line.strip_prefix(lead));
        let name = stated.map(|name| name.trim().trim_end_matches('\'')).or_else(|| commit(line)?.branch)?;
        (!name.is_empty() && !name.contains(' ')).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commits_and_branches_are_read_from_output() {
        let output = "[INFO 12] hook\n[main (root-commit) 1a2b3c4] First\n[detached HEAD abcdef0] Second\n";
        let found: Vec<_> =
            commits(output).map(|commit| (commit.branch, commit.hash, commit.subject)).collect();
        assert_eq!(found, [(Some("main"), "1a2b3c4", "First"), (None, "abcdef0", "Second")]);
        assert_eq!(branch(output), Some("main"));
        assert_eq!(branch("On branch a\nSwitched to a new branch 'fix/b'"), Some("fix/b"));
    }
}
