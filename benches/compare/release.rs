//! The rows against an earlier build. Each build has a data folder of its own, since their indexes may differ.

use std::fs;

use anyhow::Result;

use crate::history::RARE;
use crate::machine::{self, Machine, Memory, RECALL, percentile};
use crate::rows::{QUESTION, rounds};
use crate::table::Table;
use crate::table::Target::{self, AtMost};

const EARLIER: &str = "the earlier build";

pub fn all(machine: &Machine, table: &mut Table) -> Result<()> {
    let Some(release) = machine.release.as_ref().map(|path| path.to_string_lossy()) else { return Ok(()) };
    let folders = ["data", "release"].map(|name| machine.data.with_file_name(name));
    let [own, its] = folders.each_ref().map(|folder| format!("RECALL_DATA_DIR={}", folder.display()));
    let lines = |query| [vec!["env", &own, RECALL, query], vec!["env", &its, &release, query]];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds(machine, 5) {
        for ((line, folder), times) in lines("--refresh").iter().zip(&folders).zip(&mut times) {
            let _ = fs::remove_dir_all(folder);
            machine.run(&["sync"])?;
            times.push(machine.run(line)?.0);
        }
    }
    let [first, its_first] = times.map(|times| percentile(&times, 50));
    table.time("First index", first, (EARLIER, its_first), AtMost(1.3));
    let [size, its_size] = folders.each_ref().map(|folder| Some(machine::size(folder)));
    table.row("Archive and index", "MB", size, (EARLIER, its_size), AtMost(1.1));
    for (work, query) in [
        ("Warm search, rare word", RARE),
        ("List", ""),
        ("Word in most sessions", "self"),
        ("Plain question", QUESTION),
    ] {
        let [own, its] = machine.race(rounds(machine, 100), lines(query))?;
        table.time(work, own, (EARLIER, its), AtMost(1.0));
    }
    let [memory, its_memory] = lines(RARE).map(|line| machine.peak_memory(&line, Memory::Unmapped));
    table.row("Peak memory, search", "MB", memory, (EARLIER, its_memory), Target::None);
    if machine.has_models() {
        let [own, its] = lines("--embed").map(|line| machine.run(&line).map(|(millis, ..)| millis));
        table.time("`--embed`", Some(own?), (EARLIER, Some(its?)), AtMost(0.5));
    }
    Ok(())
}
