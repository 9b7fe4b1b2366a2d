//! A data folder that is read-only or full. Root ignores permissions, so these are real mounts.
#![cfg(target_os = "linux")]

use serde_json::json;

use super::{formats, long_session, saying, sorted};
use crate::support::{Claude, Machine, Output, RECALL, ids};

/// Runs `script` with mounts of its own, or gives nothing where the system allows none.
fn in_namespace(machine: &Machine, script: &str) -> Option<Output> {
    let run = |script| {
        let mut command = machine.command("unshare", &["--map-root-user", "--mount", "sh", "-c", script]);
        command
            .env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")
            .env("RECALL", RECALL)
            .env("DATA", machine.data());
        command
    };
    let is_allowed =
        run("mount --bind \"$HOME\" \"$HOME\"").output().is_ok_and(|output| output.status.success());
    is_allowed.then(|| Output::of(&mut run(script)))
}

/// Searches with the data folder on a read-only mount or, for a user who can mount none, closed.
fn read_only(machine: &Machine, args: &str) -> Output {
    let search = format!("\"$RECALL\" {args}");
    in_namespace(
        machine,
        &format!("mount --bind \"$DATA\" \"$DATA\" && mount -o remount,ro,bind \"$DATA\" && {search}"),
    )
    .unwrap_or_else(|| {
        let script = format!("chmod -R a-w \"$DATA\"; {search}; code=$?; chmod -R u+w \"$DATA\"; exit $code");
        Output::of(machine.command("sh", &["-c", &script]).env("RECALL", RECALL).env("DATA", machine.data()))
    })
}

#[test]
fn searches_are_fresh_with_a_read_only_data_folder() {
    let machine = saying(&[("grown", "hello"), ("rewritten", "narwhal"), ("same", "walrus")]);
    machine.recall(&["--refresh"]).ok();
    Claude::new("grown").user("hello").at("2026-03-10T11:00:00Z").user("walrus").write(&machine);
    Claude::new("new").at("2026-03-10T11:00:00Z").user("walrus").write(&machine);
    Claude::new("rewritten").at("2026-03-10T11:00:00Z").user("walrus").write(&machine);
    let answer = read_only(&machine, "walrus --json").json();
    assert_eq!(json!([answer["total"], answer["stale"], answer["warnings"]]), json!([4, false, []]));
    assert_eq!(read_only(&machine, "--refresh").code, 1);

    Claude::new("old").at("2026-03-01T11:00:00Z").user("walrus").write(&machine);
    assert_eq!(read_only(&machine, "walrus --json").json()["warnings"][0]["code"], "unarchived");
}

#[test]
fn with_no_index_and_nowhere_to_write_the_answer_is_marked_stale() {
    let machine = saying(&[("s1", "walrus")]);
    machine.write(machine.data().join("other"), "");
    let answer = read_only(&machine, "walrus --json").json();
    assert_eq!(json!([ids(&answer), answer["stale"]]), json!([["s1"], true]));
    assert!(read_only(&machine, "walrus").ok().lines().last().unwrap().starts_with("Note: stale"));
}

#[test]
fn an_archive_of_format_1_is_searched_where_it_cannot_be_migrated() {
    let machine = Machine::new();
    formats::install(&machine, 1);
    formats::add_unmarked(&machine);
    let answer = read_only(&machine, "'walrus OR orca OR narwhal' --json").json();
    assert_eq!(json!([sorted(ids(&answer)), answer["stale"]]), json!([["rewritten", "wide"], false]));
}

#[test]
fn on_a_full_disk_a_search_answers_and_nothing_is_lost() {
    let machine = saying(&[("archived", "narwhal")]);
    machine.write(machine.path("big.jsonl"), long_session("big", "walrus", 1500).text());
    let script = |fill: &str, free: &str| {
        format!(
            "mkdir -p \"$DATA\" && {fill} && \"$RECALL\" --refresh && mv \"$HOME/../big.jsonl\" .claude/projects/-work-shop/ \
             && rm .claude/projects/-work-shop/archived.jsonl && \"$RECALL\" walrus | grep -q round && ! \"$RECALL\" --refresh \
             && {free} && \"$RECALL\" --json 'walrus OR narwhal'"
        )
    };
    let output = in_namespace(
        &machine,
        &script("mount -t tmpfs -o size=300k none \"$DATA\"", "mount -o remount,size=50m \"$DATA\""),
    );
    let output = output.unwrap_or_else(|| {
        let script = script("trap '' XFSZ && ulimit -S -f 600", "ulimit -S -f unlimited");
        Output::of(machine.command("sh", &["-c", &script]).env("RECALL", RECALL).env("DATA", machine.data()))
    });
    assert!(output.stderr.contains("full"), "{output:?}");
    assert_eq!(output.json()["total"], 2);
}

#[test]
fn waiting_for_the_lock_says_for_whom() {
    use std::io::{BufRead, BufReader};

    let machine = saying(&[("s1", "walrus")]);
    let lock = std::fs::File::open(machine.write(machine.data().join("lock"), "4242")).unwrap();
    lock.lock().unwrap();
    let mut command = machine.command(RECALL, &["--refresh"]);
    let mut waiting = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let told = BufReader::new(waiting.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(told.starts_with("Waiting for recall (process 4242)"), "{told}");
    drop(lock);
    assert!(waiting.wait().unwrap().success());
}
