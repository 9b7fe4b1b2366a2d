//! Files that grow, change, move and vanish.

use std::fs::{self, File};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant, SystemTime};

use serde_json::json;

use super::{long_session, saying};
use crate::support::{Claude, Machine, Output, RECALL, ids};

#[test]
fn a_half_written_line_is_found_once_it_is_whole() {
    let machine = Machine::new();
    let session = Claude::new("s1").user("first");
    let (file, grown) = (session.write(&machine), session.clone().user("second walrus").text());
    let (half, rest) = grown[session.text().len()..].split_at(60);
    machine.append(&file, half);
    assert_eq!(machine.json(&["walrus"])["warnings"], json!([]));
    machine.append(&file, rest.trim_end());
    assert_eq!(machine.json(&["walrus"])["sessions"][0]["hits"][0]["n"], 2);
    machine.append(&file, "\n");
    assert_eq!(machine.json(&[])["index"]["messages"], 2);
}

#[test]
fn a_rewrite_of_the_same_size_and_mtime_is_noticed_and_loses_nothing() {
    let machine = Machine::new();
    let file = Claude::new("s1").user("keep this").user("walrus").write(&machine);
    let set_mtime = || {
        File::options()
            .append(true)
            .open(&file)
            .unwrap()
            .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30))
            .unwrap()
    };
    set_mtime();
    machine.recall(&["--refresh"]).ok();
    Claude::new("s1").user("keep this").user("beluga").write(&machine);
    set_mtime();
    assert_eq!(machine.ids(&["beluga"]), ["s1"]);
    assert_eq!(machine.json(&["keep"])["sessions"][0]["hit_count"], 1);
    let old =
        machine.json(&["walrus", "--reindex"])["sessions"][0]["hits"][0]["file"].as_str().unwrap().to_owned();
    assert_eq!(old, format!("{}@1", file.display()));
    assert_eq!(machine.read_session(&[&old]).json()[1]["text"], "walrus");
}

#[test]
fn what_a_truncation_cuts_off_is_still_found() {
    let machine = Machine::new();
    let file = Claude::new("s1").user("first").user("walrus").write(&machine);
    machine.recall(&["--refresh"]).ok();
    for shorter in [Claude::new("s1").user("first").text(), String::new()] {
        machine.write(&file, shorter);
        assert_eq!(machine.ids(&["walrus first"]), ["s1"]);
        assert_eq!(machine.json(&[])["index"]["messages"], 2);
    }
}

#[test]
fn a_moved_file_is_the_same_session() {
    let machine = Machine::new();
    let (file, moved) = (
        Claude::new("s1").user("walrus").write(&machine),
        machine.write(".claude/projects/other/s1.jsonl", ""),
    );
    fs::remove_file(&moved).unwrap();
    machine.recall(&["--refresh"]).ok();
    fs::rename(file, &moved).unwrap();
    let answer = machine.json(&["walrus"]);
    let session = &answer["sessions"][0];
    assert_eq!(
        json!([answer["total"], session["file"], session["deleted"], session["hit_count"]]),
        json!([1, moved, false, 1])
    );
}

#[test]
fn a_deleted_session_is_found_and_read_from_the_archive() {
    let machine = Machine::new();
    let session = Claude::new("s1").user("first");
    let file = session.write(&machine);
    machine.recall(&["--refresh"]).ok();
    session.user("walrus").write(&machine);
    assert_eq!(machine.ids(&["walrus"]), ["s1"]);
    fs::remove_dir_all(machine.home().join(".claude")).unwrap();
    for args in [&["walrus"][..], &["walrus", "--reindex"]] {
        assert_eq!(machine.json(args)["sessions"][0]["deleted"], true);
    }
    for name in [file.to_str().unwrap(), "s1"] {
        assert_eq!(machine.read_session(&[name]).json()[1], json!({"role": "user", "text": "walrus"}));
    }
}

#[test]
fn refresh_prints_nothing() {
    let output = saying(&[("s1", "hello")]).recall(&["--refresh"]);
    assert_eq!((output.code, &*output.stdout, &*output.stderr), (0, "", ""));
}

#[test]
fn sixteen_callers_at_once_each_see_what_was_written_before_they_started() {
    let machine = Machine::new();
    (0..8).for_each(|at| drop(long_session(&format!("old{at}"), "filler", 20).write(&machine)));
    let mut live = Claude::new("live").user("start");
    let file = live.write(&machine);
    for round in ["cold", "warm", "warmer"] {
        let start = |caller| {
            let (word, written) = (format!("{round}{caller}x"), live.text().len());
            live = live.clone().user(&format!("{word} {}", "padding ".repeat(900)));
            machine.append(&file, &live.text()[written..]);
            machine
                .command(RECALL, &[&word, "--json", "--strict"])
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap()
        };
        for caller in (0..16).map(start).collect::<Vec<Child>>() {
            let output = caller.wait_with_output().unwrap();
            assert!(output.status.success(), "{output:?}");
            let answer = serde_json::from_slice(&output.stdout).unwrap();
            assert_eq!(
                json!([ids(&answer), answer["stale"], answer["sessions"][0]["hit_count"]]),
                json!([["live"], false, 1])
            );
        }
    }
    assert_eq!(machine.recall(&["--doctor"]).code, 0);
}

#[test]
fn a_caller_does_not_wait_for_the_lock_to_see_a_small_append() {
    let machine = saying(&[("s1", "hello")]);
    machine.recall(&["--refresh"]).ok();
    let lock = File::open(machine.data().join("lock")).unwrap();
    lock.lock().unwrap();
    Claude::new("s1").user("hello").user("walrus").write(&machine);
    Claude::new("s2").user("walrus").write(&machine);
    assert_eq!(machine.ids(&["walrus"]).len(), 2);
}

#[test]
fn watch_archives_what_appears_in_new_folders() {
    struct Running(Child);
    impl Drop for Running {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }
    let machine = Machine::new();
    let _watch = Running(machine.command(RECALL, &["--watch"]).spawn().unwrap());
    // The doctor looks without refreshing, so only the watch can have made it content.
    let is_archived = |count: usize| {
        let report = serde_json::from_str::<serde_json::Value>(
            &Output::of(&mut machine.command(RECALL, &["--doctor", "--json"])).stdout,
        );
        report.is_ok_and(|report| report["sources"]["claude"]["files"]["indexed"] == count)
    };
    for count in 1..=2 {
        machine.write(
            format!(".claude/projects/p{count}/s{count}.jsonl"),
            Claude::new(&format!("s{count}")).user("hello").text(),
        );
        let started = Instant::now();
        while !is_archived(count) {
            assert!(started.elapsed() < Duration::from_secs(60), "file {count} was never archived");
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
