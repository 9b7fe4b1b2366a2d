//! What is stored follows the content, however its agent writes it.

use serde_json::{Value, json};

use crate::support::{Claude, Machine};

/// How many streams there are with bytes.
fn versions(machine: &Machine) -> i64 {
    let db = rusqlite::Connection::open(machine.data().join("archive.db")).unwrap();
    db.query_row("SELECT count(*) FROM streams WHERE length > 0", [], |row| row.get(0)).unwrap()
}

fn gemini(messages: &[Value]) -> String {
    json!({"sessionId": "s1", "projectHash": "0", "lastUpdated": messages.len(), "messages": messages})
        .to_string()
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
