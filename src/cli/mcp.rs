//! `--mcp`.

use std::process::ExitCode;
use std::sync::Arc;

use super::{App, Args};
use crate::error::Error;
use crate::refresh::Effort;
use crate::search::{Filter, Request};
use crate::settings::Settings;

pub(super) fn run(app: &mut App, _args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    // Ignoring `--project` would let a user believe that the agent sees nothing else.
    if !request.query.is_empty() || request.filter != Filter::default() {
        return Err(
            Error::usage("--mcp takes no query and no filter but --home: each call gives its own").into()
        );
    }
    if app.effort == Effort::Rebuild {
        app.ask(|_| Ok(()))?;
    }
    let settings = Settings { progress: Arc::new(|_| {}), ..Settings::clone(&app.history.settings) };
    crate::mcp::serve(Arc::new(settings)).map(|()| ExitCode::SUCCESS)
}
