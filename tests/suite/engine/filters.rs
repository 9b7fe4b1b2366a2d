//! Which sessions and messages count.

use std::fs;

use serde_json::json;

use super::sorted;
use crate::support::{Claude, Machine};

#[test]
fn a_project_is_a_path_by_whole_components_or_a_name() {
    let machine = Machine::new();
    for (id, folder) in [("shop", "work/shop"), ("deep", "work/shop/src"), ("api", "work/shop-api")] {
        Claude::new(id).cwd(machine.home().join(folder)).user("hello").write(&machine);
    }
    for typed in ["work/shop", "./work/shop/", "~/work/shop", "work/x/../shop"] {
        assert_eq!(sorted(machine.ids(&["--project", typed])), ["deep", "shop"], "{typed}");
    }
    assert_eq!(machine.ids(&["-p", "Shop-API"]), ["api"]);
    assert_eq!(machine.ids(&["-p", "."]).len(), 3);
}

#[test]
fn a_worktree_belongs_to_its_repository_even_once_deleted() {
    let machine = Machine::new();
    let (repository, worktree) = (machine.path("shop"), machine.path("shop-fix"));
    fs::create_dir_all(repository.join(".git/worktrees/fix")).unwrap();
    machine.write(worktree.join(".git"), format!("gitdir: {}/.git/worktrees/fix\n", repository.display()));
    Claude::new("s1").cwd(&worktree).user("hello").write(&machine);
    machine.recall(&["--refresh"]).ok();
    fs::remove_dir_all(&worktree).unwrap();
    let session = &machine.json(&["--reindex", "--project", repository.to_str().unwrap()])["sessions"][0];
    assert_eq!((&session["project"], &session["resume"]["cwd"]), (&json!(repository), &json!(worktree)));
}

#[test]
fn time_is_that_of_the_matching_message() {
    let machine = Machine::new();
    Claude::new("s1")
        .at("2026-02-01T10:00:00Z")
        .user("old word")
        .at("2026-03-10T09:00:00Z")
        .user("new word")
        .write(&machine);
    assert_eq!(machine.ids(&["--days", "1"]), ["s1"]);
    assert_eq!(machine.ids(&["new", "--days", "1"]), ["s1"]);
    assert!(machine.ids(&["old", "--days", "1"]).is_empty());
    assert_eq!(machine.ids(&["old", "--until", "last month"]), ["s1"]);
    assert!(machine.ids(&["--since", "2026-02-02", "--until", "yesterday"]).is_empty());
}

#[test]
fn kinds_and_sessions_narrow_a_search() {
    let machine = Machine::new();
    Claude::new("said").user("a walrus").write(&machine);
    Claude::new("printed").user("go").bash("ls", "walrus.txt").write(&machine);
    assert_eq!(machine.ids(&["walrus", "--in", "chat"]), ["said"]);
    assert_eq!(machine.ids(&["walrus", "--in", "thinking,tool_result"]), ["printed"]);
    assert_eq!(machine.ids(&["walrus", "--session", "pri"]), ["printed"]);
    assert_eq!(machine.ids(&["walrus", "--source", "claude-code", "--source", "pi"]).len(), 2);
    assert!(machine.ids(&["walrus", "--source", "pi"]).is_empty());
}

#[test]
fn files_tools_commits_and_branches_come_from_the_calls() {
    let machine = Machine::new();
    let edit = json!({"file_path": "/work/shop/src/db/pool.rs", "old_string": "a", "new_string": "b"});
    Claude::new("edited").user("go").tool("Edit", edit, "done", false).write(&machine);
    Claude::new("shelled").user("go").bash("cd src && sed -i s/a/b/ db/pool.rs", "").write(&machine);
    Claude::new("talked")
        .user("see src/db/pool.rs and 1a2b3c4")
        .bash("git log", "1a2b3c4 Fix")
        .bash("cat spool.rs", "")
        .write(&machine);
    let committed = Claude::new("committed").user("go").bash("git commit -m Fix", "[fix/pool 1a2b3c4] Fix");
    committed.line(json!({"type": "system", "gitBranch": "fix/pool"})).write(&machine);

    for typed in ["pool.rs", "db/pool.rs", "/work/shop/src/db/pool.rs", "/work/shop/src"] {
        assert_eq!(sorted(machine.ids(&["--file", typed])), ["edited", "shelled"], "{typed}");
    }
    assert_eq!(machine.ids(&["--tool", "edit"]), ["edited"]);
    for typed in ["1a2b", "1A2B3C4d5e6f"] {
        assert_eq!(machine.ids(&["--commit", typed]), ["committed"]);
    }
    assert_eq!(machine.ids(&["-b", "fix/pool"]), ["committed"]);
}

#[test]
fn recall_does_not_find_itself_or_its_caller() {
    let mut machine = Machine::new();
    Claude::new("asker").user("look it up").bash("recall walrus | head", "> the **walrus**").write(&machine);
    Claude::new("caller").user("what about the narwhal").write(&machine);
    assert!(machine.ids(&["walrus"]).is_empty() && machine.ids(&["--exact", "**"]).is_empty());
    machine.set("CLAUDE_CODE_SESSION_ID", "caller");
    assert!(machine.ids(&["narwhal"]).is_empty());
    assert_eq!(machine.ids(&["narwhal", "--session", "caller"]), ["caller"]);
}
