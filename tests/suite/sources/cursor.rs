use rusqlite::Connection;
use serde_json::{Value, json};

use super::{DECOY, database, messages, only};
use crate::support::{Machine, jsonl};

const USER: &str = ".config/Cursor/User";

fn editor(machine: &Machine, folder: &str) -> Connection {
    let schema = "CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB);
        CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);";
    database(machine, format!("{USER}/{folder}/state.vscdb"), schema)
}

fn put(db: &Connection, table: &str, key: &str, value: Value) {
    db.execute(&format!("INSERT INTO {table} VALUES (?, ?)"), (key, value.to_string().into_bytes())).unwrap();
}

fn transcript(machine: &Machine, name: &str, prompt: &str) {
    let read = json!({"type": "tool_use", "name": "Read", "input": {"path": "/work/my.shop/src/a.rs"}});
    let lines = [
        json!({"role": "user", "message": {"content": [{"type": "text", "text": format!("<rules/><user_query>\n{prompt}\n</user_query>")}]}}),
        json!({"role": "assistant", "message": {"content": [{"type": "text", "text": "[REDACTED]"}, read]}}),
    ];
    machine.write(format!(".cursor/projects/work-my-shop/agent-transcripts/{name}.jsonl"), jsonl(&lines));
}

#[test]
fn the_editors_chats_are_in_order_with_their_workspace_and_beat_a_transcript() {
    let machine = Machine::new();
    let (global, workspace) = (editor(&machine, "globalStorage"), editor(&machine, "workspaceStorage/w"));
    machine.write(
        format!("{USER}/workspaceStorage/w/workspace.json"),
        r#"{"folder": "file:///work/my%20shop"}"#,
    );
    let old = json!({"composerId": "old", "conversation": [{"type": 1, "text": "heron"}]});
    put(
        &workspace,
        "ItemTable",
        "composer.composerData",
        json!({"allComposers": [{"composerId": "a"}, old]}),
    );
    put(&global, "ItemTable", "cursorAuth/accessToken", json!(DECOY));
    let order = json!([{"bubbleId": "z"}, {"bubbleId": "b"}]);
    put(
        &global,
        "cursorDiskKV",
        "composerData:a",
        json!({"fullConversationHeadersOnly": order, "blobEncryptionKey": DECOY}),
    );
    put(&global, "cursorDiskKV", "bubbleId:a:z", json!({"type": 1, "text": "otter"}));
    transcript(&machine, "a/a", "otter lesser");
    assert_eq!(only(&machine, &["heron"])["project"], "/work/my shop");

    let tool = json!({"name": "run", "status": "completed", "params": r#"{"command": "make"}"#, "result": r#"{"output": "built"}"#});
    put(&global, "cursorDiskKV", "bubbleId:a:b", json!({"type": 2, "toolFormerData": tool}));
    let session = only(&machine, &["built", "--project", "/work/my shop"]);
    assert_eq!(messages(&machine, &session), ["user: otter", "tool_call: make", "tool_result: built"]);
    assert!(machine.ids(&["lesser"]).is_empty());
    assert!(!machine.stores(DECOY));
}

#[test]
fn the_clis_store_is_read_in_the_order_of_its_root() {
    let machine = Machine::new();
    let db = database(
        &machine,
        ".cursor/chats/h/a/store.db",
        "CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value);",
    );
    let meta = json!({"agentId": "a", "latestRootBlobId": "root", "blobEncryptionKey": DECOY});
    db.execute("INSERT INTO meta VALUES ('0', hex(?))", [meta.to_string()]).unwrap();
    db.execute("INSERT INTO blobs VALUES ('root', x'0a01030a01020a0101')", []).unwrap();
    put(&db, "blobs", "01", json!({"role": "assistant", "content": "yes"}));
    put(&db, "blobs", "02", json!({"role": "user", "content": "<user_query>otter</user_query>"}));
    put(
        &db,
        "blobs",
        "03",
        json!({"role": "user", "content": "<user_info>\nWorkspace Path: /work/shop\n</user_info>"}),
    );
    let session = only(&machine, &["otter"]);
    assert_eq!(messages(&machine, &session), ["user: otter", "assistant: yes"]);
    assert_eq!(session["resume"], json!({"cwd": "/work/shop", "argv": ["cursor-agent", "--resume", "a"]}));
    assert!(!machine.stores(DECOY));
}

#[test]
fn a_transcript_finds_its_project_in_its_calls_and_has_its_subagents() {
    let machine = Machine::new();
    transcript(&machine, "a/a", "otter");
    transcript(&machine, "a/subagents/b", "heron");
    let session = only(&machine, &["heron"]);
    assert_eq!([&session["id"], &session["project"]], ["a", "/work/my.shop"]);
    assert_eq!(messages(&machine, &session), ["user: otter", "tool_call: /work/my.shop/src/a.rs"]);
}
