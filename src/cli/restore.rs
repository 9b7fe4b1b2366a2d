//! `--restore`.

use std::process::ExitCode;

use super::App;
use crate::search::Request;

pub(super) fn run(_app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    anyhow::bail!("--restore is not built yet")
}
