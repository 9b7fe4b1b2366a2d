//! What a call that is shown did: it takes the call and its result together to tell.

use super::source_text::LONGEST_PARSED;
use crate::calls::{Run, Verdict};
use crate::error::Result;
use crate::model::{Exchange, Kind, Outcome};
use crate::view::Fetcher;

/// What is known of the call that a message is, or is the result of.
#[derive(Debug, Default)]
pub(super) struct Work {
    /// For a command this is more than its exit state, which a pipe hides.
    pub outcome: Option<Outcome>,
    /// The command that it ran, safe to show.
    pub command: Option<String>,
    /// Whether that command only looks, as `cat` and `grep` do.
    pub is_lookup: bool,
}

impl Work {
    /// For message `n` of the transcript that `fetcher` reads.
    pub fn of(fetcher: &mut Fetcher<'_>, n: u32) -> Result<Self> {
        let (row, redactor) = (fetcher.row(n)?, fetcher.view.settings.redactor);
        if !matches!(row.kind(), Kind::ToolCall | Kind::ToolResult) || row.size() > LONGEST_PARSED {
            return Ok(Self::default());
        }
        let own = fetcher.message(n)?.clone();
        let partner = fetcher.partner(n, LONGEST_PARSED)?.map(|other| fetcher.message(other)).transpose()?;
        let (request, result) =
            if own.kind == Kind::ToolCall { (Some(&own), partner) } else { (partner, Some(&own)) };
        let exchange =
            request.and_then(|request| Some(Exchange { request, call: request.call.as_ref()?, result }));
        let (run, command) = (exchange.as_ref().and_then(Run::of), exchange.and_then(|it| it.call.command()));
        let outcome = match run.as_ref().map(|run| run.verdict) {
            Some(Verdict::Passed) => Some(Outcome::Ok),
            Some(Verdict::Failed) => Some(Outcome::Failed),
            Some(Verdict::Unknown) => None,
            None => result.and_then(|result| result.outcome),
        };
        let is_lookup = command.is_some() && run.is_none();
        Ok(Self { outcome, is_lookup, command: command.map(|it| redactor.clean(&it).into_owned()) })
    }
}
