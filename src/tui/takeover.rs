//! Takes the terminal over, and gives it back as it was, however the run ends.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, KeyCode, KeyEvent, KeyModifiers};
use ratatui::DefaultTerminal;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::Event;
use crate::error::Error;

/// How long it may take to notice that no more keys are wanted.
const POLL: Duration = Duration::from_millis(50);

pub(super) struct Takeover {
    pub terminal: DefaultTerminal,
    keys: Option<JoinHandle<()>>,
    is_ending: Arc<AtomicBool>,
}

impl Takeover {
    /// From now on, what the user does is sent to `events`.
    pub fn new(events: Sender<Event>) -> anyhow::Result<Self> {
        if !io::stdout().is_terminal() {
            return Err(Error::usage("-i needs a terminal; leave it out to print").into());
        }
        let is_ending = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&is_ending))?;
        }
        let terminal = ratatui::try_init()?;
        // A pasted line feed must not count as Enter. Not every terminal can tell.
        let _ = crossterm::execute!(io::stdout(), EnableBracketedPaste);
        let must_stop = Arc::clone(&is_ending);
        let keys = std::thread::spawn(move || {
            while let Ok(is_ready) = event::poll(POLL)
                && !must_stop.load(Ordering::Relaxed)
            {
                match is_ready.then(event::read) {
                    Some(Ok(input)) if !input.is_key_release() => drop(events.send(Event::Input(input))),
                    Some(Err(_)) => break,
                    _ => {}
                }
            }
            let _ = events.send(Event::End);
        });
        Ok(Self { terminal, keys: Some(keys), is_ending })
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        // The next keys are for the shell or the agent.
        self.is_ending.store(true, Ordering::Relaxed);
        let _ = self.keys.take().map(JoinHandle::join);
        let _ = crossterm::execute!(io::stdout(), DisableBracketedPaste, crossterm::cursor::Show);
        let _ = ratatui::try_restore();
    }
}

pub(super) fn is_interrupt(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL
}

/// Asks the terminal to put `text` on the clipboard, which also works over SSH.
pub(super) fn copy(text: &str) -> io::Result<()> {
    write!(io::stdout(), "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text))
}
