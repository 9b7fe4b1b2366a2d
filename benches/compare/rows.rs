//! The rows that time whole processes.

use std::fs;
use std::io::Write;
use std::sync::OnceLock;

use anyhow::{Result, ensure};

use crate::agents;
use crate::history::{self, IN_HUGE_LINE, RARE};
use crate::machine::{self, Machine, Memory, READ_SESSION, RECALL, is_installed, percentile};
use crate::table::Table;
use crate::table::Target::{self, AtLeast, AtMost};

pub const QUESTION: &str = "why does the parser return an empty list?";
const THIRD: Target = AtMost(1.0 / 3.0);

fn rg<'a>(args: &[&'a str]) -> Vec<&'a str> {
    [&["rg", "--no-ignore", "--hidden"], args, &["."]].concat()
}

/// The usual number of rounds, and fewer on a large history.
pub fn rounds(machine: &Machine, usual: usize) -> usize {
    (usual / machine.scale.isqrt()).max(1)
}

pub fn warm(machine: &Machine) -> Result<Option<f64>> {
    machine.race(rounds(machine, 60), [vec![RECALL, RARE]]).map(|[warm]| warm)
}

pub fn first_index(machine: &Machine, table: &mut Table) -> Result<()> {
    /// The time of the first history in this run, and its scale.
    static FIRST: OnceLock<(Option<f64>, usize)> = OnceLock::new();
    let lines = [
        vec![RECALL, "--refresh"],
        vec!["taskset", "-c", "0", RECALL, "--refresh"],
        vec!["fr", "--rebuild", "--list"],
    ];
    let mut times = lines.each_ref().map(|_| Vec::new());
    for _ in 0..rounds(machine, 3) {
        for (line, times) in lines.iter().zip(&mut times).filter(|(line, _)| is_installed(line[0])) {
            let _ = fs::remove_dir_all(&machine.data);
            // What was written before would otherwise be flushed at this command's expense.
            machine.run(&["sync"])?;
            times.push(machine.run(line)?.0);
        }
    }
    let [own, pinned, fr] = times.map(|times| percentile(&times, 50));
    table.time("First index", own, ("`fr --rebuild`", fr), AtMost(1.5));
    table.time("First index on one core", pinned, ("all cores", own), AtLeast(1.6));
    if let &(first, scale) = FIRST.get_or_init(|| (own, machine.scale))
        && scale != machine.scale
    {
        table.time(
            "First index",
            own,
            ("the smaller history", first),
            AtMost(1.2 * machine.scale as f64 / scale as f64),
        );
    }
    let _ = fs::remove_dir_all(&machine.data);
    table.limit("Peak memory, first index", "MB", machine.peak_memory(&lines[0], Memory::Resident), 250.0);
    machine.run(&lines[0])?;
    table.row(
        "Archive and index",
        "MB",
        Some(machine::size(&machine.data)),
        ("the transcripts", Some(table.size)),
        AtMost(0.4),
    );
    Ok(())
}

/// A command that looks at every file, and finds none that is new.
pub fn find_newer(machine: &Machine) -> Result<Vec<&'static str>> {
    machine.run(&["touch", "."])?;
    Ok(vec!["find", ".", "-newer", "."])
}

pub fn searches(machine: &Machine, table: &mut Table) -> Result<()> {
    let find = find_newer(machine)?;
    let recall = |query| vec![RECALL, query];
    let lines = [
        recall(RARE),
        recall(""),
        find,
        recall("self"),
        recall("ret*"),
        recall(QUESTION),
        recall("\"of the\""),
        recall("--stats"),
    ];
    let [rare, list, find, common, prefix, question, phrase, stats] =
        machine.race(rounds(machine, 60), lines)?;
    let [beside_peers, fr, rg] =
        machine.race(rounds(machine, 20), [recall(RARE), vec!["fr", "--list", RARE], rg(&["-l", RARE])])?;
    table.time("Warm search, rare word", beside_peers, ("`fr --list`", fr), THIRD);
    table.time("Warm search, rare word", beside_peers, ("`rg -l`", rg), THIRD);
    table.time(
        "Warm search, rare word",
        rare,
        ("`find -newer`", find),
        AtMost(if machine.scale < 10 { 1.3 } else { 1.0 }),
    );
    table.time("List", list, ("`find -newer`", find), AtMost(2.0));
    let others = [
        ("Word in most sessions", common, 2.0),
        ("Prefix", prefix, 2.0),
        ("Plain question", question, 3.0),
        ("Phrase", phrase, 3.0),
        ("`--stats`", stats, 3.0),
    ];
    for (work, time, most) in others {
        table.time(work, time, ("rare word", rare), AtMost(most));
    }
    table.limit("Peak memory, search", "MB", machine.peak_memory(&recall(RARE), Memory::Unmapped), 60.0);
    Ok(())
}

pub fn exact(machine: &Machine, table: &mut Table) -> Result<()> {
    let cases = [
        ("`--exact`, rare word", &RARE[2..], 1.0, Target::None),
        ("`--exact`, common words", machine.common_text, 5.0, AtMost(3.0)),
    ];
    for (work, text, most, against_count) in cases {
        let lines = [vec![RECALL, "--exact", text], rg(&["-F", text]), rg(&["-F", "--count", text])];
        let [own, printing, counting] = machine.race(rounds(machine, 5), lines)?;
        table.time(work, own, ("`rg -F`", printing), AtMost(most));
        table.time(work, own, ("`rg -F --count`", counting), against_count);
    }
    Ok(())
}

pub fn semantic(machine: &Machine, table: &mut Table) -> Result<()> {
    let (mut whole, mut models) = (Vec::new(), Vec::new());
    if machine.has_models() {
        machine.run(&[RECALL, "--embed"])?;
        for _ in 0..9 {
            let (millis, _, stderr) =
                machine.run(&["env", "RECALL_TIMING=1", RECALL, "--semantic", QUESTION])?;
            whole.push(millis);
            models.extend(
                stderr
                    .lines()
                    .find_map(|line| line.strip_prefix("models: ")?.strip_suffix(" ms")?.parse::<f64>().ok()),
            );
        }
    }
    table.time(
        "`--semantic`",
        percentile(&whole, 50),
        ("time in the models", percentile(&models, 50)),
        AtMost(1.3),
    );
    table.time("`--semantic`", percentile(&whole, 50), ("word search", warm(machine)?), Target::None);
    Ok(())
}

pub fn all_sources(machine: &Machine, table: &mut Table) -> Result<()> {
    // In a further home every agent is looked for once more, in the layouts of all three systems.
    let (bare, config) = (machine.data.with_file_name("bare"), machine.data.with_file_name("bare.toml"));
    fs::create_dir_all(bare.join("nothing"))?;
    fs::write(&config, format!("[homes]\nbare = '{}'\n", bare.display()))?;
    let with_bare = format!("RECALL_CONFIG={}", config.display());
    let [once, twice] =
        machine.race(300, [vec!["env", "UNUSED=", RECALL, RARE], vec!["env", &with_bare, RECALL, RARE]])?;
    table.time("Warm search, absent agents looked for again", twice, ("once", once), AtMost(1.05));

    // A second machine, which differs only in its agents, lets the two searches run in turn.
    let (home, data) = (machine.home.with_file_name("all"), machine.data.with_file_name("all-data"));
    history::copy(&machine.home, &home, |_| true)?;
    agents::add_all(&home)?;
    let (own_home, own_data) =
        (format!("HOME={}", home.display()), format!("RECALL_DATA_DIR={}", data.display()));
    let with_all = |args: &[&'static str]| [&["env", &own_home, &own_data, RECALL], args].concat();
    let listed = machine.run(&with_all(&["--stats", "--by", "source"]))?.1;
    let found = listed.lines().skip_while(|line| !line.starts_with("source ")).skip(1);
    let found = found.filter(|line| !line.starts_with("Note")).count();
    ensure!(found == agents::COUNT, "only these agents were found:\n{listed}");
    let [three, all] = machine.race(100, [vec!["env", "UNUSED=", RECALL, RARE], with_all(&[RARE])])?;
    table.time("Warm search, all 29 agents", all, ("three agents", three), AtMost(1.3));
    [home, data].iter().try_for_each(|folder| Ok(fs::remove_dir_all(folder)?))
}

pub fn appends(machine: &Machine, table: &mut Table) -> Result<()> {
    history::add_oddities(&machine.home)?;
    let mut session =
        fs::File::options().append(true).open(history::add_long_session(&machine.home, 50_000_000)?.0)?;
    machine.run(&[RECALL, "--refresh"])?;
    machine.run(&["sync"])?;
    table.limit(
        "Peak memory, search that hits a 50 MB line",
        "MB",
        machine.peak_memory(&[RECALL, IN_HUGE_LINE], Memory::Unmapped),
        60.0,
    );
    let (warm, mut times) = (warm(machine)?, Vec::new());
    for round in 0..1000 {
        let (word, time) = (format!("appended{round}x"), chrono::Utc::now().to_rfc3339());
        let message = serde_json::json!({"role": "user", "content": format!("Check whether {word} is still in the list.")});
        let line = serde_json::json!({"type": "user", "uuid": word, "timestamp": time, "gitBranch": "main", "message": message});
        session.write_all(format!("{line}\n").as_bytes())?;
        let (millis, found, _) = machine.run(&[RECALL, &word])?;
        ensure!(found.contains(&format!("**{word}**")), "the message of round {round} was not found");
        times.push(millis);
    }
    let (first, last) = (percentile(&times[..100], 50), percentile(&times[900..], 50));
    table.time(
        "Search after an append to a 50 MB session",
        percentile(&times, 50),
        ("warm search", warm),
        AtMost(1.5),
    );
    table.time("Last 100 of 1,000 such rounds", last, ("first 100", first), AtMost(1.2));
    table.time("Their 99th percentile", percentile(&times, 99), ("warm search", warm), AtMost(10.0));
    Ok(())
}

/// Gemini's and Aider's chats can only be parsed whole.
pub fn long_chats(machine: &Machine, table: &mut Table) -> Result<()> {
    for (agent, word) in history::add_long_chats(&machine.home, 20_000_000)? {
        let answer: serde_json::Value = serde_json::from_str(&machine.run(&[RECALL, "--json", word])?.1)?;
        let hit = &answer["sessions"][0]["hits"][0];
        ensure!(hit["fix"].is_object(), "the failure in {agent}'s chat has no fix");
        let (file, n) = (hit["file"].as_str().unwrap_or_default(), hit["n"].to_string());
        let lines = [vec![RECALL, RARE], vec![RECALL, word], vec![READ_SESSION, file, "--around", &n]];
        let [warm, search, around] = machine.race(rounds(machine, 30), lines)?;
        table.time(&format!("Hit and fix in 20 MB of {agent}"), search, ("warm search", warm), AtMost(1.5));
        table.time(&format!("`--around` in 20 MB of {agent}"), around, ("warm search", warm), AtMost(1.5));
    }
    Ok(())
}

pub fn reading(machine: &Machine, table: &mut Table) -> Result<()> {
    if machine.scale == 1 {
        let (file, messages) = history::add_long_session(&machine.home, 100_000_000)?;
        let (file, near_end) = (file.to_string_lossy(), (messages - 10).to_string());
        let [own, jq] = machine
            .race(3, [vec![READ_SESSION, &file, "--around", &near_end], vec!["jq", "-c", ".", &file]])?;
        table.time("`read-session --around`, end of 100 MB", own, ("`jq -c .`", jq), AtMost(0.1));
    }
    Ok(())
}
