//! A session as the browser shows it beside the list: whole, with its matches marked.

use std::collections::BTreeSet;

use crate::catalog::TranscriptEntry;
use crate::error::{Error, Result};
use crate::model::{Kind, MessageId, Part};
use crate::read::{Page, Pick};
use crate::search::{Highlighter, Matched, Ranking, Request, Selection};
use crate::view::View;

pub(crate) struct Preview {
    pub highlighter: Highlighter,
    /// The conversation, then any other transcript of the session that has a match.
    pub parts: Vec<Previewed>,
}

pub(crate) struct Previewed {
    pub page: Page,
    pub is_subagent: bool,
    /// The positions of its messages that match, and of the session's best if it has that.
    pub matches: BTreeSet<u32>,
    pub best: Option<u32>,
}

pub(crate) fn preview(
    view: &View,
    request: &Request,
    Matched { session, hits, .. }: &Matched,
) -> Result<Preview> {
    let gone = || Error::not_found("this session is no longer in the history");
    let session = view.session_of(&session.file)?.ok_or_else(gone)?;
    let selection = Selection::new(view, &request.filter)?;
    let ranking = Ranking::new(&selection, request)?;
    let best = hits.iter().map(|hit| &hit.place).filter(|place| place.kind != Kind::Summary);
    // Spilled output is shown where its preview stands.
    let shown_at =
        |id: MessageId| session.transcript(id.transcript).and_then(|it| it.place.preview).unwrap_or(id);
    let others = ranking.matches(session.id()).into_iter().map(shown_at);
    let matches: Vec<MessageId> = best.map(|place| place.transcript.message(place.n)).chain(others).collect();
    let own = |entry: &TranscriptEntry| -> BTreeSet<u32> {
        matches.iter().filter(|id| id.transcript == entry.id()).map(|id| id.n).collect()
    };

    let pages = session.pages();
    let is_extra = |entry: &&TranscriptEntry| {
        entry.facts.part != Part::Side
            && pages.iter().all(|page| page.id() != entry.id())
            && !own(entry).is_empty()
    };
    let part = |entry: &TranscriptEntry| {
        Ok(Previewed {
            page: Page::new(view.transcript(entry)?, &Pick::default(), view.settings.redactor),
            is_subagent: matches!(entry.facts.part, Part::Subagent { .. }),
            matches: own(entry),
            best: matches.first().filter(|id| id.transcript == entry.id()).map(|id| id.n),
        })
    };
    let parts =
        pages.iter().copied().chain(session.parts().filter(is_extra)).map(part).collect::<Result<_>>()?;
    Ok(Preview { highlighter: ranking.highlighter, parts })
}
