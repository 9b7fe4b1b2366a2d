//! Inputs whose cost must follow their size. Each has a home of its own.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use crate::machine::{Machine, Memory, RECALL};
use crate::table::Table;
use crate::table::Target::AtMost;

const PROMPTS: usize = 120_000;

/// A machine with one transcript of Claude Code.
fn claude(records: impl Iterator<Item = Value>) -> Result<Machine> {
    let machine = Machine::new(1, None)?;
    let folder = machine.home.join(".claude/projects/p");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("s.jsonl"), records.map(|record| format!("{record}\n")).collect::<String>())?;
    Ok(machine)
}

pub fn all(machine: &Machine, table: &mut Table) -> Result<()> {
    if machine.scale > 1 {
        return Ok(());
    }
    let said =
        |n: usize, text: &str| json!({"type": "user", "uuid": n.to_string(), "message": {"content": text}});
    let (short, long) = ("the ".repeat(20), "the ".repeat(200));
    let repeats = claude((0..10).map(|n| said(n, &"feed the gecko ".repeat(20))))?;
    let [long, short] = repeats.race(9, [vec![RECALL, &long], vec![RECALL, &short]])?;
    table.time("One word 200 times", long, ("20 times", short), AtMost(10.0));

    let chained = |n: usize| {
        let mut prompt = said(n + 1, "go on");
        prompt["parentUuid"] = n.to_string().into();
        prompt
    };
    let index = |count| claude((0..count).map(chained))?.race(3, [vec![RECALL, "--reindex"]]).map(|[it]| it);
    table.time(
        "Index a chain of 120,000 prompts",
        index(PROMPTS)?,
        ("a tenth", index(PROMPTS / 10)?),
        AtMost(12.0),
    );

    let call =
        json!({"type": "tool_use", "id": "c", "name": "plot", "input": {"values": vec![10; 5_000_000]}});
    let numbers = claude([json!({"type": "assistant", "message": {"content": [call]}})].into_iter())?;
    let peak = numbers.peak_memory(&[RECALL, "--refresh"], Memory::Resident);
    table.limit("Peak memory, a 15 MB line of numbers", "MB", peak, 250.0);
    Ok(())
}
