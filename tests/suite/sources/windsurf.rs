use serde_json::json;

use super::{messages, only};
use crate::support::{Machine, jsonl};

#[test]
fn steps_become_chat_calls_and_results() {
    let machine = Machine::new();
    let steps = [
        ("user_input", json!({"user_response": "go"})),
        ("view_file", json!({"path": "file:///work/my%20shop/a.rs", "content": "fn a"})),
        ("run_command", json!({"command": "make", "cwd": "/work/my shop", "output": "built"})),
    ];
    machine.write(
        ".windsurf/transcripts/a.jsonl",
        jsonl(&steps.map(|(kind, body)| json!({"type": kind, "status": "done", kind: body}))),
    );
    let session = only(&machine, &["--file", "/work/my shop/a.rs"]);
    assert_eq!([&session["id"], &session["source"], &session["project"]], ["a", "windsurf", "/work/my shop"]);
    let expected = [
        "user: go",
        "tool_call: /work/my shop/a.rs",
        "tool_result: fn a",
        "tool_call: make\n/work/my shop",
        "tool_result: built",
    ];
    assert_eq!(messages(&machine, &session), expected);
}
