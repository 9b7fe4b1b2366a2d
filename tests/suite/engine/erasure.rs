//! `--forget`, and projects that are excluded.

use serde_json::json;

use super::saying;
use crate::support::{Claude, Machine};

#[test]
fn a_forgotten_session_is_in_no_file_and_stays_away() {
    let machine = saying(&[("other", "keepsake")]);
    let session =
        Claude::new("secret-1").user("walrusword").line(json!({"type": "ai-title", "aiTitle": "titleword"}));
    session.write(&machine);
    machine.write(".claude/projects/-work-shop/secret-1/tool-results/a.txt", "spillword");
    machine.write(
        ".claude/projects/-work-shop/secret-1/subagents/agent-a.jsonl",
        Claude::new("secret-1").assistant("agentword").text(),
    );
    machine.recall(&["--refresh"]).ok();
    let session = session.user("tailword");
    session.write(&machine);
    let words = ["walrusword", "titleword", "spillword", "agentword", "tailword"];
    assert_eq!(machine.ids(&[&words.join(" ")]), ["secret-1"]);
    assert!(words.iter().all(|word| machine.stores(word)));

    assert_eq!(machine.recall(&["--forget", "secret"]).code, 2);
    machine.recall(&["--forget", "secret", "--yes"]).ok();
    assert!(!words.iter().any(|word| machine.stores(word)));
    session.user("laterword").write(&machine);
    for args in [&[][..], &["--reindex"]] {
        assert_eq!(machine.ids(args), ["other"]);
    }
    assert!(!words.iter().chain(&["laterword"]).any(|word| machine.stores(word)));
    assert_eq!(machine.recall(&["--doctor"]).code, 0);
}

#[test]
fn a_fork_that_holds_a_copy_is_named() {
    let machine = Machine::new();
    let original = Claude::new("original").user("walrusword");
    original.write(&machine);
    original.fork("fork").user("more").write(&machine);
    assert_eq!(machine.json(&["--forget", "original"])["forks"], json!(["fork"]));
    assert_eq!(machine.ids(&["walrusword"]), ["fork"]);
}

#[test]
fn old_versions_can_be_dropped_after_a_secret_is_edited_out() {
    let machine = saying(&[("s1", "keepsake walrusword")]);
    machine.recall(&["--refresh"]).ok();
    Claude::new("s1").user("keepsake").write(&machine);
    assert_eq!(machine.json(&["--forget", "s1", "--old-versions"])["transcripts"], 1);
    assert!(!machine.stores("walrusword"));
    assert_eq!(machine.ids(&["keepsake"]), ["s1"]);
}

#[test]
fn an_excluded_project_is_never_stored_until_it_is_let_in() {
    let machine = saying(&[("open", "keepsake")]);
    machine.configure("exclude = ['/work/private']");
    Claude::new("closed").cwd("/work/private/src").user("walrusword").write(&machine);
    machine.write(".claude/projects/-work-shop/closed/tool-results/a.txt", "spillword");
    let wanderer = Claude::new("wanderer").user("hello");
    wanderer.write(&machine);
    machine.recall(&["--refresh"]).ok();
    wanderer.cwd("/work/private").user("laterword").write(&machine);
    machine.write(".claude/projects/-work-shop/closed/tool-results/b.txt", "secondword");
    assert_eq!(machine.ids(&[]), ["open"]);
    assert!(!["walrusword", "spillword", "laterword", "secondword"].iter().any(|word| machine.stores(word)));

    machine.configure("");
    assert_eq!(machine.ids(&["walrusword spillword"]), ["closed"]);
    assert_eq!(machine.ids(&["hello laterword"]), ["wanderer"]);
}
