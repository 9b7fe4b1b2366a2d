//! `--browse`.

use std::process::ExitCode;

use super::{App, Args, resume};
use crate::refresh::Effort;
use crate::search::Request;

pub(super) fn run(app: &mut App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    let effort = std::mem::replace(&mut app.effort, Effort::Answer);
    match crate::tui::browse(&app.history.settings, request, effort)? {
        Some(file) => resume::picked(app, args, &file),
        None => Ok(ExitCode::SUCCESS),
    }
}
