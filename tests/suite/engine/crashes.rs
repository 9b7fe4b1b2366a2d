//! After `kill -9` in the middle of any write, the next run answers as a clean build does.
#![cfg(unix)]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;

use fastrand::Rng;

use super::{answers, clean_answers, long_session};
use crate::support::{Machine, RECALL, files_under};

const QUERIES: [&str; 2] = ["", "walrus round3"];
/// So many kills must land between a run's first write and its end, in at most so many rounds.
const KILLS: usize = 12;
const ROUNDS: usize = 100;

/// The files of the data folder that hold anything, with their sizes.
fn written(machine: &Machine) -> Vec<(PathBuf, u64)> {
    let files =
        files_under(&machine.data()).into_iter().filter(|file| !file.to_str().unwrap().ends_with("-shm"));
    files
        .filter_map(|file| Some((file.clone(), file.metadata().ok()?.len())))
        .filter(|(_, size)| *size > 0)
        .collect()
}

/// Kills `recall ARGS` once it has been seen to write so many times, unless it ends first.
///
/// Returns how many writes were seen, and whether the kill came before its end.
pub fn kill_after(machine: &Machine, args: &[&str], writes: usize) -> (usize, bool) {
    let (mut before, mut seen) = (written(machine), 0);
    let mut child =
        machine.command(RECALL, args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while seen < writes && child.try_wait().unwrap().is_none() {
        let now = written(machine);
        seen += usize::from(std::mem::replace(&mut before, now) != before);
    }
    let status = child.kill().and_then(|()| child.wait()).unwrap();
    (seen, status.signal() == Some(9))
}

/// Kills the command that `prepare` gives at seeded points among its writes, and has the rest `check`ed.
pub fn survives_kills(
    machine: &mut Machine,
    prepare: impl Fn(&Machine, usize) -> Vec<String>,
    check: impl Fn(&mut Machine, usize),
) {
    let kill = |machine: &Machine, args: &[String], writes| {
        kill_after(machine, &args.iter().map(String::as_str).collect::<Vec<_>>(), writes)
    };
    let (mut most, _) = kill(machine, &prepare(machine, 0), usize::MAX);
    let (mut rng, mut landed) = (Rng::with_seed(1), 0);
    for round in 1..=ROUNDS {
        let args = prepare(machine, round);
        let (seen, has_landed) = kill(machine, &args, rng.usize(1..=most.max(1)));
        most = if has_landed { most } else { seen };
        // A second kill may land in the recovery from the first.
        kill(machine, &args, rng.usize(1..=most.max(1)));
        check(machine, round);
        assert_eq!(machine.recall(&["--doctor"]).code, 0, "round {round}");
        landed += usize::from(has_landed);
        if landed == KILLS {
            return;
        }
    }
    panic!("only {landed} kills landed in the middle of a run");
}

fn indexed() -> Machine {
    let machine = Machine::new();
    (0..5).for_each(|at| drop(long_session(&format!("s{at}"), "walrus", 20 + at).write(&machine)));
    machine.recall(&["--refresh"]).ok();
    machine
}

fn is_clean(machine: &mut Machine, round: usize) {
    assert_eq!(answers(machine, &QUERIES), clean_answers(machine, &QUERIES), "round {round}");
}

#[test]
fn a_first_index() {
    survives_kills(
        &mut indexed(),
        |machine, _| fs::remove_dir_all(machine.data()).map(|()| Vec::new()).unwrap(),
        is_clean,
    );
}

#[test]
fn an_append() {
    let append = |machine: &Machine, round| {
        let more = long_session("grown", &format!("walrus part{round}"), if round % 3 == 2 { 1 } else { 25 });
        let text = more.text().replace("grown", "s0").replace("\"s0-", &format!("\"r{round}-"));
        machine.append(".claude/projects/-work-shop/s0.jsonl", text);
        vec!["walrus".to_owned()]
    };
    survives_kills(&mut indexed(), append, is_clean);
}

#[test]
fn a_reindex() {
    survives_kills(&mut indexed(), |_, _| vec!["--reindex".to_owned(), "walrus".to_owned()], is_clean);
}

#[test]
fn a_forget_is_not_begun_or_is_finished_by_the_next_search() {
    let word = |round| format!("zebra{round}x");
    let add = |machine: &Machine, round| {
        long_session(&format!("secret{round}"), &word(round), 2).write(machine);
        machine.recall(&["--refresh"]).ok();
        vec!["--forget".to_owned(), format!("secret{round}")]
    };
    survives_kills(&mut indexed(), add, |machine, round| {
        assert_eq!(machine.ids(&[&word(round)]).is_empty(), !machine.stores(&word(round)), "round {round}");
        assert_eq!(machine.ids(&["walrus"]).len(), 5);
    });
}
