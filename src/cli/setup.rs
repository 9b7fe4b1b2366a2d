//! `--setup`.

use std::process::ExitCode;

use super::App;
use crate::search::Request;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Install the skill, MCP entry and hook
    #[arg(long, group = "mode", value_name = "AGENT")]
    pub setup: Option<String>,
}

pub(super) fn run(_app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    anyhow::bail!("--setup is not built yet")
}
