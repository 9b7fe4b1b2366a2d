//! `--embed`.

use std::process::ExitCode;

use super::{App, Args, print, print_json, tell};
use crate::service::{Embedded, Request};

pub(super) fn run(app: &App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    if let Some(what) = app.service.download_notice() {
        tell(format_args!("Downloading {what}"));
    }
    let (done @ Embedded { embedded, total }, _) = app.told(app.service.embed(&request.filter))?;
    if args.json {
        return print_json(&done);
    }
    print(&format!("Embedded {embedded} messages; {total} can be found by meaning.\n"))
}
