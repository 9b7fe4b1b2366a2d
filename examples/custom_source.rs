//! Adds an agent that recall does not know, and searches its history.
//!
//! Run it with `cargo run --example custom_source -- [QUERY]`. It works in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};

use recall::{History, Kind, Options, Recorder, Source};

const LOG: &str = "\
title: Flaky checkout test
folder: /work/shop
you: Why does the checkout test time out?
bot: The connection pool is drained by the test before it.
";

/// An agent that keeps each session in `~/.logbot/<id>.log`, as `field: text` lines.
struct Logbot;

impl Source for Logbot {
    fn name(&self) -> &str {
        "logbot"
    }

    fn folder(&self, home: &Path) -> PathBuf {
        home.join(".logbot")
    }

    fn is_transcript(&self, file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension == "log")
    }

    fn parse(&self, text: &str, session: &mut Recorder<'_>) {
        for (number, line) in (1..).zip(text.lines()) {
            match line.split_once(": ") {
                Some(("title", title)) => session.title(title),
                Some(("folder", folder)) => session.folder(folder),
                Some(("you", prompt)) => session.say(Kind::User, prompt),
                Some(("bot", reply)) => session.say(Kind::Assistant, reply),
                _ => session.damaged(number, "not a known field"),
            }
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path().join("home");
    fs::create_dir_all(Logbot.folder(&home))?;
    fs::write(Logbot.folder(&home).join("first.log"), LOG)?;

    let history = History::builder().folders(home, scratch.path().join("data")).source(Logbot).open()?;
    let query = std::env::args().nth(1).unwrap_or_else(|| "connection pool".to_owned());
    for found in history.search(&query, &Options::new().source("logbot"))?.sessions {
        println!("{}: {}", found.session.id, found.session.title.unwrap_or_default());
        for hit in found.hits {
            println!("  #{} {}: {}", hit.n, hit.kind.name(), hit.excerpt);
        }
    }
    Ok(())
}
