//! `--watch`.

use std::process::ExitCode;

use super::App;
use crate::search::Request;

pub(super) fn run(_app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    anyhow::bail!("--watch is not built yet")
}

pub(super) fn once(app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    app.effort = if app.effort == crate::refresh::Effort::Rebuild {
        app.effort
    } else {
        crate::refresh::Effort::Archive
    };
    app.ask_quietly(|_| Ok(ExitCode::SUCCESS))
}
