//! `--generate`.

use std::process::ExitCode;

use super::App;
use crate::search::Request;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Write completions or man pages
    #[arg(long, group = "mode", value_name = "WHAT")]
    pub generate: Option<String>,
}

pub(super) fn run(_app: &mut App, _args: &super::Args, _request: &Request) -> anyhow::Result<ExitCode> {
    anyhow::bail!("--generate is not built yet")
}
