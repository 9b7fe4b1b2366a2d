//! `--doctor` and `--restore`.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::saying;
use crate::support::{Claude, Machine};

fn report(machine: &Machine, args: &[&str]) -> (i32, Value) {
    let output = machine.recall(&[&["--doctor", "--json"], args].concat());
    (output.code, serde_json::from_str(&output.stdout).unwrap())
}

#[test]
fn every_file_is_accounted_for() {
    let machine = Machine::new();
    Claude::new("s1").user("hello").line(json!({"type": "hologram"})).write(&machine);
    Claude::new("nowhere").cwd("").user("hello").write(&machine);
    Claude::new("empty").write(&machine);
    machine.write(
        ".claude/projects/-work-shop/s1/subagents/agent-a.jsonl",
        Claude::new("s1").assistant("found it").text(),
    );
    machine.write(".claude/projects/-work-shop/memory/MEMORY.md", "notes");
    let gone = Claude::new("gone").user("goodbye").write(&machine);
    machine.recall(&["--refresh"]).ok();
    fs::remove_file(gone).unwrap();

    let (code, report) = report(&machine, &[]);
    let files = json!({"indexed": 2, "subagent": 1, "archived_only": 1, "empty": 1, "ignored": 1});
    assert_eq!(
        report["sources"]["claude"],
        json!({"sessions": 3, "files": files, "damaged_lines": 0, "unknown_types": {"hologram": 1}})
    );
    assert_eq!(
        json!([code, report["without_project"], report["disk"]["projects"][0]["project"]]),
        json!([0, ["nowhere"], "/work/shop"])
    );
}

#[test]
fn what_the_archive_lacks_is_a_problem_that_fix_repairs() {
    let machine = saying(&[("edited", "hello"), ("grown", "hello")]);
    machine.recall(&["--refresh"]).ok();
    Claude::new("grown").user("hello").user("more").write(&machine);
    assert_eq!(report(&machine, &[]).0, 0);
    Claude::new("edited").user("jello").write(&machine);
    Claude::new("missed").user("hello").write(&machine);
    let (code, before) = report(&machine, &[]);
    assert_eq!((code, before["problems"].as_array().unwrap().len()), (1, 2));
    let (code, after) = report(&machine, &["--fix"]);
    assert_eq!((code, &after["fixed"]), (0, &before["problems"]));
}

#[test]
fn agents_that_delete_their_history_are_pointed_out() {
    let machine = Machine::with_fixtures();
    let deleting = || {
        report(&machine, &["--fix"]).1["notices"]
            .to_string()
            .matches("deletes its transcripts after 30")
            .count()
    };
    assert_eq!(deleting(), 2);
    machine.write(".claude/settings.json", r#"{"cleanupPeriodDays": 99999}"#);
    machine.write(".gemini/settings.json", r#"{"general": {"sessionRetention": {"enabled": false}}}"#);
    assert_eq!(deleting(), 0);
}

#[test]
fn an_unreadable_file_is_named_with_the_reason() {
    let machine = saying(&[("s1", "hello")]);
    machine.write(".codex/sessions/rollout-broken.jsonl.zst", "this is no zstd");
    assert_eq!(machine.json(&["hello"])["warnings"][0]["code"], "unreadable");
    assert_eq!(machine.json(&["hello"])["warnings"], json!([]));
    let output = machine.recall(&["--doctor", "--fix"]);
    assert!(
        output.code == 1 && output.stdout.contains("rollout-broken.jsonl.zst: Unknown frame"),
        "{output:?}"
    );
}

#[test]
fn restore_is_exact_brings_side_files_and_never_overwrites() {
    let machine = Machine::new();
    let bytes = format!("\u{feff}{}junk\r\n{{\"half", Claude::new("s1").user("hello").text());
    let file = machine.write(".claude/projects/-work-shop/s1.jsonl", &bytes);
    let spill = machine.write(".claude/projects/-work-shop/s1/tool-results/a.txt", b"raw \xff output");
    let subagent = machine.write(
        ".claude/projects/-work-shop/s1/subagents/agent-a.jsonl",
        Claude::new("s1").assistant("found").text(),
    );
    fs::File::options()
        .append(true)
        .open(&file)
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
        .unwrap();
    machine.recall(&["--refresh"]).ok();
    fs::remove_dir_all(machine.home().join(".claude")).unwrap();
    machine.recall(&["--refresh"]).ok();
    machine.write(&subagent, "{}\n");

    assert_eq!(machine.json(&["--restore", "s1"])["restored"], json!([file, spill]));
    let read = |file| fs::read(file).unwrap();
    assert_eq!([read(&file), read(&spill), read(&subagent)], [bytes.as_bytes(), b"raw \xff output", b"{}\n"]);
    assert!(
        file.metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH + Duration::from_secs(3 << 29)
    );
    assert_eq!(machine.json(&[])["sessions"][0]["deleted"], false);
    assert!(machine.recall(&["--restore", "s1"]).ok().starts_with("Nothing to restore"));
}
