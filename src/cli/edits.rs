//! `--edits`.

use std::process::ExitCode;

use super::status::print_report;
use super::{App, Args};
use crate::service::Request;

pub(super) fn run(app: &App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    let (mut edits, report) = app.told(app.service.edits(request))?;
    let seen = request.offset.saturating_add(edits.edits.len());
    if seen < edits.total {
        edits.notes.push(format!("{} earlier edits are not shown; add --offset {seen}.", edits.total - seen));
    }
    print_report(args, &edits, &report)
}
