//! A home that moves, with its data folder.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::support::{Claude, Machine};

/// Gives the home another name, and returns that.
fn rename(machine: &mut Machine) -> PathBuf {
    machine.recall(&["--refresh"]).ok();
    let new = machine.path("other");
    fs::rename(machine.home(), &new).unwrap();
    fs::create_dir(machine.home()).unwrap();
    machine.set("HOME", &new);
    new
}

#[test]
fn every_agents_sessions_stay_single_and_lie_in_the_new_home() {
    let mut machine = Machine::with_fixtures();
    let listed = |machine: &Machine| machine.json(&["--limit", "100"])["sessions"].to_string();
    let (before, old) = (listed(&machine), machine.home());
    let streams = |machine: &Machine| -> i64 {
        let db = rusqlite::Connection::open(machine.data().join("archive.db")).unwrap();
        db.query_row("SELECT count(*) FROM streams", [], |row| row.get(0)).unwrap()
    };
    let count = streams(&machine);
    let new = rename(&mut machine);
    assert_eq!(listed(&machine), before.replace(old.to_str().unwrap(), new.to_str().unwrap()));
    assert_eq!(streams(&machine), count);
}

#[test]
fn on_a_laptop_with_only_the_archive_sessions_are_restored_and_forgotten() {
    let mut machine = Machine::new();
    ["s1", "s2"].iter().for_each(|id| drop(Claude::new(id).user(&format!("walrus {id}x")).write(&machine)));
    let new = rename(&mut machine);
    fs::remove_dir_all(new.join(".claude")).unwrap();
    let file = new.join(".claude/projects/-work-shop/s1.jsonl");
    assert_eq!(machine.json(&["--restore", "s1"])["restored"], json!([file]));
    machine.recall(&["--forget", "s2"]).ok();
    assert!(machine.ids(&["walrus"]) == ["s1"] && !machine.stores("s2x"));
}

#[test]
fn a_copied_home_resumes_in_its_own_folders_while_the_old_one_is_still_there() {
    let mut machine = Machine::new();
    let session = Claude::new("s1").cwd(machine.home().join("shop")).user("walrus");
    machine.write("shop/README", "");
    session.write(&machine);
    let new = rename(&mut machine);
    let inside = session.write(&machine).strip_prefix(machine.home()).unwrap().to_owned();
    let found = &machine.json(&["walrus"])["sessions"][0];
    assert_eq!(json!([found["file"], found["resume"]["cwd"]]), json!([new.join(inside), new.join("shop")]));
}

#[test]
fn a_configured_root_that_is_away_has_not_moved() {
    let machine = Machine::new();
    let (root, text) = (machine.path("disk/.claude"), Claude::new("s1").user("walrus").text());
    let file = machine.write(root.join("projects/p/s1.jsonl"), text);
    machine.configure(&format!("[roots]\nclaude = [{root:?}]"));
    machine.recall(&["--refresh"]).ok();
    fs::remove_dir_all(machine.path("disk")).unwrap();
    assert_eq!(machine.json(&["walrus"])["sessions"][0]["file"], json!(file));
}
