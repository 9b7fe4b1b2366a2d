//! Runs recall and its peers as whole processes on generated histories, and prints a table.
//!
//!     cargo bench --bench compare -- [--scale 1,10] [--only GROUP,...] [--history DIR] [--against RECALL]
//!
//! Commands that are compared run in turn, so that each ratio is from one run on one machine.
//! docs/performance.md has the method.

mod agents;
mod blame;
mod extremes;
mod history;
mod live;
mod machine;
mod many;
mod release;
mod rows;
mod sync;
mod table;
#[cfg(feature = "team")]
mod team;
#[allow(dead_code, reason = "the tests use more of it")]
#[path = "../../tests/suite/people/terminal.rs"]
mod terminal;
mod text;
mod transcripts;
mod web;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::machine::Machine;
use crate::table::Table;

type Group = fn(&Machine, &mut Table) -> Result<()>;

/// In the order in which they run. Those from `sources` on add to the history.
const GROUPS: &[(&str, Group)] = &[
    ("index", rows::first_index),
    ("search", rows::searches),
    ("release", release::all),
    ("exact", rows::exact),
    ("extremes", extremes::all),
    ("live", live::servers),
    ("many", many::all),
    ("semantic", rows::semantic),
    ("sync", sync::all),
    #[cfg(feature = "team")]
    ("team", team::all),
    ("sources", rows::all_sources),
    ("blame", blame::file),
    ("web", web::page),
    ("chats", rows::long_chats),
    ("append", rows::appends),
    ("read", rows::reading),
];

#[derive(Parser)]
struct Args {
    /// Multiples of the default history of 1,841 sessions
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    scale: Vec<usize>,
    /// Run only these groups of rows
    #[arg(long, value_delimiter = ',', value_parser = GROUPS.iter().map(|(name, _)| *name).collect::<Vec<_>>())]
    only: Vec<String>,
    /// Use a copy of this home folder in place of a generated one
    #[arg(long)]
    history: Option<PathBuf>,
    /// An earlier build of recall, for the `release` rows
    #[arg(long)]
    against: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    // `cargo test --all-targets` runs this too, without the flag.
    let scales = if args.history.is_some() { &[1][..] } else { &args.scale };
    for &scale in scales.iter().filter(|_| args.bench) {
        let mut machine = Machine::new(scale, args.against.as_deref())?;
        match &args.history {
            Some(home) => {
                history::copy(home, &machine.home, |_| true)?;
                machine.common_text = "of the";
            }
            None => history::write(&machine.home, scale * history::SESSIONS)?,
        }
        history::plant_rare_word(&machine.home)?;
        let mut table = Table::new(machine::size(&machine.home));
        for (_, group) in GROUPS
            .iter()
            .filter(|(name, _)| args.only.is_empty() || args.only.iter().any(|only| only == name))
        {
            group(&machine, &mut table)?;
        }
    }
    Ok(())
}
