//! `--stats`.

use std::process::ExitCode;

use super::App;
use crate::search::Request;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Sessions, tokens and cost
    #[arg(long, group = "mode")]
    pub stats: bool,
}

pub(super) fn run(_app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    anyhow::bail!("--stats is not built yet")
}
