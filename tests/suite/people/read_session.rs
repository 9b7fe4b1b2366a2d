//! `read-session` in a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{ID, column, machine_with, ring_buffer};
use crate::support::{Claude, Machine, Output, READ_SESSION, jsonl};

#[test]
fn the_default_and_pretty_are_the_scripts_and_need_no_index() {
    let long = "é".repeat(600);
    let (machine, file) = machine_with(&Claude::new(ID).user("hello").bash("ls", "a").assistant(&long));
    let expected = json!([{"role": "user", "text": "hello"}, {"role": "assistant", "text": long}]);
    assert_eq!(machine.read_session(&[&file]).ok(), format!("{expected:#}\n"));
    let pretty = |text: &str| format!("--- user ---\nhello\n\n--- assistant ---\n{text}\n\n");
    assert_eq!(machine.read_session(&[&file, "--pretty"]).ok(), pretty(&long[..1000]));
    assert_eq!(machine.read_session(&[&file, "--pretty", "--full"]).ok(), pretty(&long));
    machine.read_session(&[&file, "--info"]).ok();
    assert!(!machine.data().exists());
}

#[test]
fn flags_pick_messages() {
    let (machine, file) = machine_with(&ring_buffer());
    let cases: [(&[&str], Value); 7] = [
        (&["--in", "tool_call"], json!([3, 5, 7])),
        (&["--all", "--user-only"], json!([1])),
        (&["--all", "--assistant-only", "--tail", "2"], json!([7, 9])),
        (&["--all", "--limit", "2"], json!([1, 2])),
        (&["--around", "2", "--context", "2"], json!([1, 2, 3, 4])),
        (&["--around", "9", "--context", "0"], json!([9])),
        (&["--around", "5", "--context", "1", "--in", "chat"], json!([2, 5, 9])),
    ];
    for (args, expected) in cases {
        for name in [&file, ID] {
            assert_eq!(
                column(&machine.read_session(&[&[name], args].concat()).json(), "n"),
                expected,
                "{args:?}"
            );
        }
    }
    assert_eq!(machine.read_session(&[&file, "--all"]).json()[1]["tokens"]["output"], 20);
    assert!(machine.read_session(&[&file, "--around", "10"]).stderr.contains("there is no message 10"));
}

#[test]
fn around_keeps_to_its_budget_and_cuts_the_middle_last() {
    let session = (0..20).fold(Claude::new(ID), |session, _| session.assistant(&"many words ".repeat(9000)));
    let (machine, file) = machine_with(&session.user(&"kept ".repeat(2000)).assistant("short"));
    let output = machine.read_session(&[&file, "--around", "21"]).ok();
    let messages: Value = serde_json::from_str(&output).unwrap();
    assert!(output.len() < 23_000);
    assert_eq!(column(&messages, "n"), json!([16, 17, 18, 19, 20, 21, 22]));
    assert!(messages[0]["text"].as_str().unwrap().ends_with("more bytes]"));
    assert!(messages[5]["cut_bytes"].is_null() && messages[6]["text"] == "short");
    assert!(machine.read_session(&[&file, "--around", "21", "--full"]).ok().len() > 400_000);
}

#[test]
fn info_and_tools_count_what_happened() {
    let (machine, file) = machine_with(&ring_buffer());
    let info = machine.read_session(&[&file, "--info", "--json"]).json();
    assert_eq!(info["tools"], json!({"Bash": 1, "Edit": 2}));
    assert_eq!(info["files_changed"], json!(["/work/shop/ring.rs"]));
    assert_eq!((&info["duration_ms"], &info["cost_usd"]), (&json!(80_000), &json!(0.00165)));
    let calls = machine.read_session(&[&file, "--tools", "edit", "--json"]).json();
    assert_eq!(column(&calls, "outcome"), json!(["ok", "failed"]));
    assert_eq!(
        machine.read_session(&[&file, "--tools", "Bash"]).ok(),
        "#3    failed   10.0s  Bash: cargo test\n"
    );
    assert!(machine.read_session(&[&file, "--file", "ring.rs"]).ok().contains("(head + 1) % len"));
}

#[test]
fn secrets_are_masked_in_every_mode_but_raw() {
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let write = json!({"file_path": format!("/work/shop/{secret}"), "content": secret});
    let session =
        Claude::new(ID).user(&format!("use {secret} \x1b[31m")).tool("Write", write, &secret, false);
    let (machine, file) = machine_with(&session);
    let modes: [&[&str]; 7] = [
        &["--all"],
        &["--pretty"],
        &["--info"],
        &["--tools", "--json"],
        &["--format=html"],
        &["--format=markdown"],
        &["--around=1"],
    ];
    for mode in modes {
        let output = machine.read_session(&[&[&*file], mode].concat()).ok();
        assert!(
            output.contains("redacted") && !output.contains("a1B2c3") && !output.contains('\x1b'),
            "{output}"
        );
    }
    assert!(machine.read_session(&[&file, "--no-redact"]).ok().contains(&secret));
    machine.recall(&["--refresh"]).ok();
    assert_eq!(machine.read_session(&[&file, "--raw"]).ok(), session.text());
    std::fs::remove_file(&file).unwrap();
    assert_eq!(machine.read_session(&[&file, "--raw"]).ok(), session.text());
}

#[test]
fn bad_names_get_a_clear_message() {
    let (machine, _) = machine_with(&ring_buffer());
    Claude::new("0b7c-other").user("Another question").write(&machine);
    machine.write("notes.txt", "no transcript\n");
    for (name, message) in
        [("0b7c", "Another question"), ("ffff", "is no file"), ("notes.txt", "not a transcript")]
    {
        let output = machine.read_session(&[name]);
        assert!(output.code == 1 && output.stderr.contains(message), "{output:?}");
    }
    let notes = std::fs::File::open(machine.home().join("notes.txt")).unwrap();
    assert!(
        Output::of(machine.command(READ_SESSION, &["-"]).stdin(notes))
            .stderr
            .contains("stdin is not a transcript")
    );
}

#[test]
fn a_stream_is_shown_before_it_ends() {
    let machine = Machine::new();
    let mut command = machine.command(READ_SESSION, &["-", "--pretty"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let reply = json!({"type": "assistant", "session_id": "s", "message": {"role": "assistant", "content": [{"type": "text", "text": "Hello"}]}});
    let stream = jsonl(&[json!({"type": "system", "subtype": "init", "session_id": "s"}), reply]);
    child.stdin.as_mut().unwrap().write_all(stream.as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.by_ref().take(2).collect::<Vec<_>>(), ["--- assistant ---", "Hello"]);
    assert!(child.wait().unwrap().success());
}

#[test]
fn follow_prints_each_message_once_even_if_its_line_comes_in_halves() {
    let (machine, file) = machine_with(&ring_buffer());
    let added = jsonl(&ring_buffer().user("And now?").records[9..]);
    machine.append(&file, &added[..40]);
    let mut child = machine
        .command(READ_SESSION, &[ID, "--follow", "--tail", "1"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next();
    machine.append(&file, &added[40..]);
    let second = lines.next();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(first.unwrap(), r#"{"role":"assistant","text":"The buffer is fixed."}"#);
    assert_eq!(second.unwrap(), r#"{"role":"user","text":"And now?"}"#);
}
