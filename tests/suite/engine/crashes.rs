//! After `kill -9` at any moment, the next run answers as a clean build does.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use fastrand::Rng;

use super::{answers, clean_answers, long_session};
use crate::support::{Machine, RECALL};

const QUERIES: [&str; 2] = ["", "walrus round3"];
const KILLS: usize = 12;

/// Kills `recall ARGS` at seeded shares of the time that it takes, each time after `prepare`.
fn survives_kills(args: &[&str], prepare: impl Fn(&Machine, usize)) {
    let (mut machine, mut rng) = (Machine::new(), Rng::with_seed(args.len() as u64));
    (0..5).for_each(|at| drop(long_session(&format!("s{at}"), "walrus", 20 + at).write(&machine)));
    machine.recall(&["--refresh"]).ok();
    prepare(&machine, 0);
    let started = Instant::now();
    machine.recall(args).ok();
    let whole = started.elapsed();
    for round in 1..=KILLS {
        prepare(&machine, round);
        // A second kill may land in the recovery from the first.
        for _ in 0..2 {
            let mut child =
                machine.command(RECALL, args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(whole.mul_f64(rng.f64()));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert_eq!(answers(&machine, &QUERIES), clean_answers(&mut machine, &QUERIES), "round {round}");
        assert_eq!(machine.recall(&["--doctor"]).code, 0);
    }
}

#[test]
fn a_first_index() {
    survives_kills(&[], |machine, _| fs::remove_dir_all(machine.data()).unwrap());
}

#[test]
fn an_append() {
    survives_kills(&["walrus"], |machine, round| {
        let more = long_session("grown", &format!("walrus part{round}"), if round % 3 == 2 { 1 } else { 25 });
        machine.append(
            ".claude/projects/-work-shop/s0.jsonl",
            more.text().replace("grown", "s0").replace("\"s0-", &format!("\"r{round}-")),
        );
    });
}

#[test]
fn a_reindex() {
    survives_kills(&["--reindex", "walrus"], |_, _| {});
}
