//! `--refresh` and `--watch`.

use std::process::ExitCode;

use super::{App, Args, tell, warn};
use crate::error::ErrorKind;
use crate::ops::watch::Watcher;
use crate::refresh::Effort;
use crate::search::Request;

/// Updates once.
pub(super) fn once(app: &mut App, _args: &Args, _request: &Request) -> anyhow::Result<ExitCode> {
    app.effort = app.effort.max(Effort::Archive);
    app.ask_quietly(|_| Ok(ExitCode::SUCCESS))
}

/// Updates whenever something changes, until the process is ended.
pub(super) fn run(app: &mut App, _args: &Args, _request: &Request) -> anyhow::Result<ExitCode> {
    let (mut watcher, mut told) = (Watcher::new(), Vec::new());
    loop {
        let effort = std::mem::replace(&mut app.effort, Effort::Archive).max(Effort::Archive);
        let outcome = app.history.fresh(effort, crate::semantic::keep_up);
        app.bar.clear();
        match outcome {
            // A full disk passes, and the watch should outlast it.
            Err(error) if error.kind() == ErrorKind::Io || app.history.view().is_some() => {
                tell(format_args!("error: {error}"))
            }
            other => other?,
        }
        let has_new_folders = app.history.view().is_some_and(|view| watcher.follow(view));
        let warnings = app.history.view().into_iter().flat_map(|view| view.report.warnings.clone());
        let warnings: Vec<_> = warnings.chain(watcher.warning()).collect();
        warn(&warnings.iter().filter(|warning| !told.contains(*warning)).cloned().collect::<Vec<_>>());
        told = warnings;
        if !has_new_folders {
            watcher.wait();
        }
    }
}
