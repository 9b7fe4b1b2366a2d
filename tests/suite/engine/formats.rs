//! Archives that earlier releases wrote. Their files in `fixtures/archives` must never change.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Claude, Machine};

/// Written from `fixtures/home` as `/home/dev`, with three more sessions: `rewritten`, whose first
/// version said "walrus"; `deleted`; and `forgotten`.
#[test]
fn format_1_opens_whole() {
    let machine = Machine::new();
    let archive = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/archives/format-1.db");
    machine.write(machine.data().join("archive.db"), fs::read(archive).unwrap());
    Claude::new("forgotten").user("narwhal").write(&machine);

    let listed = machine.json(&["--limit", "100"]);
    assert_eq!(json!([listed["index"], listed["warnings"]]), json!([{"sessions": 16, "messages": 39}, []]));
    let sessions = listed["sessions"].as_array().unwrap();
    let read = |session: &serde_json::Value| {
        machine.read_session(&[session["id"].as_str().unwrap(), "--all"]).json()
    };
    assert_eq!(sessions.iter().map(|session| read(session).as_array().unwrap().len()).sum::<usize>(), 123);
    assert_eq!(
        sessions.iter().filter_map(|session| session["tokens"]["output"].as_u64()).sum::<u64>(),
        10_184
    );

    assert_eq!(machine.ids(&["walrus"]), ["rewritten"]);
    assert_eq!(machine.json(&["--session", "deleted"])["sessions"][0]["deleted"], true);
    assert!(machine.ids(&["narwhal"]).is_empty());
    assert_eq!(machine.recall(&["--doctor"]).code, 0);
}
