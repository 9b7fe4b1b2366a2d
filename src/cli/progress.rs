//! The progress bar on stderr.

use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::mutex::locked;
use crate::service::Progress;

/// Work that is over sooner shows no bar.
const DELAY: Duration = Duration::from_millis(150);

/// A bar that appears on a terminal once work has gone on for a moment.
#[derive(Clone, Default)]
pub(super) struct Bar(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    started: Option<Instant>,
    shown: Option<ProgressBar>,
}

impl Bar {
    /// The function to which the engine reports.
    pub fn reporter(&self) -> Arc<dyn Fn(Progress) + Send + Sync> {
        let bar = self.clone();
        if io::stderr().is_terminal() {
            Arc::new(move |progress| bar.update(progress))
        } else {
            Arc::new(drop)
        }
    }

    fn update(&self, Progress { work, done, total }: Progress) {
        let mut state = locked(&self.0);
        if state.started.get_or_insert_with(Instant::now).elapsed() >= DELAY {
            let style = || {
                ProgressStyle::with_template("{msg} {bar:40} {percent}%")
                    .unwrap_or_else(|_| ProgressStyle::default_bar())
            };
            let bar = state.shown.get_or_insert_with(|| ProgressBar::new(total).with_style(style()));
            if bar.message() != work {
                bar.set_message(work);
            }
            bar.set_length(total);
            bar.set_position(done);
        }
    }

    /// Takes it off the screen, until there is more long work.
    pub fn clear(&self) {
        let state = std::mem::take(&mut *locked(&self.0));
        state.shown.iter().for_each(ProgressBar::finish_and_clear);
    }
}
