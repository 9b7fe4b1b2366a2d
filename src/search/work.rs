//! What a call that is shown did: it takes the call and its result together to tell.

use super::source_text::readable;
use crate::calls::{Run, Verdict};
use crate::error::Result;
use crate::model::{Exchange, Kind, Message, Outcome};
use crate::view::{Fetcher, View};

/// How far apart a call and its result can be, when several calls are made at once.
pub(crate) const BATCH: u32 = 16;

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
    /// For message `n` of the entry that `fetcher` reads.
    pub fn of(view: &View, fetcher: &mut Fetcher<'_>, n: u32) -> Result<Self> {
        let Some(kind @ (Kind::ToolCall | Kind::ToolResult)) = readable(view, fetcher.entry(), n) else {
            return Ok(Self::default());
        };
        let own = fetcher.message(n)?.clone();
        let partner = partner(view, fetcher, n, &own)?;
        let (request, result) =
            if kind == Kind::ToolCall { (Some(&own), partner) } else { (partner, Some(&own)) };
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
        Ok(Self {
            outcome,
            is_lookup,
            command: command.map(|it| view.settings.redactor.clean(&it).into_owned()),
        })
    }
}

/// The result of a call, or the call of a result.
fn partner<'a>(
    view: &View,
    fetcher: &'a mut Fetcher<'_>,
    n: u32,
    own: &Message,
) -> Result<Option<&'a Message>> {
    let (entry, is_call) = (fetcher.entry(), own.kind == Kind::ToolCall);
    let (wanted, tool) =
        (if is_call { Kind::ToolResult } else { Kind::ToolCall }, view.index().tool(entry, n));
    for other in (1..=BATCH).filter_map(|far| if is_call { n.checked_add(far) } else { n.checked_sub(far) }) {
        if readable(view, entry, other) == Some(wanted)
            && view.index().tool(entry, other) == tool
            && fetcher.message(other)?.call_id == own.call_id
        {
            return fetcher.message(other).map(Some);
        }
    }
    Ok(None)
}
