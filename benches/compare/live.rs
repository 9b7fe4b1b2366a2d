//! The rows that talk to a running process: the MCP server and the browser.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::history::RARE;
use crate::machine::{Machine, RECALL, millis_since, percentile};
use crate::rows::warm;
use crate::table::Table;
use crate::table::Target::AtMost;
use crate::terminal::Terminal;

/// The queries that are typed key by key.
pub const TYPED: [&str; 5] = [RARE, "buffer retry", "parser error", "empty list", "default value"];

pub fn servers(machine: &Machine, table: &mut Table) -> Result<()> {
    let warm = warm(machine)?;
    let (time, bytes) = mcp(machine, Duration::ZERO)?;
    table.time("MCP search", time, ("the same as a process", warm), AtMost(1.0));
    table.limit("MCP answer for a common word", "KB", Some(bytes as f64 / 1e3), 6.0);
    table.time(
        "Keystroke to results, 95th percentile",
        percentile(&keystrokes(machine), 95),
        ("warm search", warm),
        AtMost(1.5),
    );
    Ok(())
}

/// The time from each key of some queries until the browser has drawn its answer.
fn keystrokes(machine: &Machine) -> Vec<f64> {
    let mut terminal = Terminal::run(&machine.command(&[RECALL, "-i"]), 120, 40);
    terminal.shows(" sessions");
    let mut times = Vec::new();
    for query in TYPED {
        for (at, key) in query.char_indices() {
            let started = Instant::now();
            terminal.press(&key.to_string()).shows(&format!("for \"{}\"", &query[..=at]));
            times.push(millis_since(started));
            // A fast typist, which leaves time for the preview to be read in between.
            std::thread::sleep(Duration::from_millis(100));
        }
        terminal.press(&"\x7f".repeat(query.len())).shows("type to search");
    }
    terminal.press("\x03").end();
    times
}

/// The median time of a search, and the size of a full page's answer. It `rests` after the first.
pub fn mcp(machine: &Machine, rests: Duration) -> Result<(Option<f64>, usize)> {
    let mut server =
        machine.command(&[RECALL, "--mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, mut output) = (
        server.stdin.take().context("no stdin")?,
        BufReader::new(server.stdout.take().context("no stdout")?),
    );
    let mut send = |id: Option<u32>, method: &str, params: Value| -> Result<String> {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.into_iter().for_each(|id| message["id"] = id.into());
        input.write_all(format!("{message}\n").as_bytes())?;
        let mut reply = String::new();
        id.map(|_| output.read_line(&mut reply)).transpose()?;
        Ok(reply)
    };
    send(
        Some(0),
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}),
    )?;
    send(None, "notifications/initialized", json!({}))?;
    let mut search = |id, query: &str| {
        send(Some(id), "tools/call", json!({"name": "search", "arguments": {"query": query}}))
    };
    let mut times = Vec::new();
    for id in 1..60 {
        let started = Instant::now();
        ensure!(search(id, RARE)?.contains("file"), "the server found nothing");
        times.push(millis_since(started));
        std::thread::sleep(if id == 1 { rests } else { Duration::ZERO });
    }
    // The answer is sent twice, as text and as structure, and a client shows the model one of them.
    let size =
        serde_json::from_str::<Value>(&search(60, "self")?)?["result"]["structuredContent"].to_string().len();
    server.kill().and_then(|()| server.wait())?;
    Ok((percentile(&times, 50), size))
}
