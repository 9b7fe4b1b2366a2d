//! `--status`.

use std::fmt::Display;
use std::process::ExitCode;

use serde::Serialize;

use super::{App, Args, print, print_json};
use crate::ops::status::{self, SESSIONS};
use crate::render::json::Report;
use crate::search::Request;

/// Bytes for each session. With paths and hashes at three bytes a token, three stay under 600 tokens.
const ROOM: usize = 580;

pub(super) fn run(app: &mut App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    let request = Request { limit: args.limit.unwrap_or(SESSIONS), ..request.clone() };
    let budget = request.limit.max(SESSIONS).saturating_mul(ROOM);
    let status = app.ask(|view| status::status(view, &request))?;
    print_report(app, args, &status.fitted(|status| status.to_string().len() <= budget))
}

/// Prints what a mode found as text, or as JSON with what the refresh had to say.
pub(super) fn print_report(
    app: &App,
    args: &Args,
    body: &(impl Display + Serialize),
) -> anyhow::Result<ExitCode> {
    match app.history.view().map(|view| &view.report).filter(|_| args.json) {
        Some(report) => print_json(&Report { body, stale: report.stale, warnings: &report.warnings }),
        None => print(&body.to_string()),
    }
}
