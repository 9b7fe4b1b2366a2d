//! Long transcripts that can only be parsed whole. Each of their messages can yet be read alone.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Client, Machine, jsonl};

const ERROR: &str = "error[E0502]: cannot borrow `pool` as mutable";
/// Enough on either side of what is sought that the file is over a megabyte.
const TURNS: usize = 300;

fn filler(turn: usize) -> String {
    format!("Step {turn} is done. ").repeat(120)
}

fn gemini(is_document: bool) -> (Machine, PathBuf) {
    let said = |id: String, kind: &str, text: &str| json!({"id": id, "timestamp": "2026-03-04T10:00:00Z", "type": kind, "content": text});
    let call = |id: &str, name: &str, args: Value, output: &str| {
        let mut reply = said(id.to_owned(), "gemini", "");
        reply["tokens"] = json!({"input": 100, "output": 10});
        reply["toolCalls"] = json!([{"id": id, "name": name, "args": args, "result": [{"functionResponse": {"response": {"output": output}}}]}]);
        reply
    };
    let turns = |from| {
        (from..from + TURNS).flat_map(|it| {
            [said(format!("u{it}"), "user", "go on"), said(format!("g{it}"), "gemini", &filler(it))]
        })
    };
    let work = [
        call("a", "run_shell_command", json!({"command": "cargo test"}), &format!("{ERROR}\nExit Code: 101")),
        call(
            "b",
            "replace",
            json!({"file_path": "/work/shop/pool.rs", "old_string": "&pool", "new_string": "pool.clone()"}),
            "done",
        ),
        call(
            "c",
            "run_shell_command",
            json!({"command": "cargo test"}),
            "test result: ok. 3 passed; 0 failed",
        ),
    ];
    let messages: Vec<Value> = turns(0).chain(work).chain(turns(TURNS)).collect();
    let (machine, mut head) = (Machine::new(), json!({"sessionId": "long", "projectHash": "0"}));
    let file = if is_document {
        head["messages"] = messages.into();
        machine.write(".gemini/tmp/shop/chats/session-1.json", format!("{head:#}"))
    } else {
        machine.write(".gemini/tmp/shop/chats/session-1.jsonl", jsonl(&[head]) + &jsonl(&messages))
    };
    (machine, file)
}

fn aider() -> Machine {
    let turns = |from| {
        (from..from + TURNS).map(|it| format!("\n#### go on  \n\n{}\n", filler(it))).collect::<String>()
    };
    let work = format!("\n#### {ERROR}  \n\nIt needs a clone.\n\n> Applied edit to pool.rs  \n");
    let machine = Machine::new();
    machine.write(
        ".aider.chat.history.md",
        format!("# aider chat started at 2026-03-04 10:00:00\n{}{work}{}", turns(0), turns(TURNS)),
    );
    machine
}

fn hit(machine: &Machine) -> Value {
    machine.json(&["E0502"])["sessions"][0]["hits"][0].clone()
}

/// What `--around` gives with an index must be what it gives from the file alone.
fn reads_around(machine: &Machine) {
    let hit = hit(machine);
    let (file, n) = (hit["file"].as_str().unwrap(), hit["n"].to_string());
    let around = |more: &[&str]| machine.read_session(&[&[file, "--around", &n], more].concat()).ok();
    let forms = || [around(&[]), around(&["--all", "--context", "5"]), around(&["--pretty"])];
    let stored = forms();
    assert!(stored.iter().all(|text| text.contains("E0502")));
    let read = Client::start(machine).call("read", json!({"file": file, "around": hit["n"], "context": 1}));
    let n = hit["n"].as_u64().unwrap();
    assert!(read["messages"][1]["text"].as_str().unwrap().contains(ERROR), "{read}");
    assert_eq!(
        (&read["next"]["from"], read["last"].as_u64().unwrap() > 4 * TURNS as u64),
        (&json!(n + 2), true)
    );
    fs::remove_dir_all(machine.data()).unwrap();
    assert_eq!(forms(), stored);
}

#[test]
fn a_failure_deep_in_a_long_gemini_chat_has_its_passage_its_fix_and_its_neighbours() {
    for is_document in [false, true] {
        let (machine, _) = gemini(is_document);
        let hit = hit(&machine);
        assert!(hit["passage"].as_str().unwrap().starts_with(ERROR), "{hit}");
        assert_eq!(json!([hit["outcome"], hit["fix"]["passed"]]), json!(["failed", "cargo test"]));
        assert_eq!(hit["fix"]["steps"][0]["diff"], "- &pool\n+ pool.clone()");
        reads_around(&machine);
    }
}

#[test]
fn one_that_has_grown_is_found_in_full_by_later_searches() {
    let (machine, file) = gemini(false);
    let before = hit(&machine);
    machine.append(file, jsonl(&[json!({"id": "last", "type": "user", "content": "walrus"})]));
    for _ in 0..2 {
        assert_eq!((machine.ids(&["walrus"]), &hit(&machine)), (vec!["long".to_owned()], &before));
    }
}

#[test]
fn a_failure_deep_in_a_long_aider_chat_has_them_too() {
    let machine = aider();
    let hit = hit(&machine);
    assert_eq!(json!([hit["passage"], hit["fix"]["steps"][0]["target"]]), json!([ERROR, "pool.rs"]));
    reads_around(&machine);
}

#[test]
fn a_hit_in_one_needs_none_of_its_archived_bytes() {
    let (machine, file) = gemini(false);
    let before = hit(&machine);
    let db = rusqlite::Connection::open(machine.data().join("archive.db")).unwrap();
    db.execute("UPDATE chunks SET checksum = 0", []).unwrap();
    let answer = machine.json(&["E0502"]);
    assert_eq!((&answer["sessions"][0]["hits"][0], &answer["warnings"]), (&before, &json!([])));
    assert!(file.exists() && machine.recall(&["--doctor"]).code == 1);
}
