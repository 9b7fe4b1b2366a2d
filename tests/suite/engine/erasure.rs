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

/// A machine on which a session was archived, then excluded, and then grew.
fn excluded_later() -> (Machine, std::path::PathBuf) {
    let (machine, session) = (Machine::new(), Claude::new("nda").cwd("/work/nda").user("walrus"));
    session.write(&machine);
    machine.recall(&["--refresh"]).ok();
    machine.configure("exclude = ['/work/nda']");
    let file = session.user("narwhal").write(&machine);
    assert!(machine.ids(&["walrus"]).is_empty() && !machine.stores("narwhal"));
    (machine, file)
}

#[test]
fn an_excluded_session_can_be_forgotten() {
    let (machine, _) = excluded_later();
    machine.recall(&["--forget", "nda"]).ok();
    machine.configure("");
    assert!(machine.ids(&["walrus"]).is_empty() && !machine.stores("walrus"));
}

#[test]
fn lifting_an_exclusion_brings_back_a_session_that_was_deleted_meanwhile() {
    let (machine, file) = excluded_later();
    std::fs::remove_file(file).unwrap();
    assert!(machine.ids(&["walrus"]).is_empty());
    machine.configure("");
    assert_eq!(machine.ids(&["walrus"]), ["nda"]);
}

#[test]
fn old_versions_go_wherever_in_a_long_file_the_edit_was() {
    let machine = Machine::new();
    let session = super::long_session("s1", "walrus", 900);
    let file = session.write(&machine);
    machine.recall(&["--refresh"]).ok();
    let edited = session.user("It goes on.").text().replace("round450\"", "XXXXXXXX\"");
    assert!(edited.len() > 1 << 20 && machine.stores("round450"));
    std::fs::write(file, edited).unwrap();
    machine.recall(&["--forget", "s1", "--old-versions"]).ok();
    assert!(!machine.stores("round450") && machine.ids(&["round451"]) == ["s1"]);
}

#[test]
fn old_versions_names_what_no_edit_can_reach() {
    let machine = Machine::new();
    let file = Claude::new("s1").user("walrus").write(&machine);
    machine.recall(&["--refresh"]).ok();
    assert_eq!(machine.json(&["--forget", "s1", "--old-versions"])["kept"], serde_json::json!([]));
    std::fs::remove_file(&file).unwrap();
    let told = machine.recall(&["--forget", "s1", "--old-versions"]).ok();
    assert!(told.contains(&format!("No edit reaches {}", file.display())), "{told}");
}

#[test]
fn a_session_whose_file_holds_the_title_is_named() {
    let (machine, titled) = (Machine::new(), Claude::new("titled").user("buy them"));
    titled.write(&machine);
    let title =
        serde_json::json!({"type": "summary", "summary": "Walrus", "leafUuid": titled.records[0]["uuid"]});
    Claude::new("holder").line(title).user("other work").write(&machine);
    assert_eq!(machine.json(&["--forget", "titled"])["forks"], serde_json::json!(["holder"]));
    assert!(machine.ids(&["walrus"]).is_empty());
}

#[cfg(unix)]
#[test]
fn a_forget_that_a_reader_held_up_is_finished_by_a_later_run() {
    let machine = super::saying(&[("s1", "walrus"), ("s2", "narwhal")]);
    machine.recall(&["--refresh"]).ok();
    let open = || rusqlite::Connection::open(machine.data().join("archive.db")).unwrap();
    let (reader, watcher) = (open(), open());
    reader.execute_batch("BEGIN").unwrap();
    assert!(reader.prepare("SELECT 1 FROM streams").unwrap().exists([]).unwrap());
    let mut forget = machine.command(crate::support::RECALL, &["--forget", "s1"]).spawn().unwrap();
    let is_unfinished =
        || watcher.prepare("SELECT 1 FROM erasures WHERE NOT is_finished").unwrap().exists([]).unwrap();
    while !is_unfinished() {
        assert!(forget.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    forget.kill().and_then(|()| forget.wait()).unwrap();
    assert!(machine.ids(&["walrus"]).is_empty() && is_unfinished());
    reader.execute_batch("COMMIT").unwrap();
    assert!(machine.ids(&["narwhal"]) == ["s2"] && !is_unfinished() && !machine.stores("walrus"));
}
