//! The default mode: search, or list.

use std::process::ExitCode;

use super::{App, Args, print, print_json, warn};
use crate::render::terminal::cards;
use crate::search::Request;
use crate::tui::Screen;
use crate::{ops, render};

pub(super) fn run(app: &mut App, args: &Args, request: &Request) -> anyhow::Result<ExitCode> {
    let (answer, told) = app.ask(|view| Ok((ops::search(view, request)?, view.report.warnings.len())))?;
    warn(&answer.warnings[told..]);
    if args.json {
        return print_json(&render::json::Answer::from(&answer));
    }
    let env = &app.history.settings.env;
    print(&match Screen::of(env) {
        Some(screen) => screen.text(&cards::answer(&answer, request.offset, screen.width, env.now())),
        None => render::plain::answer(&answer),
    })
}
