//! Damage to recall's own files.

use std::fs;
use std::path::PathBuf;

use super::long_session;
use crate::support::{Machine, files_under};

/// A machine on which only the archive has the sessions.
fn archived_only() -> Machine {
    let machine = Machine::new();
    (0..6).for_each(|at| drop(long_session(&format!("s{at}"), "walrus", 40 + at).write(&machine)));
    machine.recall(&["--refresh"]).ok();
    fs::remove_dir_all(machine.home().join(".claude")).unwrap();
    machine.recall(&["--refresh"]).ok();
    rusqlite::Connection::open(archive(&machine))
        .unwrap()
        .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        .unwrap();
    machine
}

fn archive(machine: &Machine) -> PathBuf {
    machine.data().join("archive.db")
}

fn index_files(machine: &Machine) -> Vec<PathBuf> {
    files_under(&machine.data()).into_iter().filter(|file| file.parent() != Some(&machine.data())).collect()
}

type Harm = fn(&mut Vec<u8>);

fn overwrite_middle(bytes: &mut Vec<u8>) {
    let middle = bytes.len() * 2 / 3;
    bytes.splice(middle..middle + 64, [0x55; 64]);
}

#[test]
fn a_damaged_or_missing_index_rebuilds_itself() {
    let machine = archived_only();
    let harms: [Harm; 3] = [Vec::clear, |bytes| bytes.truncate(bytes.len() / 2), overwrite_middle];
    let kinds = ["json", "catalog", "term", "idx", "pos", "fast", "store", "words"];
    for (harm, kind) in harms.into_iter().flat_map(|harm| kinds.map(|kind| (harm, kind))) {
        let file = index_files(&machine).into_iter().find(|file| file.extension().unwrap() == kind).unwrap();
        let mut bytes = fs::read(&file).unwrap();
        harm(&mut bytes);
        fs::write(&file, bytes).unwrap();
        assert_eq!(machine.recall(&["--doctor"]).code, 1, "{kind}");
        assert_eq!(machine.ids(&["walrus"]).len(), 6, "{kind}");
    }
    index_files(&machine).iter().for_each(|file| fs::remove_file(file).unwrap());
    assert_eq!(machine.ids(&["walrus"]).len(), 6);
    assert_eq!(machine.recall(&["--doctor"]).code, 0);
}

#[test]
fn a_damaged_archive_is_set_aside_and_what_can_be_read_is_kept() {
    let harms: [(Harm, usize); 4] = [
        (overwrite_middle, 5),
        (|bytes| bytes[..4096].fill(0x55), 6),
        (|bytes| bytes.truncate(bytes.len() * 3 / 4), 1),
        (|bytes| bytes.fill(0x55), 0),
    ];
    for (harm, least) in harms {
        let machine = archived_only();
        let mut damaged = fs::read(archive(&machine)).unwrap();
        harm(&mut damaged);
        fs::write(archive(&machine), &damaged).unwrap();
        assert_eq!(machine.recall(&["--doctor"]).code, 1);
        let answer = machine.json(&["walrus", "--reindex"]);
        assert_eq!(answer["warnings"][0]["code"], "damaged_archive");
        assert!(answer["total"].as_u64().unwrap() >= least as u64, "{least}: {}", answer["warnings"]);
        assert!(files_under(&machine.data()).iter().any(|file| fs::read(file).unwrap() == damaged));
        assert_eq!(machine.recall(&["--doctor"]).code, 0);
    }
}

#[test]
fn an_archive_from_a_newer_version_is_refused_untouched() {
    let machine = archived_only();
    rusqlite::Connection::open(archive(&machine)).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    let before = fs::read(archive(&machine)).unwrap();
    for args in [&["walrus"][..], &["--reindex"], &["--doctor", "--fix"]] {
        let output = machine.recall(args);
        assert!(output.code == 1 && output.stderr.contains("newer recall"), "{output:?}");
    }
    assert_eq!(fs::read(archive(&machine)).unwrap(), before);
}

#[test]
fn a_backup_of_the_archive_alone_is_enough() {
    let (machine, other) = (archived_only(), Machine::new());
    other.write(archive(&other), fs::read(archive(&machine)).unwrap());
    assert_eq!(other.ids(&["walrus"]).len(), 6);
}
