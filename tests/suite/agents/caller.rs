//! The session that asks is left out, and no other.

use serde_json::{Value, json};

use crate::support::{Claude, Client, Machine, ids, jsonl};

/// A session that began so many minutes into the hour before the present.
fn session(id: &str, minute: u8) -> Claude {
    Claude::new(id).at(&format!("2026-03-10T11:{minute}:00Z")).user("otter")
}

fn asking(session: Claude) -> Claude {
    session.reply(json!({"type": "tool_use", "id": "t", "name": "mcp__recall__search", "input": {}}))
}

fn found(client: &mut Client, meta: Value) -> Vec<String> {
    let call = json!({"name": "search", "arguments": {"query": "otter"}, "_meta": meta});
    let mut ids = ids(&client.request("tools/call", call)["structuredContent"]);
    ids.sort();
    ids
}

#[test]
fn codex_and_opencode_name_their_session_in_each_call_and_to_their_shells() {
    let mut machine = Machine::new();
    let item = json!({"type": "message", "role": "user", "content": "otter"});
    let rollout = [
        json!({"type": "session_meta", "payload": {"id": "a"}}),
        json!({"type": "response_item", "payload": item}),
    ];
    machine.write(".codex/sessions/rollout-a.jsonl", jsonl(&rollout));
    for (file, text) in
        [("session/p/b", r#"{"id": "b"}"#), ("message/b/m", r#"{"role": "user", "text": "otter"}"#)]
    {
        machine.write(format!(".local/share/opencode/storage/{file}.json"), text);
    }
    let mut client = Client::start(&machine);
    assert_eq!(found(&mut client, json!({"threadId": "a"})), ["b"]);
    assert_eq!(found(&mut client, json!({"ai.opencode/sessionID": "b"})), ["a"]);
    assert_eq!(found(&mut client, json!({})), ["a", "b"]);
    machine.set("OPENCODE_SESSION_ID", "b");
    assert_eq!(machine.ids(&["otter"]), ["a"]);
}

#[test]
fn a_session_that_is_not_named_is_known_by_its_unanswered_call() {
    let machine = Machine::new();
    asking(Claude::new("crashed").user("otter")).write(&machine);
    session("answered", 58).tool("mcp__recall__search", json!({}), "none", false).write(&machine);
    let mut client = Client::start(&machine);
    assert_eq!(found(&mut client, json!({})), ["answered", "crashed"]);
    asking(session("asking", 50)).write(&machine);
    assert_eq!(found(&mut client, json!({})), ["answered", "crashed"]);
    assert_eq!(machine.ids(&["otter"]).len(), 3, "a person sees all");
}

#[test]
fn a_call_from_just_before_midnight_is_still_recent() {
    let mut machine = Machine::new();
    machine.set("RECALL_NOW", "2026-03-11T00:10:00Z");
    session("earlier", 10).write(&machine);
    asking(Claude::new("asking").at("2026-03-10T23:50:00Z").user("otter")).write(&machine);
    assert_eq!(found(&mut Client::start(&machine), json!({})), ["earlier"]);
}

#[test]
fn geminis_shell_is_known_by_its_mark() {
    let mut machine = Machine::new();
    let call =
        json!({"name": "run_shell_command", "args": {"command": "recall otter"}, "status": "scheduled"});
    let reply = json!({"type": "gemini", "timestamp": "2026-03-10T11:59:00Z", "content": "otter", "toolCalls": [call]});
    machine.write(".gemini/tmp/shop/chats/a.jsonl", jsonl(&[reply]));
    assert_eq!(machine.ids(&["otter"]), ["a"]);
    machine.set("GEMINI_CLI", "1");
    assert!(machine.ids(&["otter"]).is_empty());
}

#[test]
fn claudes_server_follows_the_user_past_a_cleared_chat() {
    let mut machine = Machine::new();
    machine.set("CLAUDE_CODE_SESSION_ID", "first");
    session("first", 40).write(&machine);
    session("beside", 30).at("2026-03-10T11:41:00Z").assistant("busy").write(&machine);
    Claude::new("elsewhere").cwd("/work/blog").at("2026-03-10T11:45:00Z").user("otter").write(&machine);
    let mut client = Client::start(&machine);
    assert_eq!(found(&mut client, json!({})), ["beside", "elsewhere"]);
    session("second", 50).write(&machine);
    assert_eq!(found(&mut client, json!({})), ["beside", "elsewhere", "first"]);
}
