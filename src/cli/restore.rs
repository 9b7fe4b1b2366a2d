//! `--restore`.

use std::process::ExitCode;

use super::{App, Args, print_json, print_lines};
use crate::service::Request;

pub(super) fn run(app: &App, args: &Args, _request: &Request) -> anyhow::Result<ExitCode> {
    let ((id, files), _) =
        app.told(app.service.restore(args.upkeep.restore.as_deref().unwrap_or_default()))?;
    let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    match &files[..] {
        _ if args.json => print_json(&serde_json::json!({ "id": id, "restored": files })),
        [] => print_lines(&[format!(
            "Nothing to restore: the files of session {id} exist, and are never overwritten."
        )]),
        _ => print_lines(&files.iter().map(|file| format!("Restored {file}")).collect::<Vec<_>>()),
    }
}
