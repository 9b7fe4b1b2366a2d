//! `--embed`.

use std::process::ExitCode;

use super::{App, Args, print, print_json, tell};
use crate::search::Request;
use crate::semantic::{self, Embedded};

pub(super) fn run(app: &mut App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    if let Some(what) = semantic::download_notice(&app.history.settings) {
        tell(format_args!("Downloading {what}"));
    }
    let done @ Embedded { embedded, total } = app.ask(|view| semantic::embed(view, &request.filter))?;
    if args.json {
        return print_json(&done);
    }
    print(&format!("Embedded {embedded} messages; {total} can be found by meaning.\n"))
}
