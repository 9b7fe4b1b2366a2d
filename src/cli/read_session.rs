//! `read-session`.

use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::json;

use super::{App, print};

/// Print an agent's transcript.
#[derive(Debug, clap::Parser)]
#[command(name = "read-session", version)]
pub(super) struct Args {
    /// A transcript's file, or the start of a session's id
    session: PathBuf,
    /// Every kind of message
    #[arg(long)]
    all: bool,
    /// Read only that home folder
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut app = App::new(args.home.as_deref(), false)?;
    let mut messages = crate::read::open(&mut app.history, &args.session)?.transcript.messages;
    messages.retain(|message| args.all || message.kind.is_chat());
    messages.iter_mut().for_each(|message| app.history.settings.outlet.clean_message(message));
    let shown = messages.iter().map(|m| match args.all {
        true => json!({"role": m.role(), "text": m.text, "n": m.n, "kind": m.kind.name(), "tool": m.tool, "time": m.time.map(|time| time.to_string()), "abandoned": m.abandoned}),
        false => json!({"role": m.role(), "text": m.text}),
    });
    print(&(serde_json::to_string_pretty(&shown.collect::<Vec<_>>())? + "\n"))
}
