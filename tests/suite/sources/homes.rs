//! Other accounts and machines, and files that lie in no home at all.

use std::fs;

use serde_json::json;

use super::{messages, only};
use crate::support::{Claude, Machine};

#[test]
fn a_second_account_is_resumed_with_its_variable() {
    let machine = Machine::new();
    machine.write("second/projects/p/a.jsonl", Claude::new("a").user("otter").text());
    machine.configure("[roots]\nclaude = [\"~/second\"]");
    assert_eq!(
        only(&machine, &[])["resume"]["env"],
        json!({"CLAUDE_CONFIG_DIR": machine.home().join("second")})
    );
}

#[test]
fn another_home_is_named_shows_copies_once_and_may_be_unmounted() {
    let (machine, shared) = (Machine::new(), Claude::new("a").user("otter"));
    shared.write(&machine);
    machine.write("laptop/.claude/projects/p/a.jsonl", shared.text());
    machine.write("laptop/.claude/projects/p/b.jsonl", Claude::new("b").user("heron").text());
    machine.configure("[homes]\nlaptop = \"~/laptop\"");
    assert_eq!(only(&machine, &["otter"])["hit_count"], 1);
    assert_eq!(only(&machine, &["heron", "--machine", "laptop"])["machine"], "laptop");
    fs::remove_dir_all(machine.home().join("laptop")).unwrap();
    assert_eq!(only(&machine, &["heron"])["deleted"], false);
}

#[test]
fn each_example_is_told_by_its_content_and_reads_the_same_from_the_archive() {
    let machine = Machine::with_fixtures();
    for agent in ["claude", "codex", "pi", "gemini", "copilot", "cursor", "aider"] {
        let session = machine.json(&["--source", agent])["sessions"][0].clone();
        let (file, expected) =
            (session["file"].as_str().unwrap().split('#').next().unwrap(), messages(&machine, &session));
        let moved = machine.path("unnamed");
        fs::rename(file, &moved).unwrap();
        assert!(expected[0].starts_with("user: "), "{agent}");
        assert_eq!(messages(&machine, &json!({"file": moved})), expected, "{agent}");
        assert_eq!(messages(&machine, &session), expected, "{agent}");
    }
}
