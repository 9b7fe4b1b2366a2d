//! `--fzf`. fzf only draws: for every keystroke and every preview it runs recall again.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};

use clap::Parser;
use ratatui::style::Stylize;

use super::{App, print, resume};
use crate::error::Error;
use crate::render::terminal::conversation::{Detail, Look};
use crate::render::terminal::{Line, cards};
use crate::render::units;
use crate::service::{Matched, Page, Pick, Request};
use crate::tui::Screen;

/// Hands the arguments to the runs that fzf starts, so that no shell ever sees them.
const ARGUMENTS: &str = "RECALL_FZF_ARGUMENTS";
const ROWS: usize = 100;
/// How many messages a preview shows, and how many bytes of them.
const PREVIEW: (usize, usize) = (40, 60_000);

/// What fzf asks for.
#[derive(Debug, clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// The rows for this query
    #[arg(long, hide = true, requires = "fzf")]
    typed_in_fzf: Option<String>,
    /// In their place, the preview of the row with this key
    #[arg(long, hide = true, requires = "typed_in_fzf")]
    row_in_fzf: Option<String>,
}

/// A row's first field, as JSON: its session's file, and the file and position of its hit.
type Key = (String, String, u32);

pub(super) fn run(app: &App, args: &super::Args, request: &Request) -> anyhow::Result<ExitCode> {
    if let Some(query) = &args.fzf.typed_in_fzf {
        return serve(app, query, args.fzf.row_in_fzf.as_deref());
    }
    let (rows, program) = (rows(app, args, request)?, std::env::current_exe()?);
    let again = format!("{} --fzf --typed-in-fzf={{q}}", shlex::try_quote(&program.to_string_lossy())?);
    let arguments: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    let mut fzf = Command::new("fzf")
        .args([
            "--ansi",
            "--disabled",
            "--no-multi",
            "--reverse",
            "--delimiter=\t",
            "--with-nth=2..",
            "--prompt=recall> ",
        ])
        .args(["--preview-window=down,55%", "--header=Enter resumes the session"])
        .args([format!("--query={}", request.query), format!("--preview={again} --row-in-fzf={{1}}")])
        .arg(format!("--bind=change:reload:{again}"))
        .env(ARGUMENTS, serde_json::to_string(&arguments)?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => {
                Error::not_found("fzf is not on the PATH; install it, or use recall -i")
            }
            _ => Error::declined(format!("cannot start fzf: {cause}")),
        })?;
    // The write fails if a row is picked before the last is read, which is no fault.
    let _ = fzf.stdin.take().map(|mut input| input.write_all(rows.as_bytes()));
    let output = fzf.wait_with_output()?;
    match output.status.code() {
        Some(0) => {
            let key = output.stdout.split(|byte| *byte == b'\t').next().unwrap_or_default();
            resume::picked(app, args, &serde_json::from_slice::<Key>(key)?.0)
        }
        // Nothing matched, or nothing was picked.
        Some(1 | 130) => Ok(ExitCode::SUCCESS),
        _ => Err(Error::declined(format!("fzf failed ({})", output.status)).into()),
    }
}

/// Answers fzf, under the filters of the run that started it.
fn serve(app: &App, query: &str, key: Option<&str>) -> anyhow::Result<ExitCode> {
    let env = &app.service.settings.env;
    let arguments: Vec<String> = serde_json::from_str(env.text(ARGUMENTS).unwrap_or("[]"))?;
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    super::protect_queries(&mut arguments);
    let args = super::Args::try_parse_from(arguments)?;
    let request = Request { query: query.to_owned(), ..args.request(env.now())? };
    let app = &App::new(args.filters.home.as_deref(), args.no_redact)?;
    print(&match key {
        Some(key) => preview(app, &request, serde_json::from_str(key)?)?,
        None => rows(app, &args, &request)?,
    })
}

fn rows(app: &App, args: &super::Args, request: &Request) -> anyhow::Result<String> {
    let request = Request { limit: args.limit.unwrap_or(ROWS), ..request.clone() };
    let answer = app.warned(app.service.search_typed(&request))?.0.answer;
    let (screen, now) = (screen(app), app.service.settings.env.now());
    let row = |matched: &Matched| {
        let (session, hit) = (
            &matched.session,
            matched.hits.first().filter(|hit| hit.place.kind != crate::model::Kind::Summary),
        );
        let key = serde_json::json!([
            session.file,
            hit.map_or(&session.file, |hit| &hit.place.file),
            hit.map_or(1, |hit| hit.place.n)
        ]);
        let age = session.updated.map(|time| units::age(time.into(), now)).unwrap_or_default();
        let name = crate::text::one_line(&cards::name(session), 60);
        let mut line = Line::from(vec![format!("{age:>10}  ").dim(), name.bold(), "  ".into()]);
        line.extend(cards::facts(matched));
        format!("{key}\t{}", screen.text(&[line]))
    };
    Ok(answer.sessions.iter().map(row).collect())
}

fn preview(app: &App, request: &Request, (_, file, n): Key) -> anyhow::Result<String> {
    let (typed, _) = app.warned(app.service.search_typed(&Request { limit: 0, ..request.clone() }))?;
    let highlighter = &typed.answer.highlighter;
    let near = Pick { around: Some(n), context: PREVIEW.0, ..Pick::default() };
    let mut transcript = app.service.read(file.as_ref(), &near)?.transcript;
    transcript.messages.retain(|message| message.n >= n);
    let mut page = Page::new(
        transcript,
        &Pick { limit: Some(PREVIEW.0), ..Pick::default() },
        app.service.settings.redactor,
    );
    page.fit(PREVIEW.1, n);
    let screen = screen(app);
    let lines = page.messages.iter().flat_map(|shown| {
        let detail = if shown.message.n == n { Detail::Unfolded } else { Detail::Folded };
        Look { width: screen.width, detail, is_numbered: false, highlighter }.message(shown)
    });
    Ok(screen.text(&lines.collect::<Vec<_>>()))
}

fn screen(app: &App) -> Screen {
    let env = &app.service.settings.env;
    Screen::sized(
        env.text("FZF_PREVIEW_COLUMNS").and_then(|columns| columns.parse().ok()).unwrap_or(80),
        0,
        env,
    )
}
