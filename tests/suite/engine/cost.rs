//! What is stored follows the content, however its agent writes it.

use serde_json::{Value, json};

use crate::support::{Claude, Machine};

/// How many streams there are with bytes.
fn versions(machine: &Machine) -> i64 {
    let db = rusqlite::Connection::open(machine.data().join("archive.db")).unwrap();
    db.query_row("SELECT count(*) FROM streams WHERE length > 0", [], |row| row.get(0)).unwrap()
}

fn gemini(messages: &[Value]) -> String {
    format!(
        "{:#}",
        json!({"sessionId": "s1", "projectHash": "0", "lastUpdated": messages.len(), "messages": messages})
    )
}

#[test]
fn a_file_that_is_caught_half_written_leaves_no_copies() {
    let (machine, mut messages, mut lines) = (Machine::new(), Vec::new(), Claude::new("s2"));
    for turn in 0..5 {
        messages.push(json!({"id": turn.to_string(), "type": "user", "content": format!("walrus {turn}")}));
        lines = lines.user(&format!("walrus {turn}")).assistant("Yes.");
        for share in [3, 1] {
            for (file, text) in [
                (".gemini/tmp/x/chats/session-1.json", gemini(&messages)),
                (".claude/projects/p/s2.jsonl", lines.text()),
            ] {
                machine.write(file, &text[..text.len() / share]);
            }
            machine.recall(&["--refresh"]).ok();
        }
        assert_eq!(versions(&machine), 2, "turn {turn}");
    }
    assert_eq!(machine.ids(&["walrus"]).len(), 2);
}

#[test]
fn a_half_written_file_is_kept_only_if_it_has_text_that_no_later_one_does() {
    let machine = Machine::new();
    let mut messages = Vec::new();
    for (turn, torn, kept) in [(0, "said", 1), (1, "said", 1), (2, "walrus", 2)] {
        let said = |text: &str| json!({"id": turn.to_string(), "type": "user", "content": text});
        let half = gemini(&[&messages[..], &[said(torn), said("cut")]].concat());
        messages.push(said("said"));
        for text in [&half[..half.rfind("\"type").unwrap()], &gemini(&messages)] {
            machine.write(".gemini/tmp/x/chats/session-1.json", text);
            machine.recall(&["--refresh"]).ok();
        }
        assert_eq!(versions(&machine), kept, "turn {turn}");
    }
    assert!(machine.stores("walrus"));
}

#[test]
fn calls_that_are_filled_in_side_by_side_leave_no_copies() {
    let machine = Machine::new();
    machine.write(".local/share/opencode/opencode.db", "");
    let db = rusqlite::Connection::open(machine.home().join(".local/share/opencode/opencode.db")).unwrap();
    db.execute_batch(
        r#"CREATE TABLE session (id TEXT PRIMARY KEY, directory, title, version, time_created, time_updated);
           CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
           CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
           INSERT INTO session VALUES ('s1', '/work', 'Work', '1', 1, 1);
           INSERT INTO message VALUES ('m1', 's1', 1, 1, '{"role": "assistant"}')"#,
    )
    .unwrap();
    let done = json!({"status": "completed", "input": {"filePath": "/a.py"}, "output": "walrus"});
    let begun =
        [json!({"status": "running", "input": done["input"]}), json!({"status": "pending", "input": {}})];
    for (time, states) in (1..).zip([begun, [done.clone(), done]]) {
        for (id, state) in ["p1", "p2"].into_iter().zip(states) {
            let part = json!({"type": "tool", "callID": id, "tool": "read", "state": state}).to_string();
            db.execute("REPLACE INTO part VALUES (?, 'm1', 's1', 1, ?, ?)", (id, time, part)).unwrap();
        }
        machine.recall(&["--refresh"]).ok();
    }
    assert_eq!((versions(&machine), machine.ids(&["walrus"]).len()), (1, 1));
}

#[test]
fn a_huge_array_in_a_call_is_kept_as_text_and_can_be_searched() {
    let machine = Machine::new();
    let points: Vec<_> = (0..40_000).map(|x| json!({"x": x})).chain([json!({"name": "a\nwalrus"})]).collect();
    Claude::new("s1")
        .tool("plot", json!({"title": "narwhal", "points": points}), "done", false)
        .write(&machine);
    assert_eq!(machine.ids(&["narwhal walrus 39999", "--strict"]), ["s1"]);
}

#[test]
fn a_chat_that_loses_a_message_at_each_rewrite_costs_only_that_message() {
    let (machine, mut messages) = (Machine::new(), Vec::new());
    let mut text = String::new();
    for turn in 0..20 {
        messages.push(json!({"id": turn.to_string(), "type": "user", "content": "Go on. ".repeat(300)}));
        let result = json!([{"functionResponse": {"response": {"output": format!("draft{turn}x")}}}]);
        let call = json!({"id": "c", "name": "run_shell_command", "args": {"command": format!("make try{turn}x")}, "result": result});
        let tokens = json!({"input": 1, "output": 10});
        let draft = json!({"id": format!("d{turn}"), "type": "gemini", "content": "", "toolCalls": [call], "tokens": tokens});
        text = gemini(&[&messages[..], &[draft]].concat());
        machine.write(".gemini/tmp/x/chats/session-1.json", &text);
        machine.recall(&["--refresh"]).ok();
    }
    let db = rusqlite::Connection::open(machine.data().join("archive.db")).unwrap();
    let stored: u32 = db.query_row("SELECT sum(length) FROM streams", [], |row| row.get(0)).unwrap();
    assert!((stored as usize) < 2 * text.len(), "{stored} bytes for {}", text.len());

    let answer = machine.json(&["draft*", "--hits", "99"]);
    let found = &answer["sessions"][0];
    assert_eq!(json!([answer["total"], found["hit_count"], found["tokens"]["output"]]), json!([1, 20, 200]));
    let call = &machine.json(&["try7x", "--tool", "run_shell_command"])["sessions"][0]["hits"][0];
    assert!(machine.read_session(&[call["file"].as_str().unwrap(), "--all"]).ok().contains("draft7x"));
    assert_eq!(machine.recall(&["--doctor"]).code, 0);
    machine.recall(&["--forget", "s1", "--old-versions"]).ok();
    assert!(!machine.stores("draft7x") && machine.ids(&["draft19x"]) == ["s1"]);
}
