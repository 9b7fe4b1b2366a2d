//! `--summarize`.

use std::process::ExitCode;

use super::App;
use crate::search::Request;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Have a language model summarize sessions
    #[arg(long, group = "mode")]
    pub summarize: bool,
}

pub(super) fn run(_app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    anyhow::bail!("--summarize is not built yet")
}
