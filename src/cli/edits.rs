//! `--edits`.

use std::process::ExitCode;

use super::status::print_report;
use super::{App, Args};
use crate::ops;
use crate::search::Request;

pub(super) fn run(app: &mut App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    let mut edits = app.ask(|view| ops::edits::edits(view, request))?;
    let seen = request.offset.saturating_add(edits.edits.len());
    if seen < edits.total {
        edits.notes.push(format!("{} earlier edits are not shown; add --offset {seen}.", edits.total - seen));
    }
    print_report(app, args, &edits)
}
