//! `--browse`.

use std::process::ExitCode;

use super::{App, Args, resume};
use crate::service::Request;

pub(super) fn run(app: &App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    match crate::tui::browse(&app.service.settings, request, args.upkeep.reindex)? {
        Some(file) => resume::picked(app, args, &file),
        None => Ok(ExitCode::SUCCESS),
    }
}
