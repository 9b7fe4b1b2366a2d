//! `--resume`, which is also how the browser and fzf end.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, ExitCode};

use super::{App, Args, print, print_json, tell};
use crate::error::{Error, Result};
use crate::model::{Resume, Session};
use crate::ops::{self, restore::restore};
use crate::search::{Match, Request};
use crate::view::View;

/// A shorter start of an id is too likely to be a word.
const SHORTEST_ID: usize = 8;

pub(super) fn run(app: &mut App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    reopen(app, args, |view| top_hit(view, request))
}

/// Reopens the session that a person picked, by the name of its file.
pub(super) fn picked(app: &mut App, args: &Args, file: &str) -> anyhow::Result<ExitCode> {
    let gone = || Error::not_found(format!("{file} is no longer in the history"));
    reopen(app, args, |view| view.entry_named(file).and_then(|entry| entry.group).ok_or_else(gone))
}

fn top_hit(view: &View, request: &Request) -> Result<u32> {
    let query = request.query.trim();
    let mut named = view.named(view.sessions(), query);
    named.retain(|&session| query.len() >= SHORTEST_ID || view.group(session).id == query);
    if !named.is_empty() {
        return view.only(query, &named);
    }
    match ops::search(view, &Request { limit: 1, hits: 0, ..request.clone() })?.sessions.first() {
        Some(top) if matches!(top.how, Match::Partial | Match::Corrected) => Err(Error::declined(format!(
            "the best match for `{query}` is only a {} one; to resume it anyway: recall --resume {}",
            top.how.name(),
            top.session.id
        ))),
        Some(top) => Ok(top.key),
        None => Err(Error::not_found("no session matches, so there is none to resume")),
    }
}

fn reopen(app: &mut App, args: &Args, which: impl Fn(&View) -> Result<u32>) -> anyhow::Result<ExitCode> {
    let will_start = !args.json && io::stdin().is_terminal() && io::stdout().is_terminal();
    let (session, resume, restored) = app.ask(|view| {
        let key = which(view)?;
        let session = view.describe(key);
        let resume = command_of(&session, will_start)?;
        let restored = if session.deleted { restore(view, key)? } else { Vec::new() };
        Ok((session, resume, restored))
    })?;
    restored.iter().for_each(|file| tell(format_args!("Restored {}", file.display())));
    if will_start {
        return start(&resume);
    }
    if args.json {
        let restored: Vec<_> = restored.iter().map(|file| file.to_string_lossy()).collect();
        let Session { id, source, machine, .. } = session;
        return print_json(&serde_json::json!({
            "id": id, "source": source, "machine": machine, "resume": resume, "restored": restored,
        }));
    }
    print(&(app.history.settings.redactor.clean(&shell_line(&resume)) + "\n"))
}

/// The command for a session, or why it cannot be run.
fn command_of(session: &Session, will_start: bool) -> Result<Resume> {
    let Session { id, source, .. } = session;
    let instead = format!("read it with: read-session {id} --pretty");
    // The agent would take an id that starts with a dash for a flag.
    let resume = session.resume.clone().filter(|resume| !resume.argv.is_empty() && !id.starts_with('-'));
    let resume = resume.ok_or_else(|| {
        Error::declined(format!("{source} has no command that reopens session {id}; {instead}"))
    })?;
    match (&session.machine, &resume.cwd) {
        (Some(machine), _) if will_start => Err(Error::declined(format!(
            "session {id} is from {machine}; run this there: {}",
            shell_line(&resume)
        ))),
        (_, Some(cwd)) if will_start && !Path::new(cwd).is_dir() => Err(Error::not_found(format!(
            "the folder of session {id}, {cwd}, does not exist; create it to resume, or {instead}"
        ))),
        _ => Ok(resume),
    }
}

/// The command as a person would type it. It is only ever printed.
fn shell_line(Resume { cwd, argv, env }: &Resume) -> String {
    let quoted =
        |word: &str| shlex::try_quote(&word.replace(char::is_control, "?")).unwrap_or_default().into_owned();
    let folder = cwd.iter().map(|cwd| format!("cd {} &&", quoted(cwd)));
    let variables = env.iter().map(|(name, value)| format!("{name}={}", quoted(value)));
    folder.chain(variables).chain(argv.iter().map(|word| quoted(word))).collect::<Vec<_>>().join(" ")
}

fn start(resume: &Resume) -> anyhow::Result<ExitCode> {
    let (program, mut command) = (&resume.argv[0], Command::new(&resume.argv[0]));
    command.args(&resume.argv[1..]).envs(&resume.env);
    if let Some(cwd) = &resume.cwd {
        command.current_dir(cwd).env("PWD", cwd);
    }
    hand_over(&mut command).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::not_found(format!(
            "`{program}` is not on the PATH; install it, then run: {}",
            shell_line(resume)
        ))
        .into(),
        _ => anyhow::Error::new(cause).context(format!("cannot start `{program}`")),
    })
}

/// The agent takes this process's place, so that signals and its exit code need no passing on.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
