//! The handle through which every front end reaches the engine.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use crate::error::{ErrorKind, Result};
use crate::refresh::{self, Effort};
use crate::settings::Settings;
use crate::view::View;

/// How many times a question is asked before its failure is the answer.
const ATTEMPTS: usize = 4;

/// A user's history. It holds no lock between calls.
pub(crate) struct History {
    pub settings: Arc<Settings>,
    view: Option<View>,
}

impl History {
    /// Touches nothing on disk.
    pub fn new(settings: Settings) -> Self {
        Self { settings: Arc::new(settings), view: None }
    }

    /// Brings the history up to date, and asks it a question.
    ///
    /// Whatever turns out to be damaged on the way is repaired, and the question is asked again.
    pub fn fresh<T>(&mut self, mut effort: Effort, question: impl Fn(&View) -> Result<T>) -> Result<T> {
        let (mut repairs, mut attempt) = (Vec::new(), 0);
        loop {
            attempt += 1;
            self.view = None;
            let answer = panic::catch_unwind(AssertUnwindSafe(|| {
                let (snapshot, mut report) = refresh::refresh(&self.settings, effort)?;
                report.warnings.splice(0..0, repairs.clone());
                question(self.view.insert(View::new(&self.settings, snapshot, report)))
            }));
            // Bits that rot in a layer, under an unchanged stamp, can trip tantivy's assertions.
            let verify = || refresh::verify_index(&self.settings);
            match answer.unwrap_or_else(|panic| verify().map(|()| panic::resume_unwind(panic))) {
                Err(error) if attempt < ATTEMPTS && error.kind() == ErrorKind::DamagedArchive => {
                    self.view = None;
                    repairs.extend(
                        refresh::repair_archive(&self.settings).map_err(|other| {
                            if other.kind() == ErrorKind::Declined { error } else { other }
                        })?,
                    );
                }
                // The first time, another process has probably just replaced something.
                Err(error) if attempt < ATTEMPTS && error.kind() == ErrorKind::DamagedIndex => {
                    effort = if attempt > 1 { Effort::Rebuild } else { effort };
                }
                answer => return answer,
            }
        }
    }

    /// Asks the history as the last refresh left it, which saves looking at the disk again.
    pub fn recent<T>(&mut self, question: impl Fn(&View) -> Result<T>) -> Result<T> {
        match self.view.as_ref().map(&question) {
            Some(Err(error))
                if !matches!(error.kind(), ErrorKind::DamagedArchive | ErrorKind::DamagedIndex) =>
            {
                Err(error)
            }
            Some(Ok(answer)) => Ok(answer),
            _ => self.fresh(Effort::Answer, question),
        }
    }

    /// The history as the last refresh left it.
    pub fn view(&self) -> Option<&View> {
        self.view.as_ref()
    }
}
