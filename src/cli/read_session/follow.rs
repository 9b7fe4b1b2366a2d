//! Prints messages as they come: `--follow`, and `--pretty` on a stream.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use super::{Args, Form};
use crate::cli::{App, print};
use crate::error::Error;
use crate::model::Transcript;
use crate::read::live::{Followed, Piped};
use crate::read::{Page, Pick};
use crate::render::messages::Message;

/// How long a file is left alone between looks. Unlike a watcher, this works on every file system.
const PAUSE: Duration = Duration::from_millis(150);

pub(super) fn run(app: &mut App, args: &Args, form: Form) -> anyhow::Result<ExitCode> {
    if matches!(form, Form::Markdown | Form::Html) {
        return Err(Error::usage("--follow prints JSON lines, or text with --pretty").into());
    }
    let (outlet, mut pick) = (app.history.settings.outlet, form.pick(args));
    let show = |news: Transcript, pick: &Pick| {
        let page = Page::new(news, pick, outlet);
        if !matches!(form, Form::Json) {
            return print(&form.render(&page, args)?);
        }
        let line = |shown| {
            serde_json::to_string(&Message::new(shown, args.messages.has_details())).map(|json| json + "\n")
        };
        print(&page.messages.iter().map(line).collect::<Result<String, _>>()?)
    };
    if args.is_piped() {
        let mut piped = Piped::open(&app.history.settings, io::stdin().lock())?;
        loop {
            show(std::mem::take(&mut piped.transcript), &pick)?;
            if !piped.advance()? {
                return Ok(ExitCode::SUCCESS);
            }
        }
    }
    let mut followed = Followed::open(&mut app.history, &args.session)?;
    app.bar.clear();
    loop {
        show(followed.look()?, &pick)?;
        // `--tail` says where to start, not how much of what follows to show.
        pick.tail = None;
        std::thread::sleep(PAUSE);
    }
}
