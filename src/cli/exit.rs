//! Turns arguments into a run, and its outcome into an exit code.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind as Wrong};

use super::{print_json, tell};
use crate::error::{Error, ErrorKind};

const WRONG_USAGE: u8 = 2;

/// Parses `arguments`, after `prepare` has had its way with them, and runs `command`.
pub(super) fn run<A: clap::Parser>(
    mut arguments: Vec<OsString>,
    prepare: fn(&mut [OsString]),
    command: impl FnOnce(A) -> anyhow::Result<ExitCode>,
) -> ExitCode {
    let is_json =
        arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json");
    prepare(&mut arguments);
    let outcome = match A::try_parse_from(arguments) {
        Ok(args) => command(args),
        Err(error) if !error.use_stderr() => error.print().map(|()| ExitCode::SUCCESS).map_err(Into::into),
        Err(error) => Err(Error::usage(describe(&error, A::command().get_name())).into()),
    };
    outcome.unwrap_or_else(|error| fail(&error, is_json))
}

fn describe(error: &clap::Error, program: &str) -> String {
    let text = error.render().to_string();
    let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().trim_end();
    let mut lines = vec![cause.to_owned()];
    if let Some(ContextValue::String(similar)) = error.get(ContextKind::SuggestedArg) {
        lines.push(format!("Did you mean {similar}?"));
    }
    if let (Wrong::UnknownArgument, "recall", Some(flag)) =
        (error.kind(), program, error.get(ContextKind::InvalidArg))
    {
        lines.push(format!("To search for it, write: recall -- {flag}"));
    }
    lines.push(format!("See {program} --help."));
    lines.join("\n")
}

fn fail(error: &anyhow::Error, is_json: bool) -> ExitCode {
    let is_closed_pipe = |cause: &(dyn std::error::Error + 'static)| {
        let kind = cause
            .downcast_ref()
            .map(io::Error::kind)
            .or_else(|| cause.downcast_ref::<serde_json::Error>()?.io_error_kind());
        kind == Some(io::ErrorKind::BrokenPipe)
    };
    if error.chain().any(is_closed_pipe) {
        return ExitCode::SUCCESS;
    }
    let (known, message) = (error.downcast_ref::<Error>(), format!("{error:#}"));
    if is_json {
        // Stderr gets the message too, so there is nothing to do if stdout is gone.
        let _ = print_json(
            &serde_json::json!({ "error": { "code": known.map_or("io", Error::code), "message": message } }),
        );
    }
    tell(format_args!("error: {message}"));
    if known.is_some_and(|error| error.kind() == ErrorKind::Usage) {
        ExitCode::from(WRONG_USAGE)
    } else {
        ExitCode::FAILURE
    }
}
