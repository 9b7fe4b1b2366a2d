//! Takes the terminal over, and gives it back as it was, however the run ends.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, KeyCode, KeyEvent, KeyModifiers};
use ratatui::DefaultTerminal;

use super::Event;
use crate::error::Error;

/// How long it may take to notice that no more keys are wanted.
const POLL: Duration = Duration::from_millis(50);

/// A static, since a signal handler can reach nothing else.
static IS_ENDING: AtomicBool = AtomicBool::new(false);

pub(super) struct Takeover {
    pub terminal: DefaultTerminal,
    keys: Option<JoinHandle<()>>,
}

impl Takeover {
    /// From now on, what the user does is sent to `events`.
    pub fn new(events: Sender<Event>) -> anyhow::Result<Self> {
        if !io::stdout().is_terminal() {
            return Err(Error::usage("-i needs a terminal; leave it out to print").into());
        }
        let terminal = ratatui::try_init()?;
        // A pasted line feed must not count as Enter. Not every terminal can tell.
        let _ = crossterm::execute!(io::stdout(), EnableBracketedPaste);
        end_on_signals();
        let keys = std::thread::spawn(move || {
            while let Ok(is_ready) = event::poll(POLL)
                && !IS_ENDING.load(Ordering::Relaxed)
            {
                match is_ready.then(event::read) {
                    Some(Ok(input)) if !input.is_key_release() => drop(events.send(Event::Input(input))),
                    Some(Err(_)) => break,
                    _ => {}
                }
            }
            let _ = events.send(Event::End);
        });
        Ok(Self { terminal, keys: Some(keys) })
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        // The next keys are for the shell or the agent.
        IS_ENDING.store(true, Ordering::Relaxed);
        let _ = self.keys.take().map(JoinHandle::join);
        let _ = crossterm::execute!(io::stdout(), DisableBracketedPaste, crossterm::cursor::Show);
        let _ = ratatui::try_restore();
    }
}

#[cfg(unix)]
fn end_on_signals() {
    const SIGINT: i32 = 2;
    const SIGTERM: i32 = 15;
    unsafe extern "C" {
        fn signal(number: i32, handler: extern "C" fn(i32)) -> usize;
    }
    extern "C" fn end(_: i32) {
        IS_ENDING.store(true, Ordering::Relaxed);
    }
    for number in [SIGINT, SIGTERM] {
        // SAFETY: the handler only stores to an atomic, which is safe at any moment.
        unsafe { signal(number, end) };
    }
}

#[cfg(not(unix))]
fn end_on_signals() {}

pub(super) fn is_interrupt(key: KeyEvent) -> bool {
    key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL
}

/// Asks the terminal to put `text` on the clipboard, which also works over SSH.
pub(super) fn copy(text: &str) -> io::Result<()> {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let base64 = text.as_bytes().chunks(3).flat_map(|bytes| {
        let bits =
            bytes.iter().zip([16, 8, 0]).map(|(byte, shift)| usize::from(*byte) << shift).sum::<usize>();
        (0..4).map(move |at| if at > bytes.len() { '=' } else { DIGITS[bits >> (18 - 6 * at) & 63].into() })
    });
    write!(io::stdout(), "\x1b]52;c;{}\x07", base64.collect::<String>())
}
